#include "proxy/io/proxy_protocol.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cuttle::io {
namespace {

using Result = ProxyHeader::Result;

constexpr std::string_view kV1Signature = "PROXY ";
constexpr size_t kV1Longest = 107;

constexpr std::string_view kV2Signature("\r\n\r\n\0\r\nQUIT\n", 12);
constexpr size_t kV2FixedSize = 16;
constexpr uint8_t kV2Local = 0x20;
constexpr uint8_t kV2Proxy = 0x21;
constexpr uint8_t kV2Tcp4 = 0x11;
constexpr uint8_t kV2Tcp6 = 0x21;

bool MayStartWith(std::string_view input, std::string_view signature) {
  return signature.starts_with(input.substr(0, signature.size()));
}

std::optional<Address> ParseV1Address(bool v6, std::string_view ip, std::string_view port) {
  return Address::Parse(v6 ? absl::StrCat("[", ip, "]:", port) : absl::StrCat(ip, ":", port));
}

ProxyHeader ParseV1(std::string_view input) {
  const size_t end = input.substr(0, kV1Longest).find("\r\n");
  if (end == std::string_view::npos) {
    return {input.size() < kV1Longest ? Result::kIncomplete : Result::kMalformed};
  }
  const std::vector<std::string_view> words = absl::StrSplit(input.substr(0, end), ' ');
  if (words[1] == "UNKNOWN") return {Result::kComplete, end + 2};
  const bool v6 = words[1] == "TCP6";
  if (words.size() != 6 || (!v6 && words[1] != "TCP4")) return {Result::kMalformed};
  for (const std::string_view ip : {words[2], words[3]}) {
    const bool has_colon = ip.find(':') != std::string_view::npos;
    if (!Address::ParseIp(ip) || has_colon != v6) return {Result::kMalformed};
  }
  const std::optional<Address> source = ParseV1Address(v6, words[2], words[4]);
  const std::optional<Address> destination = ParseV1Address(v6, words[3], words[5]);
  if (!source || !destination) return {Result::kMalformed};
  return {Result::kComplete, end + 2, source, destination};
}

ProxyHeader ParseV2(std::string_view input) {
  if (input.size() < kV2FixedSize) return {};
  const std::span bytes(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  const auto number = [&](size_t at) {
    return static_cast<uint16_t>(bytes[at] << 8 | bytes[at + 1]);
  };
  const uint8_t command = bytes[12];
  const uint8_t family = bytes[13];
  if ((command != kV2Local && command != kV2Proxy) || family >> 4 > 3 || (family & 0xf) > 2) {
    return {Result::kMalformed};
  }
  const size_t size = kV2FixedSize + number(14);
  if (input.size() < size) return {};
  if (command == kV2Local || (family != kV2Tcp4 && family != kV2Tcp6)) {
    return {Result::kComplete, size};
  }
  const size_t ip_size = family == kV2Tcp4 ? 4 : 16;
  const size_t ports = kV2FixedSize + (2 * ip_size);
  if (size < ports + 4) return {Result::kMalformed};
  return {Result::kComplete, size, Address(bytes.subspan(kV2FixedSize, ip_size), number(ports)),
          Address(bytes.subspan(kV2FixedSize + ip_size, ip_size), number(ports + 2))};
}

}  // namespace

ProxyHeader ParseProxyHeader(std::string_view input) {
  if (MayStartWith(input, kV1Signature)) return ParseV1(input);
  if (MayStartWith(input, kV2Signature)) return ParseV2(input);
  return {Result::kMalformed};
}

std::string EncodeProxyHeader(int version, const Address& source, const Address& destination) {
  const bool v4 = source.is_v4() && destination.is_v4();
  if (version == 1) {
    const auto ip = [v4](const Address& address) {
      return absl::StrCat(!v4 && address.is_v4() ? "::ffff:" : "", address.IpToString());
    };
    return absl::StrCat(kV1Signature, v4 ? "TCP4 " : "TCP6 ", ip(source), " ", ip(destination), " ",
                        source.port(), " ", destination.port(), "\r\n");
  }
  std::string header(kV2Signature);
  const auto append_number = [&header](size_t number) {
    header += {static_cast<char>(number >> 8), static_cast<char>(number)};
  };
  const size_t ip_size = v4 ? 4 : 16;
  header += {kV2Proxy, static_cast<char>(v4 ? kV2Tcp4 : kV2Tcp6)};
  append_number((2 * ip_size) + 4);
  header.append(source.bytes().end() - ip_size, source.bytes().end());
  header.append(destination.bytes().end() - ip_size, destination.bytes().end());
  append_number(source.port());
  append_number(destination.port());
  return header;
}

}  // namespace cuttle::io
