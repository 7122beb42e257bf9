#include "proxy/exchange/mirror.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace cuttle::exchange {
namespace {

// Together they bound what a stalled mirror can cost a worker.
constexpr int kMaxInFlight = 256;
constexpr size_t kMaxBacklog = size_t{1} << 20;
constexpr io::Duration kTimeout = std::chrono::seconds(10);

// A variable may hold any of a client's bytes.
std::string AsRequestTarget(std::string_view text) {
  std::string target = text.starts_with('/') ? "" : "/";
  for (const unsigned char c : text) {
    if (absl::ascii_isgraph(c) && c != '#') {
      target += static_cast<char>(c);
    } else {
      absl::StrAppendFormat(&target, "%%%02X", c);
    }
  }
  return target;
}

}  // namespace

Mirror::Handle Mirror::Start(WorkerContext& worker, const RouteDecision& route,
                             const routing::Mirror& config, std::optional<std::string_view> target,
                             bool end) {
  if (worker.mirrors_in_flight == kMaxInFlight) {
    worker.stats().mirrors_dropped.Add();
    return nullptr;
  }
  ++worker.mirrors_in_flight;
  Handle mirror(new Mirror(worker, *config.cluster, route.head()));
  end = mirror->Adapt(config, target, end);
  mirror->pin_.Share(route.pin());
  mirror->user_ = route.user();
  worker.overload.Add(*mirror);
  mirror->request_ended_ = end;
  mirror->timer_.SetIn(kTimeout);
  mirror->call_.Start(route.client_address(), /*preferred=*/0, end);
  return mirror;
}

Mirror::Mirror(WorkerContext& worker, upstream::Cluster& cluster, const http::RequestHead& head)
    : worker_(worker),
      call_(worker.upstream, cluster, v1::Rule::default_instance(), request_, *this),
      timer_(worker.loop(), [this] { GiveUp(); }) {
  http::Arena& arena = request_.arena;
  http::RequestHead& copy = request_.head;
  copy.method = arena.Copy(head.method);
  copy.authority = arena.Copy(head.authority);
  copy.path = arena.Copy(head.path);
  copy.query = arena.Copy(head.query);
  copy.content_length = head.content_length;
  copy.headers.AddCopies(head.headers, arena);
}

bool Mirror::Adapt(const routing::Mirror& config, std::optional<std::string_view> target,
                   bool end) {
  http::RequestHead& head = request_.head;
  if (target) head.SetTarget(request_.arena.Copy(AsRequestTarget(*target)));
  if (!config.authority.empty()) {
    head.authority = config.authority;
    call_.KeepHost();
  }
  if (end || !config.omit_body) return end;
  head.content_length = 0;
  head.headers.Remove(http::Field::kExpect);
  return true;
}

void Mirror::SendBody(std::string_view data, bool end) {
  if (stopped_) return;
  if (call_.congested()) backlog_ += data.size();
  if (backlog_ > kMaxBacklog) return GiveUp();
  request_ended_ = end;
  timer_.SetIn(kTimeout);
  call_.SendBody(data, end);
}

void Mirror::SendTrailers(const http::Headers& trailers) {
  if (stopped_) return;
  request_ended_ = true;
  call_.SendTrailers(trailers);
}

void Mirror::OnBody(std::string_view /*data*/, bool end) {
  if (end) Stop();
}

overload::Holding Mirror::holding() const {
  return {.user = user_,
          .bytes = sizeof(*this) + request_.arena.held() + call_.held(),
          .backend_socket = call_.occupies_connection(),
          .endpoint = call_.endpoint(),
          .started = started_,
          .last_active = started_};
}

void Mirror::OnDetached() {
  detached_ = true;
  if (stopped_) return worker_.loop().Dispose(this);
  if (!request_ended_) Stop();
}

void Mirror::GiveUp() {
  worker_.stats().mirrors_dropped.Add();
  Stop();
}

void Mirror::Stop() {
  stopped_ = true;
  Unlink();
  --worker_.mirrors_in_flight;
  timer_.Cancel();
  call_.Close();
  if (detached_) worker_.loop().Dispose(this);
}

}  // namespace cuttle::exchange
