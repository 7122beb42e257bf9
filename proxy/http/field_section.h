#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "proxy/http/cause.h"
#include "proxy/http/message.h"

namespace cuttle::http {

// A head or trailers as HTTP/2 and HTTP/3 deliver them: a field at a time, pseudo-headers first.
struct FieldSection {
  // Keeps a copy, unless that would make it too large. It does not check the field.
  void Add(std::string_view name, std::string_view value, Field field, bool sensitive);

  // Whether a client may send this field next: RFC 9114, sections 4.2 and 4.3.1.
  [[nodiscard]] bool FitsRequest(std::string_view name, std::string_view value, Field field) const;
  [[nodiscard]] bool has_pseudo_headers() const { return pseudo_headers != 0; }

  // Brings a request into the form that HTTP/1 gives. Returns why it is refused, if it is.
  std::optional<Cause> CompleteRequest(Version version, bool end);

  // For any kind of section, its fields and their memory.
  std::unique_ptr<Request> request;
  int status = 0;
  std::string_view scheme;
  // Of an extended CONNECT.
  std::string_view protocol;
  size_t bytes = 0;
  // A bit for each that it has.
  uint8_t pseudo_headers = 0;
  bool too_large = false;
  bool malformed = false;
};

// Whether HTTP/2 and HTTP/3 forbid it, as being about one connection. A request may have TE.
bool IsConnectionSpecific(Field field);

// The status that HTTP/2 and HTTP/3 send. A 101 becomes the 200 that answers an extended CONNECT.
constexpr int StatusToSend(const ResponseHead& head) {
  return head.status == 101 ? 200 : head.status;
}

// Whether they send this field of a response with that head.
inline bool IsSent(const Header& header, const ResponseHead& head) {
  return !IsPerHop(header.field) &&
         !(head.status == 101 && EqualsIgnoringCase(header.name, "sec-websocket-accept"));
}

}  // namespace cuttle::http
