// The headers that the proxy reads for itself. Each is the whole input, and is held against a
// regular expression or against a second parser of the same thing.

#include <array>
#include <chrono>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/ip.h"
#include "proxy/exchange/forwarded.h"
#include "proxy/exchange/grpc.h"
#include "proxy/io/duration.h"
#include "proxy/telemetry/trace_context.h"
#include "re2/re2.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

void CheckTraceParent(std::string_view value) {
  static constexpr LazyRE2 kForm = {"([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?",
                                    RE2::Latin1};
  std::string version;
  std::string trace;
  std::string parent;
  std::string more;
  const bool valid = RE2::FullMatch(value, *kForm, &version, &trace, &parent, &more) &&
                     version != "ff" && (version != "00" || more.empty()) &&
                     trace != std::string(32, '0') && parent != std::string(16, '0');

  http::Request request;
  request.head.headers.Add("traceparent", value);
  const auto context = telemetry::TraceContext::Join(request, {1, 1}, [] { return 7; });
  CHECK_EQ(context.parent_id != decltype(context.parent_id){}, valid);
  CHECK(!valid || context.trace_id_text == trace);
  // The next hop continues it.
  const auto next = telemetry::TraceContext::Join(request, {0, 1}, [] { return 8; });
  CHECK(next.trace_id == context.trace_id && next.parent_id == context.span_id &&
        next.sampled == context.sampled);
}

void CheckGrpcTimeout(std::string_view value) {
  static constexpr LazyRE2 kForm = {"([0-9]{1,8})([numSMH])"};
  http::Headers headers;
  headers.Add("grpc-timeout", value);
  const std::optional<std::chrono::nanoseconds> timeout = exchange::GrpcTimeout(headers);
  int64_t count = 0;
  char unit = 0;
  CHECK_EQ(timeout.has_value(), RE2::FullMatch(value, *kForm, &count, &unit));
  if (!timeout) return;
  constexpr std::array<int64_t, 6> kNanoseconds = {
      1, 1'000, 1'000'000, 1'000'000'000, 60'000'000'000, 3'600'000'000'000};
  const __int128_t exact = __int128_t{count} * kNanoseconds[std::string_view("numSMH").find(unit)];
  CHECK(timeout->count() == std::min<__int128_t>(exact, io::kForever.count()));
}

void CheckCookie(std::string_view value) {
  http::Headers headers;
  headers.Add("cookie", value);
  if (const std::optional<std::string_view> found = http::FindCookie(headers, "id")) {
    CHECK(absl::StrContains(value, *found) && !absl::StrContains(*found, ';'));
  }
  // Nothing that comes before a cookie hides it.
  const std::string longer = absl::StrCat(value, "; id=1");
  headers.Remove("cookie");
  headers.Add("cookie", longer);
  CHECK(http::FindCookie(headers, "id").has_value());
}

io::Address ClientOf(std::string_view peer, std::string_view forwarded_for) {
  io::Networks trusted;
  CHECK(trusted.Add("10.0.0.0/8") && trusted.Add("fd00::/8"));
  http::Request request;
  request.head.headers.Add("x-forwarded-for", forwarded_for);
  exchange::Peer from;
  from.address = *io::Address::ParseIp(peer);
  from.ip = peer;
  return exchange::SetForwardedHeaders(from, trusted, request);
}

// Whatever a client writes there, it cannot pass for another.
void CheckForwardedFor(std::string_view value) {
  const io::Address stranger = *io::Address::ParseIp("192.0.2.7");
  CHECK(ClientOf("192.0.2.7", value) == stranger);
  CHECK(ClientOf("10.0.0.1", absl::StrCat(value, ", 192.0.2.7, 10.0.0.2")) == stranger);
  const io::Address named = ClientOf("10.0.0.1", value);
  CHECK(io::Address::Parse(named.ToString()) == named) << named.ToString();
}

// The proxy's addresses reach filters as text.
void CheckAddress(std::string_view value) {
  const std::optional<io::Address> address = io::Address::ParseIp(value);
  const std::optional<Ip> ip = Ip::Parse(value);
  CHECK_EQ(address.has_value(), ip.has_value());
  if (address) CHECK(Ip::Parse(address->IpToString()) == ip && address->is_v4() != ip->v6);
  if (const auto range = IpRange::Parse(value)) CHECK(range->first <= range->last);
  if (io::Networks networks; networks.Add(value)) {
    CHECK(networks.Contains(*io::Address::ParseIp(value.substr(0, value.find('/')))));
  }
}

// An authority is written into redirects, where it must not end early or bring a user.
void CheckAuthority(std::string_view value) {
  const std::optional<std::string_view> host = http::HostOf(value);
  if (!host) return;
  CHECK(value.starts_with(*host) && http::HostOf(*host) == host);
  CHECK_EQ(value.find_first_of("/?#@\\ \t"), value.npos);
}

void FuzzHeaderValues(std::string_view input) {
  if (!http::IsFieldValue(input) || input != http::Trim(input)) return;
  CheckTraceParent(input);
  CheckGrpcTimeout(input);
  CheckCookie(input);
  CheckForwardedFor(input);
  CheckAddress(input);
  CheckAuthority(input);
}

const bool kHeaderValuesRegistered =
    Register({"header_values", FuzzHeaderValues, /*max_bytes=*/256});

}  // namespace
}  // namespace cuttle::fuzz
