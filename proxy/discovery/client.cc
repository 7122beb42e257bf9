#include "proxy/discovery/client.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/backoff.h"
#include "common/file.h"
#include "cuttle/v1/discovery.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"

namespace cuttle::discovery {
namespace {

using namespace std::chrono_literals;

// The name in the agent's certificate. It is a role, so it holds at any address.
constexpr char kAgentName[] = "cuttle-agent";

constexpr int kPingIntervalMs = 10'000;
constexpr int kPingTimeoutMs = 10'000;
constexpr int kConnectTimeoutMs = 5'000;

// Messages on their way to the agent, so that the proxy's control thread never waits for a write.
class Outbox {
 public:
  void Put(v1::ProxyMessage message) {
    const std::lock_guard lock(mutex_);
    // An Ack tells the whole state, so only the newest matters.
    if (message.has_ack() && !messages_.empty() && messages_.back().has_ack()) messages_.pop_back();
    messages_.push_back(std::move(message));
    filled_.notify_one();
  }

  std::optional<v1::ProxyMessage> Take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait(lock, stop, [this] { return !messages_.empty(); })) return std::nullopt;
    v1::ProxyMessage message = std::move(messages_.front());
    messages_.pop_front();
    return message;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::deque<v1::ProxyMessage> messages_;
};

absl::Status AddToken(const std::filesystem::path& file, grpc::ClientContext& context) {
  if (file.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> content = ReadTextFile(file);
  if (!content.ok()) return content.status();
  const std::string token(absl::StripAsciiWhitespace(*content));
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::FailedPreconditionError(file.native() + " does not hold a token");
  }
  context.AddMetadata("authorization", absl::StrCat("Bearer ", token));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const Client::Options& options) {
  grpc::SslCredentialsOptions tls;
  for (const auto& [name, pem] :
       {std::pair{"ca.crt", &tls.pem_root_certs}, std::pair{"proxy.crt", &tls.pem_cert_chain},
        std::pair{"proxy.key", &tls.pem_private_key}}) {
    if (!options.token_file.empty() && pem != &tls.pem_root_certs) continue;
    const std::filesystem::path path = options.tls_dir / name;
    const absl::StatusOr<std::string> content = ReadTextFile(path);
    if (!content.ok()) return content.status();
    *pem = *content;
    // Given no CA, gRPC would trust the system's.
    if (pem->empty()) return absl::FailedPreconditionError(path.native() + " is empty");
  }

  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(kAgentName);
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A shared subchannel would add its own, much longer, back-off to ours.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is what limits a connection attempt.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt("grpc.http2.ping_timeout_ms", kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel(options.agent, grpc::SslCredentials(tls), arguments);
}

}  // namespace

Client::Client(Options options)
    : options_(std::move(options)), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Client::Run(const std::stop_token& stop) {
  Backoff backoff(50ms, 1s);
  do {
    const auto began = std::chrono::steady_clock::now();
    const absl::Status ended = Subscribe(stop);
    if (stop.stop_requested()) return;
    if (std::chrono::steady_clock::now() - began > 1s) backoff.Reset();
    if (ended.message() != last_failure_) {
      last_failure_ = ended.message();
      LOG(WARNING) << "no stream from the agent at " << options_.agent << ": " << last_failure_
                   << ". Any snapshot in force keeps serving while the proxy redials.";
    }
  } while (SleepFor(backoff.Next(), stop));
}

absl::Status Client::Subscribe(const std::stop_token& stop) {
  const absl::StatusOr<std::shared_ptr<grpc::Channel>> channel = Dial(options_);
  if (!channel.ok()) return channel.status();

  grpc::ClientContext context;
  if (absl::Status status = AddToken(options_.token_file, context); !status.ok()) return status;
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  const auto stub = v1::Discovery::NewStub(*channel);
  const auto stream = stub->Subscribe(&context);

  Outbox outbox;
  std::jthread writer([&](const std::stop_token& done) {
    while (const std::optional<v1::ProxyMessage> message = outbox.Take(done)) {
      if (!stream->Write(*message)) return;
    }
  });
  options_.connect([&outbox](v1::ProxyMessage message) { outbox.Put(std::move(message)); });

  bool connected = false;
  for (v1::Update update; stream->Read(&update); update.Clear()) {
    if (!std::exchange(connected, true)) {
      LOG(INFO) << "connected to the agent at " << options_.agent;
      last_failure_.clear();
    }
    options_.receive(std::move(update));
  }

  options_.disconnect();
  writer.request_stop();
  writer.join();
  // If it was one message that could not be read, the call is still open, and this ends it.
  stream->WritesDone();
  std::string reason = stream->Finish().error_message();
  if (reason.empty()) {
    reason = connected ? "the agent ended the stream"
                       : "the agent ended the stream at once. It may be too old for this proxy";
  }
  // In TLS 1.3 this is all that a client sees of its certificate being refused.
  if (!connected && options_.token_file.empty() && reason.ends_with("Socket closed")) {
    reason += ". The agent may not trust proxy.crt: see its log";
  }
  return absl::UnavailableError(reason);
}

}  // namespace cuttle::discovery
