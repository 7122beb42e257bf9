#include "proxy/explain/question.h"

#include <algorithm>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/url.h"
#include "proxy/http/syntax.h"
#include "proxy/io/address.h"

namespace cuttle::explain {
namespace {

struct SchemeInfo {
  std::string_view name;
  Question::Scheme scheme;
  // Zero: the URL must have one.
  uint16_t port;
};

constexpr SchemeInfo kSchemes[] = {
    {"http", Question::Scheme::kHttp, 80}, {"https", Question::Scheme::kHttps, 443},
    {"tls", Question::Scheme::kTls, 443},  {"tcp", Question::Scheme::kTcp, 0},
    {"udp", Question::Scheme::kUdp, 0},
};

bool HasLineBreak(std::string_view text) { return text.find_first_of("\r\n") != text.npos; }

// No message quotes the URL or a header: either may hold a password.
absl::Status Refuse(std::string_view why) { return absl::InvalidArgumentError(why); }

absl::Status ReadAuthority(const Url& url, uint16_t default_port, Question& question) {
  if (absl::StrContains(url.authority, '@')) {
    return Refuse("the URL has a user's name. Give an Authorization header instead");
  }
  if (HostOf(url.authority).value_or("").empty())
    return Refuse("the URL has no valid host and port");
  const std::optional<uint16_t> port = url.ValidPort(default_port);
  if (!port || url.authority.ends_with(':')) return Refuse("the URL needs a port from 1 to 65535");
  question.port = *port;
  if (const std::optional<Ip> ip = Ip::Parse(url.host)) {
    question.address = ip->ToString();
  } else {
    question.name = absl::AsciiStrToLower(absl::StripSuffix(url.host, "."));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Question> Question::Parse(std::string_view url, std::string_view method,
                                         std::span<const std::string> headers,
                                         std::string_view client_address) {
  if (HasLineBreak(url)) return Refuse("the URL has a line break");
  const Url parts = Url::Split(url);
  const SchemeInfo* const info = std::ranges::find_if(kSchemes, [&](const SchemeInfo& one) {
    return absl::EqualsIgnoreCase(parts.scheme.empty() ? "http" : parts.scheme, one.name);
  });
  if (info == std::end(kSchemes))
    return Refuse("the URL's scheme must be http, https, tls, tcp or udp");

  Question question{.scheme = info->scheme};
  ABSL_RETURN_IF_ERROR(ReadAuthority(parts, info->port, question));
  if (!client_address.empty()) {
    const std::optional<io::Address> client = io::Address::ParseIp(client_address);
    if (!client) return Refuse("the client's address is not an IP address");
    question.client_address = client->IpToString();
  }
  if (method.empty()) method = "GET";
  if (!http::IsToken(method)) return Refuse("the method must be one word, such as POST");

  absl::StrAppend(&question.head, method, " ", parts.target.starts_with('/') ? "" : "/",
                  parts.target, " HTTP/1.1\r\n");
  bool has_host = false;
  for (const std::string& header : headers) {
    if (HasLineBreak(header) || !absl::StrContains(header, ':')) {
      return Refuse("a header must be one line, as in 'Name: value'");
    }
    has_host |= absl::StartsWithIgnoreCase(header, "host:");
    absl::StrAppend(&question.head, header, "\r\n");
  }
  if (!has_host) absl::StrAppend(&question.head, "Host: ", parts.authority, "\r\n");
  question.head += "\r\n";
  return question;
}

}  // namespace cuttle::explain
