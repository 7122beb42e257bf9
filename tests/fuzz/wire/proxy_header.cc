// The PROXY protocol. A header is incomplete until its last byte, what follows it does not count,
// and its addresses survive being written in either version.

#include <string>
#include <vector>

#include "absl/log/check.h"
#include "proxy/io/proxy_protocol.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

using Result = io::ProxyHeader::Result;

// With nothing after it, so that ASan sees a read past the end.
io::ProxyHeader Parse(std::string_view input) {
  const std::vector<char> copy(input.begin(), input.end());
  return io::ParseProxyHeader({copy.data(), copy.size()});
}

void CheckSame(const io::ProxyHeader& header, std::string_view bytes) {
  const io::ProxyHeader again = Parse(bytes);
  CHECK(again.result == Result::kComplete);
  CHECK_EQ(again.size, bytes.size());
  CHECK(again.source == header.source && again.destination == header.destination);
}

void FuzzProxyHeader(std::string_view input) {
  const io::ProxyHeader header = Parse(input);
  if (header.result == Result::kMalformed) return;
  const size_t waiting = header.result == Result::kComplete ? header.size : input.size();
  CHECK_LE(waiting, input.size());
  for (size_t size = 1; size < waiting; ++size) {
    CHECK(Parse(input.substr(0, size)).result == Result::kIncomplete) << size;
  }
  if (header.result == Result::kIncomplete) return;

  CheckSame(header, input.substr(0, header.size));
  CHECK_EQ(header.source.has_value(), header.destination.has_value());
  if (!header.source) return;
  for (const int version : {1, 2}) {
    CheckSame(header, io::EncodeProxyHeader(version, *header.source, *header.destination));
  }
}

const bool kProxyHeaderRegistered = Register({"proxy_header", FuzzProxyHeader, /*max_bytes=*/256});

}  // namespace
}  // namespace cuttle::fuzz
