#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "proxy/http/cause.h"
#include "proxy/http/message.h"

// HTTP/1 heads (RFC 9112). Bytes go in and views come out, with no I/O and no allocation.
//
// The parser is strict: wherever the RFC lets a recipient either repair a message or refuse it, it
// refuses. That covers bare CR and LF, folded lines, space before a colon, a repeated
// Content-Length, and Content-Length beside Transfer-Encoding.
namespace cuttle::h1 {

// Finds the empty line that ends a head or a trailer section, looking at each byte once however
// the input is split. What it passes has no control character but tabs and whole CRLFs.
class HeadScanner {
 public:
  enum class Result : uint8_t { kIncomplete, kComplete, kMalformed, kTooLarge };

  // `input` starts at the head, and repeats what earlier calls were given.
  Result Scan(std::string_view input);

  // After kComplete: the size of the head with its empty line. Makes ready for the next one.
  size_t Take() { return std::exchange(scanned_, 0); }

 private:
  uint32_t scanned_ = 0;
};

enum class Framing : uint8_t { kNone, kLength, kChunked, kUntilClose };

// What a head says about its connection and its body.
struct Envelope {
  Framing framing = Framing::kNone;
  bool http10 = false;
  bool keep_alive = false;
};

struct ConnectionOptions {
  bool keep_alive = false;
  bool close = false;
  bool upgrade = false;
  // The fields that it names, but for those that never pass a hop anyway.
  absl::InlinedVector<std::string_view, 8> fields;
};

// Returns nothing if the Connection header is malformed, or names more than 32 fields.
std::optional<ConnectionOptions> ParseConnection(const http::Headers& headers);

// These take what a HeadScanner has passed, and the result points into it. Headers that Connection
// names are removed.

// Returns why the request is refused, if it is.
std::optional<http::Cause> ParseRequest(std::string_view text, http::RequestHead& head,
                                        Envelope& envelope);

[[nodiscard]] bool ParseResponse(std::string_view text, bool after_head_method,
                                 http::ResponseHead& head, Envelope& envelope);

[[nodiscard]] bool ParseTrailers(std::string_view text, http::Headers& trailers);

}  // namespace cuttle::h1
