#include "agent/publish/server.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "agent/publish/certificates.h"
#include "common/backoff.h"
#include "cuttle/v1/discovery.grpc.pb.h"
#include "cuttle/v1/relay.grpc.pb.h"
#include "grpc/grpc_security_constants.h"
#include "grpcpp/passive_listener.h"
#include "grpcpp/resource_quota.h"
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
constexpr int kMaxTenantMessageBytes = 4 << 20;
// gRPC measures a message only when it holds all of it, so that limit alone bounds no memory.
constexpr size_t kMaxTenantBufferBytes = size_t{256} << 20;
// A token is reviewed when its stream begins, so a stream must not outlast it by much.
constexpr int kMaxTenantConnectionAgeMs = 50 * 60 * 1000;
constexpr int kTenantConnectionGraceMs = 1000;

// gRPC writes "ipv4:10.0.0.1:80" and "ipv6:%5B::1%5D:80".
std::string PeerAddress(const grpc::CallbackServerContext& context) {
  return absl::StrReplaceAll(context.peer(),
                             {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", "["}, {"%5D", "]"}});
}

// The user's CA may vouch for much else besides Cuttle.
absl::Status CheckName(const grpc::CallbackServerContext& context, std::string_view name) {
  const auto names = context.auth_context()->FindPropertyValues(GRPC_PEER_DNS_PROPERTY_NAME);
  if (std::ranges::count(names, grpc::string_ref(name.data(), name.size())) != 0) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat("the client certificate lacks the DNS name ", name));
}

grpc::Status Refusal(const std::string& address, const absl::Status& fault) {
  LOG_EVERY_N_SEC(WARNING, 10) << "refused " << address << ": " << fault.message();
  return {static_cast<grpc::StatusCode>(fault.code()), std::string(fault.message())};
}

template <typename... Services>
std::vector<std::unique_ptr<grpc::Service>> ListOf(std::unique_ptr<Services>... services) {
  std::vector<std::unique_ptr<grpc::Service>> list;
  (list.push_back(std::move(services)), ...);
  return list;
}

// The publisher gives updates as bytes.
using RawDiscovery = v1::Discovery::WithRawCallbackMethod_Subscribe<v1::Discovery::Service>;
using RawCall = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// A call that the publisher writes to. It deletes itself when gRPC is done with it, which is never
// before the publisher has released it.
class SubscribeCall final : public RawCall, public Stream {
 public:
  SubscribeCall(Publisher& publisher, std::string address)
      : publisher_(publisher), address_(std::move(address)) {}

  void Begin(const absl::StatusOr<std::string>& slice) {
    if (!slice.ok()) return Finish(Refusal(address_, slice.status()));
    // A cancellation must not end the call between these two steps.
    const std::lock_guard lock(beginning_);
    publisher_.Open(this, absl::StrCat(address_, slice->empty() ? "" : " as ", *slice), *slice);
    StartRead(&message_);
  }

  void Write(std::string update) override {
    const grpc::Slice bytes(update);
    update_ = grpc::ByteBuffer(&bytes, 1);
    StartWrite(&update_);
  }

  void Release(const absl::Status& refusal) override {
    {
      const std::lock_guard lock(beginning_);
    }
    Finish(refusal.ok() ? grpc::Status::OK : Refusal(address_, refusal));
  }

  void OnWriteDone(bool ok) override {
    update_.Clear();
    if (!ok) publisher_.Close(this);
    publisher_.Written(this);
  }

  void OnReadDone(bool ok) override {
    v1::ProxyMessage message;
    if (!ok ||
        !grpc::SerializationTraits<v1::ProxyMessage>::Deserialize(&message_, &message).ok()) {
      return publisher_.Close(this);
    }
    publisher_.Receive(this, std::move(message));
    StartRead(&message_);
  }

  void OnCancel() override { publisher_.Close(this); }
  void OnDone() override { delete this; }

 private:
  Publisher& publisher_;
  const std::string address_;
  std::mutex beginning_;
  grpc::ByteBuffer update_;
  grpc::ByteBuffer message_;
};

class DiscoveryService final : public RawDiscovery {
 public:
  explicit DiscoveryService(Publisher& publisher) : publisher_(publisher) {}

  RawCall* Subscribe(grpc::CallbackServerContext* context) override {
    auto* call = new SubscribeCall(publisher_, PeerAddress(*context));
    absl::StatusOr<std::string> slice = "";
    if (absl::Status status = CheckName(*context, model::kProxyName); !status.ok()) slice = status;
    call->Begin(slice);
    return call;
  }

 private:
  Publisher& publisher_;
};

class TokenDiscoveryService final : public RawDiscovery {
 public:
  TokenDiscoveryService(Server::Authenticator authenticate, Publisher& publisher)
      : authenticate_(std::move(authenticate)), publisher_(publisher) {}

  RawCall* Subscribe(grpc::CallbackServerContext* context) override {
    auto* call = new SubscribeCall(publisher_, PeerAddress(*context));
    const auto begin = std::bind_front(&SubscribeCall::Begin, call);
    const auto header = context->client_metadata().find("authorization");
    std::string_view token;
    if (header != context->client_metadata().end()) {
      token = {header->second.data(), header->second.size()};
    }
    if (absl::ConsumePrefix(&token, "Bearer ") && !token.empty()) {
      authenticate_(std::string(token), begin);
    } else {
      begin(absl::UnauthenticatedError("this port takes only a ServiceAccount token"));
    }
    return call;
  }

 private:
  const Server::Authenticator authenticate_;
  Publisher& publisher_;
};

class ShareCall final : public grpc::ServerReadReactor<v1::Holdings> {
 public:
  explicit ShareCall(Publisher& publisher) : publisher_(publisher) {}

  void Read() { StartRead(&holdings_); }

  void OnReadDone(bool ok) override {
    publisher_.Relay(this, ok ? std::move(holdings_) : v1::Holdings());
    if (!ok) return Finish(grpc::Status::OK);
    Read();
  }

  void OnDone() override { delete this; }

 private:
  Publisher& publisher_;
  v1::Holdings holdings_;
};

class RelayService final : public v1::Relay::CallbackService {
 public:
  explicit RelayService(Publisher& publisher) : publisher_(publisher) {}

  grpc::ServerReadReactor<v1::Holdings>* Share(grpc::CallbackServerContext* context,
                                               v1::ShareResponse* /*response*/) override {
    auto* call = new ShareCall(publisher_);
    if (const absl::Status status = CheckName(*context, model::kAgentName); status.ok()) {
      call->Read();
    } else {
      call->Finish(Refusal(PeerAddress(*context), status));
    }
    return call;
  }

 private:
  Publisher& publisher_;
};

absl::Status Provide(const Credentials& credentials,
                     grpc::experimental::InMemoryCertificateProvider& provider) {
  ABSL_RETURN_IF_ERROR(provider.UpdateRoot(credentials.cas));
  return provider.UpdateIdentityKeyCertPair(
      std::vector<grpc::experimental::IdentityKeyOrSignerCertPair>{
          {credentials.key, credentials.certificate}});
}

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
  ABSL_RETURN_IF_ERROR(RenewCertificates(tls_dir, absl::Now()));

  const auto files = std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      tls_dir / "agent.key", tls_dir / "agent.crt", tls_dir / "ca.crt", kReloadSeconds);
  ABSL_ASSIGN_OR_RETURN(auto tls, grpc::experimental::TlsServerCredentialsOptions::Create(files));
  tls.set_root_certificate_provider(files);
  tls.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);

  auto server = Start("discovery", address, grpc::experimental::TlsServerCredentials(tls),
                      ListOf(std::make_unique<DiscoveryService>(publisher)), /*for_tenants=*/false);
  if (server.ok()) (*server)->renewal_ = std::jthread(KeepRenewed, tls_dir);
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::StartDedicated(const std::string& address,
                                                               const Credentials& credentials,
                                                               Authenticator authenticate,
                                                               Publisher& publisher) {
  const auto certificates = std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
  ABSL_RETURN_IF_ERROR(Provide(credentials, *certificates));
  ABSL_ASSIGN_OR_RETURN(auto tls,
                        grpc::experimental::TlsServerCredentialsOptions::Create(certificates));
  tls.set_root_certificate_provider(certificates);
  tls.set_cert_request_type(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.set_min_tls_version(grpc_tls_version::TLS1_3);

  auto server =
      Start("dedicated", address, grpc::experimental::TlsServerCredentials(tls),
            ListOf(std::make_unique<TokenDiscoveryService>(std::move(authenticate), publisher),
                   std::make_unique<RelayService>(publisher)),
            /*for_tenants=*/true);
  if (server.ok()) (*server)->certificates_ = certificates;
  return server;
}

absl::Status Server::SetCredentials(const Credentials& credentials) {
  return Provide(credentials, *certificates_);
}

absl::StatusOr<std::unique_ptr<Server>> Server::StartPlain(const std::string& address,
                                                           std::unique_ptr<grpc::Service> service) {
  return Start("plain", address, grpc::InsecureServerCredentials(), ListOf(std::move(service)),
               /*for_tenants=*/false);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    std::string_view role, const std::string& address,
    const std::shared_ptr<grpc::ServerCredentials>& credentials,
    std::vector<std::unique_ptr<grpc::Service>> services, bool for_tenants) {
  const std::string bound = address.starts_with(':') ? "[::]" + address : address;
  std::unique_ptr<Server> server(new Server);
  // As in gRPC, either wildcard stands for both families.
  ABSL_ASSIGN_OR_RETURN(server->port_, ControlPort::Open(role, bound.starts_with("0.0.0.0:")
                                                                   ? bound.substr(bound.find(':'))
                                                                   : bound));
  grpc::ServerBuilder builder;
  // gRPC cannot inherit a listening socket or pass one on, so we accept for it.
  std::unique_ptr<grpc::experimental::PassiveListener> listener;
  builder.experimental().AddPassiveListener(credentials, listener);
  for (const auto& service : services) builder.RegisterService(service.get());
  builder.SetMaxReceiveMessageSize(for_tenants ? kMaxTenantMessageBytes : kMaxMessageBytes);
  // It would inflate a message before it measured it.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  if (for_tenants) {
    builder.SetResourceQuota(grpc::ResourceQuota("tenants").Resize(kMaxTenantBufferBytes));
    // gRPC enforces the quota in the background, and goes on reading meanwhile. Flow control keeps
    // a sender from running far ahead of that, but only if probing has not widened its window.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, kMaxTenantConnectionAgeMs);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, kTenantConnectionGraceMs);
  }
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  builder.AddChannelArgument("grpc.http2.ping_timeout_ms", kPingTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kMinClientPingIntervalMs);

  server->services_ = std::move(services);
  server->server_ = builder.BuildAndStart();
  if (!server->server_) return absl::InternalError(absl::StrCat("gRPC cannot serve ", address));
  server->address_ = absl::StrCat(bound.substr(0, bound.rfind(':')), ":", server->port_->number());
  server->acceptor_ = std::jthread(
      [&port = *server->port_, listener = std::move(listener)](const std::stop_token& stop) {
        port.Accept(stop, [&listener](int fd) {
          const absl::Status status = listener->AcceptConnectedFd(fd);
          LOG_IF_EVERY_N_SEC(WARNING, !status.ok(), 10) << "gRPC took no connection: " << status;
        });
      });
  return server;
}

Server::~Server() {
  acceptor_ = {};
  if (server_) server_->Shutdown(std::chrono::system_clock::now());
}

}  // namespace cuttle::publish
