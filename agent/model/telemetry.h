#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/model/ref.h"
#include "agent/model/status.h"

namespace cuttle::model {

struct SpanAttribute {
  enum class Source : uint8_t { kLiteral, kHeader, kKey };

  bool operator==(const SpanAttribute&) const = default;

  std::string name;
  Source source = Source::kLiteral;
  std::string value;
};

struct TelemetryPolicy {
  enum class Mode : uint8_t { kDefault, kEnabled, kDisabled };

  bool operator==(const TelemetryPolicy&) const = default;

  std::vector<PolicyTarget> targets;
  // The rest is for kEnabled.
  Mode tracing = Mode::kDefault;
  Ref collector;
  int port = 0;
  std::vector<std::pair<std::string, std::string>> headers;
  double sample_ratio = 1;
  // As in v1::ListenerTracing.
  std::optional<double> parent_ratio;
  std::string service_name;
  std::string span_name;
  std::vector<SpanAttribute> attributes;
  // Those in its status under our controllerName.
  std::vector<ParentRef> recorded_ancestors;
};

}  // namespace cuttle::model
