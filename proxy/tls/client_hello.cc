#include "proxy/tls/client_hello.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace cuttle::tls {
namespace {

using Result = ClientHello::Result;

constexpr size_t kMaxHelloSize = size_t{32} << 10;
constexpr size_t kMaxRecordSize = size_t{16} << 10;
constexpr int kMaxRecords = 128;

// RFC 8446, sections 4 and 5.
constexpr uint32_t kHandshakeRecord = 22;
constexpr uint32_t kClientHelloMessage = 1;
constexpr uint32_t kServerNameExtension = 0;

// Reads big-endian numbers and length-prefixed fields. Past the end it gives zeros, and sets a
// flag that it shares with the readers made from it.
class Reader {
 public:
  Reader(std::string_view bytes, bool& overrun) : bytes_(bytes), overrun_(overrun) {}

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] std::string_view rest() const { return bytes_; }

  std::string_view Bytes(size_t size) {
    if (size > bytes_.size()) overrun_ = true;
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(taken.size());
    return taken;
  }

  uint32_t Number(size_t size) {
    uint32_t number = 0;
    for (const char byte : Bytes(size)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  Reader Field(size_t length_size) { return {Bytes(Number(length_size)), overrun_}; }

 private:
  std::string_view bytes_;
  bool& overrun_;
};

ClientHello ParseBody(std::string_view body) {
  bool bad = false;
  Reader hello(body, bad);
  hello.Bytes(2 + 32);  // Version and random.
  hello.Field(1);       // Session id.
  hello.Field(2);       // Cipher suites.
  hello.Field(1);       // Compression methods.

  std::string_view name;
  for (Reader extensions = hello.empty() ? hello : hello.Field(2); !extensions.empty();) {
    const uint32_t type = extensions.Number(2);
    Reader extension = extensions.Field(2);
    if (type == kServerNameExtension) {
      // With two names, a backend behind a passthrough listener might take the other one.
      Reader names = extension.Field(2);
      if (!name.empty() || names.Number(1) != 0) return {Result::kMalformed};
      name = names.Field(2).rest();
      if (name.empty() || !names.empty()) return {Result::kMalformed};
    }
  }
  std::optional<std::string> canonical = CanonicalServerName(name);
  if (bad || !canonical) return {Result::kMalformed};
  return {Result::kComplete, *std::move(canonical)};
}

}  // namespace

std::optional<std::string> CanonicalServerName(std::string_view name) {
  if (name.size() > 255 || !std::ranges::all_of(name, absl::ascii_isgraph)) return std::nullopt;
  if (name.ends_with('.')) name.remove_suffix(1);
  return absl::AsciiStrToLower(name);
}

ClientHello ParseClientHello(std::string_view input) {
  bool incomplete = false;
  Reader records(input, incomplete);
  std::string message;
  for (int i = 0; i < kMaxRecords; ++i) {
    if (records.empty()) return {};
    if (records.Number(1) != kHandshakeRecord) break;
    records.Bytes(2);  // Version.
    const size_t record_size = records.Number(2);
    if (incomplete) return {};
    if (record_size == 0 || record_size > kMaxRecordSize) break;
    const std::string_view fragment = records.Bytes(record_size);
    if (incomplete) return {};
    message += fragment;
    if (message.size() < 4) continue;

    Reader handshake(message, incomplete);
    const uint32_t type = handshake.Number(1);
    const size_t size = handshake.Number(3);
    if (type != kClientHelloMessage || size > kMaxHelloSize) break;
    if (handshake.rest().size() >= size) return ParseBody(handshake.Bytes(size));
  }
  return {Result::kMalformed};
}

}  // namespace cuttle::tls
