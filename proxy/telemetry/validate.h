#pragma once

#include <string_view>

namespace cuttle::telemetry {

// Whether a proxy knows this `key` of a v1::ListenerTracing::Attribute.
bool IsSpanAttribute(std::string_view key);

}  // namespace cuttle::telemetry
