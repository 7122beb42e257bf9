#include "agent/publish/relay.h"

#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "agent/model/contract.h"
#include "common/backoff.h"
#include "cuttle/v1/relay.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"

namespace cuttle::publish {
namespace {

using namespace std::chrono_literals;

constexpr auto kRedialInterval = 500ms;
// Only a write shows that a stream has ended.
constexpr auto kRepeatInterval = 2s;
constexpr int kConnectTimeoutMs = 5'000;
constexpr int kRelayPingIntervalMs = 10'000;

}  // namespace

Relay::Relay(Holdings& holdings, Options options)
    : holdings_(holdings),
      options_(std::move(options)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Relay::Run(const std::stop_token& stop) {
  do {
    const std::string leader = options_.leader();
    const Credentials credentials = options_.credentials();
    if (leader.empty() || credentials.cas.empty()) continue;
    const absl::Status status = Share(leader, credentials, stop);
    LOG_IF_EVERY_N_SEC(WARNING, !status.ok() && !stop.stop_requested(), 60)
        << "cannot tell the leader at " << leader
        << " what our proxies hold, and will keep trying: " << status.message();
  } while (SleepFor(kRedialInterval, stop));
}

absl::Status Relay::Share(const std::string& leader, const Credentials& credentials,
                          const std::stop_token& stop) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride(std::string(model::kAgentName));
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is what limits a connection attempt.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kRelayPingIntervalMs);
  const auto stub = v1::Relay::NewStub(grpc::CreateCustomChannel(
      leader, grpc::SslCredentials({credentials.cas, credentials.key, credentials.certificate}),
      arguments));

  grpc::ClientContext context;
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  v1::ShareResponse response;
  const auto stream = stub->Share(&context, &response);
  for (auto wait = 0s; stream->Write(holdings_.Await(wait, stop)); wait = kRepeatInterval) {
    if (options_.leader() == leader) continue;
    context.TryCancel();
    stream->Finish();
    return absl::OkStatus();
  }
  return absl::UnavailableError(stream->Finish().error_message());
}

}  // namespace cuttle::publish
