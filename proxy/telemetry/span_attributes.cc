#include "proxy/telemetry/span_attributes.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proxy/http/syntax.h"
#include "proxy/telemetry/validate.h"

namespace cuttle::telemetry {
namespace {

using Value = std::optional<SpanValue>;

constexpr std::string_view kRequestHeader = "http.request.header.";

Value Text(std::string_view text) { return text.empty() ? Value() : SpanText(text); }
Value Number(int64_t number) { return number == 0 ? Value() : number; }

struct Source {
  const Record& record;
  const SpanRequest& request;
};

// The record's host has no port. The head has the client's, unless a rewrite has replaced it.
std::string_view ClientAuthority(Source s) {
  const std::string_view authority = s.request.head.authority;
  return absl::StartsWithIgnoreCase(authority, absl::StrCat(s.record.host, ":")) ? authority
                                                                                 : s.record.host;
}

struct KnownAttribute {
  std::string_view key;
  Value (*read)(Source);
};

constexpr KnownAttribute kKnownAttributes[] = {
    {"http.request.method", [](Source s) { return Text(SpanMethod(s.record)); }},
    {"http.request.method_original", [](Source s) { return Text(s.record.method); }},
    {"http.response.status_code", [](Source s) { return Number(s.record.status); }},
    {"http.route", [](Source s) { return Text(s.record.route); }},
    {"user_agent.original", [](Source s) { return Text(s.record.user_agent); }},
    {"error.type",
     [](Source s) {
       if (s.record.status < 500) return Value();
       return Text(s.record.cause.empty() ? absl::StrCat(s.record.status) : s.record.cause);
     }},
    {"url.scheme", [](Source s) { return Text(s.record.scheme); }},
    {"url.path", [](Source s) { return Text(s.record.path); }},
    {"url.query", [](Source s) { return Text(absl::StripPrefix(s.request.head.query, "?")); }},
    {"url.full",
     [](Source s) {
       return Text(absl::StrCat(s.record.scheme, "://", ClientAuthority(s), s.record.path,
                                s.request.head.query));
     }},
    // No client sends one.
    {"url.fragment", [](Source) { return Value(); }},
    {"client.address", [](Source s) { return Text(s.record.client); }},
    // A proxy in between does not say which it was.
    {"client.port",
     [](Source s) {
       return Number(s.record.client == s.request.peer.IpToString() ? s.request.peer.port() : 0);
     }},
    {"server.address", [](Source s) { return Text(s.record.host); }},
    {"server.port", [](Source s) { return Number(s.request.listener_port); }},
    {"network.peer.address", [](Source s) { return Text(s.request.peer.IpToString()); }},
    {"network.peer.port", [](Source s) { return Number(s.request.peer.port()); }},
    {"network.protocol.name", [](Source) { return Text("http"); }},
    {"network.protocol.version",
     [](Source s) {
       const std::string_view version = absl::StripPrefix(s.record.protocol, "HTTP/");
       return Text(version.starts_with('1') ? version : version.substr(0, 1));
     }},
    {"network.transport",
     [](Source s) {
       return Text(s.request.head.version == http::Version::kHttp3 ? "quic" : "tcp");
     }},
    {"network.type", [](Source s) { return Text(s.request.peer.is_v4() ? "ipv4" : "ipv6"); }},
};

const KnownAttribute* FindAttribute(std::string_view key) {
  const auto* const found = std::ranges::find(kKnownAttributes, key, &KnownAttribute::key);
  return found == std::end(kKnownAttributes) ? nullptr : found;
}

}  // namespace

bool IsSpanAttribute(std::string_view key) {
  return absl::ConsumePrefix(&key, kRequestHeader) ? http::IsToken(key)
                                                   : FindAttribute(key) != nullptr;
}

Value AttributeOf(std::string_view key, const Record& record, const SpanRequest& request) {
  if (absl::ConsumePrefix(&key, kRequestHeader)) return HeaderAttribute(key, request);
  const KnownAttribute* const known = FindAttribute(key);
  return known == nullptr ? Value() : known->read({record, request});
}

Value HeaderAttribute(std::string_view name, const SpanRequest& request) {
  if (absl::EqualsIgnoreCase(name, "host")) return Text(request.head.authority);
  http::Arena arena;
  return Text(request.head.headers.Joined(name, arena).value_or(""));
}

}  // namespace cuttle::telemetry
