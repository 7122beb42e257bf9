#include "agent/inspect/service.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cuttle/v1/inspect.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"

namespace cuttle::inspect {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A call has a thread, and a stream holds a pointer for each resource.
constexpr int kMaxStreams = 16;
constexpr auto kWatchInterval = 100ms;
constexpr auto kClientPatience = 60s;

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

template <typename Message>
grpc::Status Answer(absl::StatusOr<Message> answer, Message* response) {
  if (!answer.ok()) return ToGrpc(answer.status());
  *response = *std::move(answer);
  return grpc::Status::OK;
}

class Service final : public v1::Inspect::Service {
 public:
  explicit Service(Inspector& inspector) : inspector_(inspector) {}

  grpc::Status GetSnapshot(grpc::ServerContext* context, const v1::SnapshotRequest* request,
                           grpc::ServerWriter<v1::SnapshotPart>* writer) override {
    return ToGrpc(Stream(*context, *request, *writer, /*watch=*/false));
  }

  grpc::Status WatchSnapshots(grpc::ServerContext* context, const v1::SnapshotRequest* request,
                              grpc::ServerWriter<v1::SnapshotPart>* writer) override {
    return ToGrpc(Stream(*context, *request, *writer, /*watch=*/true));
  }

  grpc::Status ListProxies(grpc::ServerContext* /*context*/,
                           const v1::ListProxiesRequest* /*request*/,
                           v1::ListProxiesResponse* response) override {
    *response = inspector_.ListProxies();
    return grpc::Status::OK;
  }

  grpc::Status ListChanges(grpc::ServerContext* /*context*/,
                           const v1::ListChangesRequest* /*request*/,
                           v1::ListChangesResponse* response) override {
    *response = inspector_.ListChanges();
    return grpc::Status::OK;
  }

  grpc::Status Explain(grpc::ServerContext* /*context*/, const v1::ExplainRequest* request,
                       v1::Explanation* response) override {
    return Answer(inspector_.Explain(*request), response);
  }

  grpc::Status GetStatus(grpc::ServerContext* /*context*/, const v1::GetStatusRequest* request,
                         v1::StatusReport* response) override {
    return Answer(inspector_.GetStatus(*request), response);
  }

  grpc::Status ListRoutes(grpc::ServerContext* /*context*/, const v1::ListRoutesRequest* request,
                          v1::ListRoutesResponse* response) override {
    return Answer(inspector_.ListRoutes(*request), response);
  }

 private:
  absl::Status Stream(const grpc::ServerContext& context, const v1::SnapshotRequest& request,
                      grpc::ServerWriter<v1::SnapshotPart>& writer, bool watch) {
    const absl::Cleanup leave = [this] { --streams_; };
    if (++streams_ > kMaxStreams) {
      return absl::ResourceExhaustedError(
          absl::StrCat(kMaxStreams, " snapshots are being read or watched already"));
    }
    Inspector::Cursor cursor{request};
    const auto write = [&writer](const v1::SnapshotPart& part) { return writer.Write(part); };
    if (!watch) return inspector_.Advance(cursor, write);

    // A synchronous call learns that it was cancelled only by asking.
    for (Clock::time_point due; !context.IsCancelled();
         std::this_thread::sleep_for(kWatchInterval)) {
      const Clock::time_point began = Clock::now();
      if (began < due || inspector_.version() == cursor.seen) continue;
      ABSL_RETURN_IF_ERROR(inspector_.Advance(cursor, write));
      // Each look goes over the whole snapshot, so a large one is looked at less often.
      due = Clock::now() + std::min<Clock::duration>(4 * (Clock::now() - began), 2s);
    }
    return absl::CancelledError();
  }

  Inspector& inspector_;
  std::atomic<int> streams_ = 0;
};

template <typename Request, typename Response>
absl::StatusOr<Response> Ask(const std::string& address, const Request& request,
                             grpc::Status (v1::Inspect::Stub::*method)(grpc::ClientContext*,
                                                                       const Request&, Response*)) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // The agent is on this machine or behind a forwarded port, whatever http_proxy says.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel = grpc::CreateCustomChannel(
      absl::StrCat("dns:///", address.starts_with(':') ? "127.0.0.1" : "", address),
      grpc::InsecureChannelCredentials(), arguments);
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kClientPatience);
  Response response;
  const grpc::Status status =
      (*v1::Inspect::NewStub(channel).*method)(&context, request, &response);
  if (status.ok()) return response;
  if (channel->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
    return absl::UnavailableError(absl::StrCat("no agent answers at ", address,
                                               ". Name its Inspect port with --inspect. For a pod, "
                                               "first run kubectl port-forward POD 9902"));
  }
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
}

}  // namespace

absl::StatusOr<std::unique_ptr<publish::Server>> Serve(const std::string& address,
                                                       Inspector& inspector) {
  return publish::Server::StartPlain(address, std::make_unique<Service>(inspector));
}

absl::StatusOr<v1::Explanation> AskToExplain(const std::string& address,
                                             const v1::ExplainRequest& request) {
  return Ask(address, request, &v1::Inspect::Stub::Explain);
}

absl::StatusOr<v1::StatusReport> AskForStatus(const std::string& address,
                                              const v1::GetStatusRequest& request) {
  return Ask(address, request, &v1::Inspect::Stub::GetStatus);
}

}  // namespace cuttle::inspect
