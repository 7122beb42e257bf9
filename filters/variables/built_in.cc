// The values of the built-in variables.

#include <arpa/inet.h>

#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "common/url.h"
#include "filters/common/client_scheme.h"
#include "filters/common/request_id.h"
#include "filters/variables/scope.h"

namespace cuttle::filters::variables {
namespace {

// The value of the first "name=value" in the list, as it was sent. Names are compared without case.
std::string_view FindItem(std::string_view list, char separator, std::string_view name) {
  for (std::string_view item : absl::StrSplit(list, separator)) {
    item = absl::StripLeadingAsciiWhitespace(item);
    if (item.find('=') == name.size() && absl::StartsWithIgnoreCase(item, name)) {
      return item.substr(name.size() + 1);
    }
  }
  return "";
}

// The name of a variable has '_' for both '-' and '_'.
std::string_view FindHeader(sdk::Fields fields, const Text::Part& part) {
  if (const std::optional<std::string_view> value = fields.Get(part.key)) return *value;
  if (!absl::StrContains(part.key, '-')) return "";
  return fields.Get(absl::StrReplaceAll(part.key, {{"-", "_"}})).value_or("");
}

// The proxy has replaced X-Forwarded-Host unless it came from a trusted proxy.
std::string_view ForwardedAuthority(sdk::Exchange x) {
  const std::string_view hosts = x.request().Get("x-forwarded-host").value_or("");
  return hosts.empty() ? x.Get(CUTTLE_AUTHORITY) : hosts.substr(0, hosts.find(','));
}

std::string AddressBytes(const std::string& ip) {
  std::array<char, sizeof(in6_addr)> bytes = {};
  const bool v6 = absl::StrContains(ip, ':');
  inet_pton(v6 ? AF_INET6 : AF_INET, ip.c_str(), bytes.data());
  return {bytes.data(), v6 ? sizeof(in6_addr) : sizeof(in_addr)};
}

std::string_view NewId(sdk::Exchange x) {
  constexpr std::string_view kAttribute = "var.request_id";
  if (!x.Attribute(kAttribute)) x.SetAttribute(kAttribute, RandomId(IdFormat::kHex).text());
  return x.Attribute(kAttribute).value_or("");
}

std::string_view ClientOrNewId(sdk::Exchange x) {
  if (const std::optional<std::string_view> id = x.Attribute(kRequestIdAttribute)) return *id;
  const std::string_view given = x.request().Get("x-request-id").value_or("");
  return given.empty() ? NewId(x) : given;
}

bool BackendAnswered(sdk::Exchange x) { return x.status() != 0 && x.Get(CUTTLE_CAUSE).empty(); }

std::string Now(std::string_view format) {
  return absl::FormatTime(format, absl::Now(), absl::UTCTimeZone());
}

}  // namespace

std::string_view Scope::ReadBuiltIn(const Text::Part& part, std::string& buffer) {
  const auto find = [&](std::string_view list, char separator) {
    CountBytes(list.size());
    return FindItem(list, separator, part.key);
  };
  switch (part.built_in) {
    case BuiltIn::kUri:
      return buffer = uri().path;
    case BuiltIn::kArgs:
      return buffer = args();
    case BuiltIn::kIsArgs:
      return args().empty() ? "" : "?";
    case BuiltIn::kRequestUri:
      return x_.Get(CUTTLE_ORIGINAL_TARGET);
    case BuiltIn::kEscapedRequestUri:
      return buffer = PercentEncode(x_.Get(CUTTLE_ORIGINAL_TARGET));
    case BuiltIn::kRequestLine:
      return buffer = absl::StrCat(x_.Get(CUTTLE_METHOD), " ", x_.Get(CUTTLE_ORIGINAL_TARGET), " ",
                                   x_.Get(CUTTLE_PROTOCOL));
    case BuiltIn::kMethod:
      return x_.Get(CUTTLE_METHOD);
    case BuiltIn::kProtocol:
      return x_.Get(CUTTLE_PROTOCOL);
    case BuiltIn::kScheme:
      return x_.Get(CUTTLE_SCHEME);
    case BuiltIn::kHttps:
      return x_.Get(CUTTLE_SCHEME) == "https" ? "on" : "";
    case BuiltIn::kHost:
      return x_.Get(CUTTLE_HOST);
    case BuiltIn::kAuthority:
      return x_.Get(CUTTLE_AUTHORITY);
    case BuiltIn::kServerName:
      return x_.Get(CUTTLE_SERVER_NAME);
    case BuiltIn::kServerAddress:
      return x_.Get(CUTTLE_LOCAL_ADDRESS);
    case BuiltIn::kServerPort:
      return x_.Get(CUTTLE_LOCAL_PORT);
    case BuiltIn::kForwardedScheme:
      return ClientScheme(x_);
    case BuiltIn::kForwardedAuthority:
      return ForwardedAuthority(x_);
    case BuiltIn::kForwardedHost:
      return HostOf(ForwardedAuthority(x_)).value_or(x_.Get(CUTTLE_HOST));
    case BuiltIn::kClientAddress:
      return x_.Get(CUTTLE_CLIENT_ADDRESS);
    case BuiltIn::kBinaryClientAddress:
      return buffer = AddressBytes(std::string(x_.Get(CUTTLE_CLIENT_ADDRESS)));
    case BuiltIn::kClientOrNewId:
      return ClientOrNewId(x_);
    case BuiltIn::kNewId:
      return NewId(x_);
    case BuiltIn::kContentLength:
      if (x_.at_response() || x_.content_length() < 0) return "";
      return buffer = absl::StrCat(x_.content_length());
    case BuiltIn::kUpgrade:
      return x_.Get(CUTTLE_UPGRADE);
    case BuiltIn::kConnectionUpgrade:
      return x_.Get(CUTTLE_UPGRADE).empty() ? "" : "upgrade";
    case BuiltIn::kStatus:
      return buffer = absl::StrFormat("%03d", x_.status());
    case BuiltIn::kBackendStatus:
      return buffer = BackendAnswered(x_) ? absl::StrCat(x_.status()) : "";
    case BuiltIn::kBackendAddress:
      return x_.Get(CUTTLE_ENDPOINT);
    case BuiltIn::kUnixTime: {
      const int64_t now = absl::ToUnixMillis(absl::Now());
      return buffer = absl::StrFormat("%d.%03d", now / 1000, now % 1000);
    }
    case BuiltIn::kIsoTime:
      return buffer = Now("%Y-%m-%dT%H:%M:%S+00:00");
    case BuiltIn::kLogTime:
      return buffer = Now("%d/%b/%Y:%H:%M:%S +0000");
    case BuiltIn::kDollar:
      return "$";
    case BuiltIn::kParameter:
      return buffer = find(args(), '&');
    case BuiltIn::kCookie:
      return find(x_.request().Get("cookie").value_or(""), ';');
    case BuiltIn::kRequestHeader:
      return FindHeader(x_.request(), part);
    case BuiltIn::kResponseHeader:
      return FindHeader(x_.response(), part);
    case BuiltIn::kBackendHeader:
      return BackendAnswered(x_) ? FindHeader(x_.response(), part) : "";
  }
  return "";
}

}  // namespace cuttle::filters::variables
