#pragma once

#include <optional>
#include <string_view>

#include "proxy/telemetry/span.h"

// The attributes of OpenTelemetry's conventions that a listener's spans can be given by name.
namespace cuttle::telemetry {

// What those need besides the Record, which leaves out whatever may be a secret.
struct SpanRequest {
  const http::RequestHead& head;
  const io::Address& peer;
  uint16_t listener_port = 0;
};

// Nothing if the request has no such value, or if the key is not known.
std::optional<SpanValue> AttributeOf(std::string_view key, const Record& record,
                                     const SpanRequest& request);

// The values of a header of the request, joined by commas.
std::optional<SpanValue> HeaderAttribute(std::string_view name, const SpanRequest& request);

}  // namespace cuttle::telemetry
