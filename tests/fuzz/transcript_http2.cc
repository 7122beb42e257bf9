#include <nghttp2/nghttp2.h>

#include <map>
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "tests/fuzz/transcript.h"

namespace cuttle::fuzz {
namespace {

constexpr size_t kFrameHeaderSize = 9;
constexpr size_t kPrioritySize = 5;
constexpr size_t kPromiseSize = 4;

uint32_t Number(std::string_view bytes) {
  uint32_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::string_view Skip(std::string_view bytes, size_t size) {
  return bytes.substr(std::min(size, bytes.size()));
}

std::string_view Unpadded(std::string_view payload, uint8_t flags) {
  if ((flags & NGHTTP2_FLAG_PADDED) == 0) return payload;
  const size_t padding = Number(payload.substr(0, 1));
  payload = Skip(payload, 1);
  return payload.substr(0, payload.size() - std::min(padding, payload.size()));
}

class Http2Reader {
 public:
  Http2Reader() {
    nghttp2_hd_inflater* inflater = nullptr;
    CHECK_EQ(nghttp2_hd_inflate_new(&inflater), 0);
    inflater_.reset(inflater);
  }

  void OnFrame(uint8_t type, uint8_t flags, uint32_t stream, std::string_view payload) {
    const bool end = (flags & NGHTTP2_FLAG_END_STREAM) != 0;
    switch (type) {
      case NGHTTP2_DATA:
        return OnData(stream, Unpadded(payload, flags), end);
      case NGHTTP2_HEADERS:
        block_ = Skip(Unpadded(payload, flags), flags & NGHTTP2_FLAG_PRIORITY ? kPrioritySize : 0);
        block_stream_ = stream;
        block_ends_stream_ = end;
        break;
      case NGHTTP2_PUSH_PROMISE:
        // It is no part of a message, but changes HPACK's table.
        block_ = Skip(Unpadded(payload, flags), kPromiseSize);
        block_stream_ = 0;
        break;
      case NGHTTP2_CONTINUATION:
        block_ += payload;
        break;
      default:
        return;
    }
    if ((flags & NGHTTP2_FLAG_END_HEADERS) != 0) OnBlock(Inflate());
  }

  Transcript Finish() && {
    Transcript transcript{.malformed = malformed_};
    for (auto& [stream, message] : streams_) transcript.messages.push_back(std::move(message));
    return transcript;
  }

 private:
  Fields Inflate() {
    Fields fields;
    int flags = 0;
    for (std::string_view rest = block_; (flags & NGHTTP2_HD_INFLATE_FINAL) == 0;) {
      nghttp2_nv field = {};
      const nghttp2_ssize size = nghttp2_hd_inflate_hd3(
          inflater_.get(), &field, &flags, reinterpret_cast<const uint8_t*>(rest.data()),
          rest.size(), /*in_final=*/1);
      if (size < 0) {
        malformed_ = true;
        return fields;
      }
      rest.remove_prefix(size);
      if ((flags & NGHTTP2_HD_INFLATE_EMIT) == 0) continue;
      Require(nghttp2_check_header_name(field.name, field.namelen) != 0 &&
              nghttp2_check_header_value_rfc9113(field.value, field.valuelen) != 0);
      fields.emplace_back(View(field.name, field.namelen), View(field.value, field.valuelen));
    }
    nghttp2_hd_inflate_end_headers(inflater_.get());
    return fields;
  }

  void OnBlock(Fields fields) {
    if (block_stream_ == 0) return;
    Message& message = streams_[block_stream_];
    if (message.complete) return Require(false);
    if (!message.method.empty() || message.status >= 200) {
      Require(block_ends_stream_);
      for (const auto& field : fields) Require(!field.first.starts_with(':'));
      message.trailers = std::move(fields);
    } else {
      // An interim head gives way to the next.
      message = {};
      for (auto& [name, value] : fields) AddToHead(std::move(name), std::move(value), message);
      Require(message.method.empty() ? message.status >= 100 && message.status != 101
                                     : !message.target.empty());
      Require(!message.interim() || !block_ends_stream_);
    }
    message.complete = block_ends_stream_;
  }

  void AddToHead(std::string name, std::string value, Message& message) {
    if (name == ":method") {
      message.method = std::move(value);
    } else if (name == ":authority") {
      message.authority = std::move(value);
    } else if (name == ":path") {
      message.target = std::move(value);
    } else if (name == ":status") {
      Require(value.size() == 3 && absl::SimpleAtoi(value, &message.status));
    } else if (name == "content-length") {
      Require(message.content_length == http::kUnknownLength &&
              absl::SimpleAtoi(value, &message.content_length));
    } else if (name != ":scheme" && (name != "te" || value != "trailers")) {
      Require(!name.starts_with(':') && !http::IsPerHop(http::Classify(name)));
      message.headers.emplace_back(std::move(name), std::move(value));
    }
  }

  void OnData(uint32_t stream, std::string_view data, bool end) {
    const auto found = streams_.find(stream);
    if (found == streams_.end() || found->second.complete) return Require(false);
    found->second.body += data;
    found->second.complete = end;
  }

  // It reads on, since most faults end only one stream.
  void Require(bool condition) { malformed_ |= !condition; }

  std::unique_ptr<nghttp2_hd_inflater, void (*)(nghttp2_hd_inflater*)> inflater_{
      nullptr, nghttp2_hd_inflate_del};
  std::map<uint32_t, Message> streams_;
  std::string block_;
  uint32_t block_stream_ = 0;
  bool block_ends_stream_ = false;
  bool malformed_ = false;
};

}  // namespace

Transcript ReadHttp2(std::string_view bytes) {
  absl::ConsumePrefix(&bytes, NGHTTP2_CLIENT_MAGIC);
  Http2Reader reader;
  while (bytes.size() >= kFrameHeaderSize) {
    const size_t size = Number(bytes.substr(0, 3));
    const std::string_view payload = bytes.substr(kFrameHeaderSize, size);
    // The data of a frame counts as it comes, and its flags only at its end.
    const bool whole = payload.size() == size;
    if (!whole && bytes[3] != NGHTTP2_DATA) break;
    const uint32_t stream = Number(bytes.substr(5, 4)) & INT32_MAX;
    if (whole) {
      reader.OnFrame(bytes[3], bytes[4], stream, payload);
    } else {
      reader.OnFrame(bytes[3], 0, stream, Skip(payload, bytes[4] & NGHTTP2_FLAG_PADDED ? 1 : 0));
    }
    bytes.remove_prefix(kFrameHeaderSize + payload.size());
  }
  return std::move(reader).Finish();
}

}  // namespace cuttle::fuzz
