#include "proxy/exchange/grpc_web.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proxy/exchange/grpc.h"

namespace cuttle::exchange {
namespace {

// Every frame starts with a byte of flags and a big-endian length.
constexpr size_t kFramePrefix = 5;
constexpr char kTrailerFlag = '\x80';

// The longest frame that waits until it is whole.
constexpr size_t kMaxHeldFrame = size_t{32} << 10;

// INTERNAL, as a gRPC client would conclude by itself.
constexpr std::string_view kIncomplete =
    "grpc-status: 13\r\ngrpc-message: The backend's answer is incomplete.\r\n";

// The value of each base64 character, and -1 for any other.
constexpr std::array<int8_t, 256> kSextets = [] {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<int8_t, 256> values = {};
  values.fill(-1);
  for (int8_t i = 0; i < 64; ++i) values[kAlphabet[i]] = i;
  return values;
}();

// The first gRPC-Web type that the client accepts decides, and with none the request's own.
bool WantsText(const routing::GrpcWebType& sent, const http::Headers& request) {
  for (std::string_view list = request.Get("accept").value_or(""); !list.empty();) {
    if (const auto type = routing::GrpcWebType::Parse(http::NextItem(list))) return type->text;
  }
  return sent.text;
}

}  // namespace

GrpcWeb::GrpcWeb(const routing::GrpcWebType& type, http::Request& request, http::Stream& client,
                 http::Responder& responder)
    : client_(client),
      responder_(responder),
      format_(type.format),
      request_is_text_(type.text),
      response_is_text_(WantsText(type, request.head.headers)) {
  routing::ToGrpcHead(type, request.head, request.arena);
}

// --- The request -------------------------------------------------------------------------------

// Abseil's decoder takes neither a piece nor padding in the middle, which a client adds whenever it
// flushes.
bool GrpcWeb::Decode(std::string_view text, bool end, std::string& out) {
  const size_t before = out.size();
  out.resize(before + ((group_size_ + text.size()) / 4 * 3));
  char* next = out.data() + before;
  malformed_ = malformed_ ||
               !std::ranges::all_of(text, [&](char c) { return DecodeCharacter(c, next); }) ||
               (end && group_size_ != 0);
  out.resize(next - out.data());
  return !malformed_;
}

inline bool GrpcWeb::DecodeCharacter(char c, char*& out) {
  const int8_t sextet = kSextets[static_cast<uint8_t>(c)];
  if (c == '=' ? group_size_ < 2 : sextet < 0 || padding_ > 0) return false;
  padding_ += c == '=' ? 1 : 0;
  group_ = (group_ << 6) | std::max<int8_t>(sextet, 0);
  if (++group_size_ < 4) return true;
  for (int i = 0; i < 3 - padding_; ++i) *out++ = static_cast<char>(group_ >> (16 - (8 * i)));
  group_size_ = padding_ = 0;
  return true;
}

// --- The response ------------------------------------------------------------------------------

void GrpcWeb::SendHead(const http::ResponseHead& head, bool end) {
  const std::optional<std::string_view> format = GrpcFormat(head.headers);
  if (head.interim() || !format) return responder_.SendHead(head, end);
  translates_response_ = true;
  head_has_status_ = head.headers.Get("grpc-status").has_value();

  http::ResponseHead web = head;
  const std::string type = absl::StrCat("application/grpc-web", response_is_text_ ? "-text" : "",
                                        format->empty() ? format_ : *format);
  web.headers.Remove(http::Field::kContentType);
  web.headers.Add("content-type", type, http::Field::kContentType);
  web.headers.Remove("trailer");
  // A trailers-only answer stays one. A script of another origin must be let read its status.
  if (head_has_status_ && head.headers.Get("access-control-allow-origin")) {
    web.headers.Add("access-control-expose-headers",
                    "grpc-status, grpc-message, grpc-status-details-bin", http::Field::kOther);
  }
  web.content_length = end && head.status == 200 ? 0 : http::kUnknownLength;
  responder_.SendHead(web, end);
}

void GrpcWeb::SendBody(std::string_view data, bool end) {
  if (!translates_response_) return client_.SendBody(data, end);
  if (unfinished_.empty()) {
    const size_t size = TakeSendable(data);
    Write(data.substr(0, size), /*end=*/false);
    unfinished_ = data.substr(size);
  } else if (const size_t size = TakeSendable(unfinished_.append(data)); size > 0) {
    Write(std::string_view(unfinished_).substr(0, size), /*end=*/false);
    // The stream may now be quiet for hours.
    unfinished_.erase(0, size).shrink_to_fit();
  }
  if (end) SendTrailers({});
}

size_t GrpcWeb::TakeSendable(std::string_view data) {
  for (std::string_view rest = data;;) {
    const size_t taken = std::min<uint64_t>(owed_, rest.size());
    owed_ -= taken;
    rest.remove_prefix(taken);
    if (rest.size() < kFramePrefix) return data.size() - rest.size();
    uint64_t size = 0;
    for (const char byte : rest.substr(1, 4)) size = (size << 8) | static_cast<uint8_t>(byte);
    size += kFramePrefix;
    if (size > rest.size() && size <= kMaxHeldFrame) return data.size() - rest.size();
    owed_ = size;
  }
}

void GrpcWeb::SendTrailers(const http::Headers& trailers) {
  if (!translates_response_) return client_.SendTrailers(trailers);
  // The client would take the frame for more of the message. Left unfinished, the response is
  // broken off when the stream is closed.
  if (owed_ > 0) return;
  const std::optional<std::string_view> status = trailers.Get("grpc-status");
  if (!unfinished_.empty() && status.value_or("0") == "0") return SendTrailerFrame(kIncomplete);
  if (!status && head_has_status_) return client_.SendBody({}, /*end=*/true);
  if (!status) return SendTrailerFrame(kIncomplete);
  std::string fields;
  for (const http::Header& header : trailers) {
    if (http::IsPerHop(header.field)) continue;
    absl::StrAppend(&fields, absl::AsciiStrToLower(header.name), ": ", header.value, "\r\n");
  }
  SendTrailerFrame(fields);
}

void GrpcWeb::SendTrailerFrame(std::string_view fields) {
  std::string frame(1, kTrailerFlag);
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(fields.size() >> shift);
  Write(frame.append(fields), /*end=*/true);
}

// Each piece is padded, so that the client can decode all that it has been sent.
void GrpcWeb::Write(std::string_view data, bool end) {
  if (data.empty()) return;
  response_is_text_ ? client_.SendBody(absl::Base64Escape(data), end) : client_.SendBody(data, end);
}

}  // namespace cuttle::exchange
