#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proxy/telemetry/record.h"

namespace cuttle::telemetry {

// Sends spans to an OTLP collector in batches, from a thread of its own. If the collector cannot
// keep up, spans are dropped.
class Tracer {
 public:
  struct Options {
    std::string endpoint;
    bool http = false;
    double sample_ratio = 0;
    std::string service_name;

    friend bool operator==(const Options&, const Options&) = default;
  };

  static absl::StatusOr<std::shared_ptr<Tracer>> Create(const Options& options);
  // Sends what is left, which may take a few seconds. So not on a worker.
  ~Tracer();

  [[nodiscard]] const Options& options() const { return options_; }

  // Any thread may call it, and it never waits. `record` must have a trace.
  void AddSpan(const Record& record);

 private:
  struct Pipeline;

  Tracer(Options options, std::unique_ptr<Pipeline> pipeline);

  const Options options_;
  const std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace cuttle::telemetry
