#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "proxy/exchange/route_decision.h"
#include "proxy/exchange/worker_context.h"
#include "proxy/upstream/call.h"

namespace cuttle::exchange {

// Collects what one request adds to the metrics, the access log and its trace. It belongs to the
// request's worker.
class Accounting {
 public:
  // Counts the request as in flight.
  explicit Accounting(WorkerContext& worker);

  // If tracing is on, sets the request's `traceparent`. `listener` is null if none takes it.
  void StartTrace(const routing::Listener* listener, http::Request& request) {
    if (worker_.tracer != nullptr || (listener != nullptr && listener->pre_routing)) {
      JoinTrace(listener, request);
    }
  }

  // Counts the request for this Gateway and the selected rule and backend, in place of any earlier.
  void OnRouted(const telemetry::Label& gateway, const RouteDecision& route);
  void OnRequestBytes(size_t size) { request_bytes_ += static_cast<int64_t>(size); }
  void OnResponseBytes(size_t size) { response_bytes_ += static_cast<int64_t>(size); }
  void OnBackendHead() { backend_wait_ = worker_.loop().now() - started_; }

  // Why the response is not the backend's, or not all of it. Only the first cause is kept.
  void NoteCause(std::string_view cause) {
    if (cause_.empty()) cause_ = cause;
  }

  // Call it once. `filter` is the one that answered, if any, and `call` is null if none was made.
  void Finish(RouteDecision& route, int status, std::string_view filter,
              const upstream::Call* call);

  [[nodiscard]] io::Time started() const { return started_; }
  [[nodiscard]] std::string_view cause() const { return cause_; }

 private:
  // A trace is joined before the rule is known, so it keeps what is needed to do that otherwise.
  struct Trace {
    telemetry::TraceContext context;
    http::Request* request;
    telemetry::Sampling sampling;
    std::optional<std::string_view> received_parent;
  };

  void JoinTrace(const routing::Listener* listener, http::Request& request);
  void AdjustTrace(const v1::RuleTelemetry& wanted);

  WorkerContext& worker_;
  const io::Time started_;
  // It has copies of its labels, and lasts as long as the route is pinned.
  telemetry::Series* series_ = nullptr;
  std::optional<Trace> trace_;
  // Set if the span is for this one, and not the process's.
  std::shared_ptr<telemetry::ListenerTracer> listener_tracer_;
  std::optional<io::Duration> backend_wait_;
  int64_t request_bytes_ = 0;
  int64_t response_bytes_ = 0;
  std::string_view cause_;
};

}  // namespace cuttle::exchange
