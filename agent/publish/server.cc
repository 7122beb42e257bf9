#include "agent/publish/server.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "agent/publish/certificates.h"
#include "common/backoff.h"
#include "cuttle/v1/discovery.grpc.pb.h"
#include "cuttle/v1/inspect.grpc.pb.h"
#include "grpc/grpc_security_constants.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"

namespace cuttle::publish {
namespace {

using namespace std::chrono_literals;

constexpr auto kRenewalInterval = 10s;
constexpr int kReloadSeconds = 1;
constexpr int kPingIntervalMs = 10'000;
constexpr int kPingTimeoutMs = 10'000;
constexpr int kMinClientPingIntervalMs = 5'000;
// An Ack names every resource that fails.
constexpr int kMaxMessageBytes = 64 << 20;

// gRPC writes "ipv4:10.0.0.1:80" and "ipv6:%5B::1%5D:80".
std::string PeerAddress(const grpc::CallbackServerContext& context) {
  return absl::StrReplaceAll(context.peer(),
                             {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
}

// A call that the publisher writes to. It deletes itself when gRPC is done with it, which is never
// before the publisher has released it.
template <typename Reactor>
class Call : public Reactor, public Stream {
 public:
  explicit Call(Publisher& publisher) : publisher_(publisher) {}

  void Write(v1::Update update) override {
    update_ = std::make_unique<v1::Update>(std::move(update));
    this->StartWrite(update_.get());
  }

  void Release() override { this->Finish(grpc::Status::OK); }

  void OnWriteDone(bool ok) override {
    update_.reset();
    if (!ok) publisher_.Close(this);
    publisher_.Written(this);
  }

  void OnCancel() override { publisher_.Close(this); }
  void OnDone() override { delete this; }

 protected:
  Publisher& publisher_;

 private:
  std::unique_ptr<v1::Update> update_;
};

class SubscribeCall final : public Call<grpc::ServerBidiReactor<v1::ProxyMessage, v1::Update>> {
 public:
  using Call::Call;

  void Begin(std::string address) {
    publisher_.Open(this, Role::kProxy, std::move(address));
    StartRead(&message_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return publisher_.Close(this);
    publisher_.Receive(this, std::move(message_));
    StartRead(&message_);
  }

 private:
  v1::ProxyMessage message_;
};

class SnapshotCall final : public Call<grpc::ServerWriteReactor<v1::Update>> {
 public:
  SnapshotCall(Publisher& publisher, bool watch) : Call(publisher), watch_(watch) {}

  void Write(v1::Update update) override {
    if (!watch_ && !update.more()) publisher_.Close(this);
    Call::Write(std::move(update));
  }

 private:
  const bool watch_;
};

class DiscoveryService final : public v1::Discovery::CallbackService {
 public:
  explicit DiscoveryService(Publisher& publisher) : publisher_(publisher) {}

  grpc::ServerBidiReactor<v1::ProxyMessage, v1::Update>* Subscribe(
      grpc::CallbackServerContext* context) override {
    auto* call = new SubscribeCall(publisher_);
    // The user's CA may vouch for much else besides proxies.
    const auto names = context->auth_context()->FindPropertyValues(GRPC_PEER_DNS_PROPERTY_NAME);
    if (std::ranges::count(names, grpc::string_ref(kProxyName.data(), kProxyName.size())) == 0) {
      const std::string fault =
          absl::StrCat("the client certificate lacks the DNS name ", kProxyName);
      LOG_EVERY_N_SEC(WARNING, 10) << "refused " << PeerAddress(*context) << ": " << fault;
      call->Finish({grpc::StatusCode::PERMISSION_DENIED, fault});
    } else {
      call->Begin(PeerAddress(*context));
    }
    return call;
  }

 private:
  Publisher& publisher_;
};

class InspectService final : public v1::Inspect::CallbackService {
 public:
  explicit InspectService(Publisher& publisher) : publisher_(publisher) {}

  grpc::ServerWriteReactor<v1::Update>* GetSnapshot(
      grpc::CallbackServerContext* context, const v1::GetSnapshotRequest* /*request*/) override {
    auto* call = new SnapshotCall(publisher_, /*watch=*/false);
    if (publisher_.version() == 0) {
      call->Finish({grpc::StatusCode::UNAVAILABLE,
                    "No snapshot yet: the agent is still reading its sources. See its log."});
    } else {
      publisher_.Open(call, Role::kObserver, PeerAddress(*context));
    }
    return call;
  }

  grpc::ServerWriteReactor<v1::Update>* WatchSnapshots(
      grpc::CallbackServerContext* context, const v1::WatchSnapshotsRequest* /*request*/) override {
    auto* call = new SnapshotCall(publisher_, /*watch=*/true);
    publisher_.Open(call, Role::kObserver, PeerAddress(*context));
    return call;
  }

  grpc::ServerUnaryReactor* ListProxies(grpc::CallbackServerContext* context,
                                        const v1::ListProxiesRequest* /*request*/,
                                        v1::ListProxiesResponse* response) override {
    grpc::ServerUnaryReactor* call = context->DefaultReactor();
    publisher_.ListProxies([call, response](v1::ListProxiesResponse proxies) {
      *response = std::move(proxies);
      call->Finish(grpc::Status::OK);
    });
    return call;
  }

 private:
  Publisher& publisher_;
};

void KeepRenewed(const std::stop_token& stop, const std::filesystem::path& tls_dir) {
  absl::Status last;
  while (SleepFor(kRenewalInterval, stop)) {
    const absl::Status status = RenewCertificates(tls_dir, absl::Now());
    LOG_IF(ERROR, !status.ok() && status != last) << "--tls-dir: " << status.message();
    last = status;
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::StartDiscovery(const std::string& address,
                                                               const std::filesystem::path& tls_dir,
                                                               Publisher& publisher) {
  if (absl::Status status = RenewCertificates(tls_dir, absl::Now()); !status.ok()) return status;

  const auto files = std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      tls_dir / "agent.key", tls_dir / "agent.crt", tls_dir / "ca.crt", kReloadSeconds);
  auto tls = grpc::experimental::TlsServerCredentialsOptions::Create(files);
  if (!tls.ok()) return tls.status();
  tls->set_root_certificate_provider(files);
  tls->set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);

  auto server = Start(address, grpc::experimental::TlsServerCredentials(*tls),
                      std::make_unique<DiscoveryService>(publisher));
  if (server.ok()) (*server)->renewal_ = std::jthread(KeepRenewed, tls_dir);
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::StartInspect(const std::string& address,
                                                             Publisher& publisher) {
  return Start(address, grpc::InsecureServerCredentials(),
               std::make_unique<InspectService>(publisher));
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const std::string& address, const std::shared_ptr<grpc::ServerCredentials>& credentials,
    std::unique_ptr<grpc::Service> service) {
  const std::string bound = address.starts_with(':') ? "[::]" + address : address;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(bound, credentials, &port);
  builder.RegisterService(service.get());
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // Otherwise a second agent would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  builder.AddChannelArgument("grpc.http2.ping_timeout_ms", kPingTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingIntervalMs);

  std::unique_ptr<Server> server(new Server);
  server->service_ = std::move(service);
  server->server_ = builder.BuildAndStart();
  if (!server->server_) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address, ": it is in use, or is not an address of this machine"));
  }
  server->address_ = absl::StrCat(bound.substr(0, bound.rfind(':')), ":", port);
  return server;
}

Server::~Server() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now());
}

}  // namespace cuttle::publish
