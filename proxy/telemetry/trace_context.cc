#include "proxy/telemetry/trace_context.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace cuttle::telemetry {
namespace {

// "00-" trace id "-" parent id "-" flags.
constexpr size_t kSize = 55;
constexpr std::string_view kDigits = "0123456789abcdef";

bool ReadHex(std::string_view text, std::span<uint8_t> bytes) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    const size_t high = kDigits.find(text[2 * i]);
    const size_t low = kDigits.find(text[(2 * i) + 1]);
    if (high == std::string_view::npos || low == std::string_view::npos) return false;
    bytes[i] = (high << 4) | low;
  }
  return true;
}

void WriteHex(std::span<const uint8_t> bytes, char* out) {
  for (const uint8_t byte : bytes) {
    *out++ = kDigits[byte >> 4];
    *out++ = kDigits[byte & 15];
  }
}

bool IsZero(std::span<const uint8_t> bytes) {
  return std::ranges::count(bytes, 0) == std::ssize(bytes);
}

bool Parse(std::string_view text, TraceContext& context) {
  std::array<uint8_t, 1> version = {};
  std::array<uint8_t, 1> flags = {};
  if (text.size() < kSize || text[2] != '-' || text[35] != '-' || text[52] != '-' ||
      !ReadHex(text, version) || !ReadHex(text.substr(3), context.trace_id) ||
      !ReadHex(text.substr(36), context.parent_id) || !ReadHex(text.substr(53), flags)) {
    return false;
  }
  context.sampled = (flags[0] & 1) != 0;
  // A later version may add fields.
  const bool ends = text.size() == kSize || (version[0] != 0 && text[kSize] == '-');
  return ends && version[0] != 0xff && !IsZero(context.trace_id) && !IsZero(context.parent_id);
}

}  // namespace

TraceContext TraceContext::Join(http::Request& request, const Sampling& sampling,
                                absl::FunctionRef<uint64_t()> random) {
  http::Headers& headers = request.head.headers;
  const auto fill = [&](std::span<uint8_t> bytes) {
    for (size_t i = 0; i < bytes.size(); i += 8) {
      const uint64_t bits = std::max<uint64_t>(random(), 1);
      std::memcpy(&bytes[i], &bits, 8);
    }
  };
  const auto chance = [&](double ratio) {
    return static_cast<double>(random() >> 11) < ratio * 0x1p53;
  };
  TraceContext context;
  if (Parse(headers.Joined("traceparent", request.arena).value_or(""), context)) {
    context.state = headers.Joined("tracestate", request.arena).value_or("");
    context.sampled = sampling.parent_ratio ? context.sampled && chance(*sampling.parent_ratio)
                                            : chance(sampling.ratio);
  } else {
    context = {.sampled = chance(sampling.ratio)};
    fill(context.trace_id);
    headers.Remove("tracestate");
  }
  fill(context.span_id);

  char* const text = request.arena.Allocate(kSize);
  std::ranges::fill(std::span(text, kSize), '0');
  text[2] = text[35] = text[52] = '-';
  WriteHex(context.trace_id, text + 3);
  WriteHex(context.span_id, text + 36);
  if (context.sampled) text[kSize - 1] = '1';
  context.trace_id_text = {text + 3, 32};
  headers.Remove("traceparent");
  headers.Add("traceparent", {text, kSize}, http::Field::kOther);
  return context;
}

}  // namespace cuttle::telemetry
