#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "proxy/http/message.h"

namespace cuttle::telemetry {

// Which requests are recorded.
struct Sampling {
  // The share of new traces.
  double ratio = 0;
  // The share of those whose parent is sampled. Unset: a parent's decision plays no part.
  std::optional<double> parent_ratio;
};

// A request's place in a trace, as W3C Trace Context has it.
struct TraceContext {
  // Continues the trace of the request's `traceparent`, or begins one, and rewrites that header so
  // that the backend's span is a child of ours.
  static TraceContext Join(http::Request& request, const Sampling& sampling,
                           absl::FunctionRef<uint64_t()> random);

  std::array<uint8_t, 16> trace_id = {};
  std::array<uint8_t, 8> span_id = {};
  // Zeros for a trace that begins here.
  std::array<uint8_t, 8> parent_id = {};
  bool sampled = false;
  // In the request's arena.
  std::string_view trace_id_text;
  std::string_view state;
};

}  // namespace cuttle::telemetry
