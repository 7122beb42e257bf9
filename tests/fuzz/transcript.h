#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proxy/http/message.h"

// What one side of a connection said, as plain values that can be compared.
namespace cuttle::fuzz {

using Fields = std::vector<std::pair<std::string, std::string>>;

struct Message {
  bool operator==(const Message&) const = default;

  // Of the header with this name, in any case.
  [[nodiscard]] std::vector<std::string_view> Values(std::string_view name) const;
  [[nodiscard]] bool interim() const { return status > 0 && status < 200 && status != 101; }

  std::string method;
  std::string authority;
  std::string target;
  int status = 0;
  std::string upgrade;
  int64_t content_length = http::kUnknownLength;
  // Those that go from end to end.
  Fields headers;
  std::string body;
  Fields trailers;
  bool complete = false;
  // Nothing but the end of the connection can complete it.
  bool until_close = false;
};

struct Transcript {
  bool operator==(const Transcript&) const = default;

  std::vector<Message> messages;
  // Whether what follows them cannot be the start of another, or of the rest of the last one.
  bool malformed = false;
};

std::ostream& operator<<(std::ostream& out, const Message& message);
std::ostream& operator<<(std::ostream& out, const Transcript& transcript);

inline constexpr size_t kAtOnce = SIZE_MAX;

// These two use the product's parser, and give it `step` more bytes whenever it asks for more.
Transcript ReadHttp1Requests(std::string_view bytes, size_t step = kAtOnce);
// Past the end of `requests`, they count as answers to GET.
Transcript ReadHttp1Responses(std::string_view bytes, std::span<const Message> requests,
                              size_t step = kAtOnce);

// Requests or responses, by stream. It knows frames and fields, and nothing of states or windows.
Transcript ReadHttp2(std::string_view bytes);

}  // namespace cuttle::fuzz
