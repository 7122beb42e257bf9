#pragma once

#include <mutex>
#include <string>

#include "cuttle/v1/route.pb.h"
#include "proxy/telemetry/span_attributes.h"

namespace cuttle::telemetry {

// Queues the spans of listeners that have a collector of their own. A tenant can ask for one, so
// unlike a Tracer it has no thread, and nothing of the process's environment reaches its collector.
// Any thread may call it.
class ListenerTracer {
 public:
  explicit ListenerTracer(v1::ListenerTracing options) : options_(std::move(options)) {}

  [[nodiscard]] const v1::ListenerTracing& options() const { return options_; }
  [[nodiscard]] Sampling sampling() const;

  // `record` must have a trace. If the queue is full, the span is dropped.
  void AddSpan(const Record& record, const SpanRequest& request);

  // Empties the queue into the body of an OTLP call. Empty if there are no spans.
  std::string TakeBatch();

 private:
  const v1::ListenerTracing options_;
  std::mutex mutex_;
  // A serialized ScopeSpans. Appending another merges the two.
  std::string spans_;
};

}  // namespace cuttle::telemetry
