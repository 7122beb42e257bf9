// The ClientHello. Neither reads nor records change the result, and its name is one that was sent.

#include "proxy/tls/client_hello.h"

#include <algorithm>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

using HelloResult = tls::ClientHello::Result;

constexpr size_t kRecordHeaderSize = 5;

std::string InRecords(std::string_view message, size_t record_size) {
  std::string records;
  for (size_t at = 0; at < message.size(); at += record_size) {
    const std::string_view fragment = message.substr(at, record_size);
    records += {22, 3, 1, static_cast<char>(fragment.size() >> 8)};
    records += static_cast<char>(fragment.size());
    records += fragment;
  }
  return records;
}

std::string OutOfRecords(std::string_view records) {
  std::string message;
  while (records.size() >= kRecordHeaderSize) {
    const size_t size = static_cast<uint8_t>(records[3]) << 8 | static_cast<uint8_t>(records[4]);
    const std::string_view fragment = records.substr(kRecordHeaderSize, size);
    message += fragment;
    records.remove_prefix(kRecordHeaderSize + fragment.size());
  }
  return message;
}

bool IsSame(const tls::ClientHello& a, const tls::ClientHello& b) {
  return a.result == b.result && a.server_name == b.server_name;
}

void Check(std::string_view records) {
  const tls::ClientHello hello = tls::ParseClientHello(records);
  for (size_t size = records.size() % 7; size < records.size(); size += 1 + (size / 4)) {
    const tls::ClientHello early = tls::ParseClientHello(records.substr(0, size));
    CHECK(early.result == HelloResult::kIncomplete || IsSame(early, hello)) << size;
  }
  if (hello.result != HelloResult::kComplete) return;

  const std::string message = OutOfRecords(records);
  CHECK(std::ranges::all_of(hello.server_name, absl::ascii_isgraph));
  CHECK(absl::StrContains(absl::AsciiStrToLower(message), hello.server_name));
  // A hello may have no more than 128 records.
  for (const size_t record_size : {1 + (message.size() / 128), size_t{1000}}) {
    CHECK(IsSame(tls::ParseClientHello(InRecords(message, record_size)), hello)) << record_size;
  }
}

void FuzzClientHello(std::string_view input) {
  Check(input);
  // As a hello's body too, so that it can grow without two lengths having to grow with it.
  std::string message = {1, 0, static_cast<char>(input.size() >> 8)};
  message += static_cast<char>(input.size());
  Check(InRecords(message.append(input), 1000));
}

const bool kClientHelloRegistered = Register({"client_hello", FuzzClientHello, /*max_bytes=*/2048});

}  // namespace
}  // namespace cuttle::fuzz
