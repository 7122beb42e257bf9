#include "proxy/explain/question.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proxy/http/syntax.h"
#include "proxy/io/address.h"

namespace cuttle::explain {
namespace {

struct SchemeInfo {
  std::string_view prefix;
  Question::Scheme scheme;
  // Zero: the URL must have one.
  uint32_t port;
};

constexpr SchemeInfo kSchemes[] = {
    {"http://", Question::Scheme::kHttp, 80}, {"https://", Question::Scheme::kHttps, 443},
    {"tls://", Question::Scheme::kTls, 443},  {"tcp://", Question::Scheme::kTcp, 0},
    {"udp://", Question::Scheme::kUdp, 0},
};

bool HasLineBreak(std::string_view text) { return text.find_first_of("\r\n") != text.npos; }

// No message quotes the URL or a header: either may hold a password.
absl::Status Refuse(std::string_view why) { return absl::InvalidArgumentError(why); }

absl::Status ReadAuthority(std::string_view authority, uint32_t port, Question& question) {
  if (absl::StrContains(authority, '@')) {
    return Refuse("the URL has a user's name. Give an Authorization header instead");
  }
  const std::optional<std::string_view> host = http::HostOf(authority);
  if (!host || host->empty()) return Refuse("the URL has no valid host and port");
  if (std::string_view rest = authority.substr(host->size());
      absl::ConsumePrefix(&rest, ":") && !absl::SimpleAtoi(rest, &port)) {
    port = 0;
  }
  if (port == 0 || port > UINT16_MAX) return Refuse("the URL needs a port from 1 to 65535");
  question.port = port;
  if (const auto ip = io::Address::ParseIp(absl::StripSuffix(absl::StripPrefix(*host, "["), "]"))) {
    question.address = ip->IpToString();
  } else {
    question.name = absl::AsciiStrToLower(absl::StripSuffix(*host, "."));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Question> Question::Parse(std::string_view url, std::string_view method,
                                         std::span<const std::string> headers,
                                         std::string_view client_address) {
  if (HasLineBreak(url)) return Refuse("the URL has a line break");
  const SchemeInfo* info = std::ranges::find_if(kSchemes, [url](const SchemeInfo& one) {
    return absl::StartsWithIgnoreCase(url, one.prefix);
  });
  if (info != std::end(kSchemes)) {
    url.remove_prefix(info->prefix.size());
  } else if (url.substr(url.substr(0, url.find_first_of(":/")).size()).starts_with("://")) {
    return Refuse("the URL's scheme must be http, https, tls, tcp or udp");
  } else {
    info = kSchemes;
  }
  url = url.substr(0, url.find('#'));
  const std::string_view authority = url.substr(0, url.find_first_of("/?"));
  const std::string_view target = url.substr(authority.size());

  Question question{.scheme = info->scheme};
  if (absl::Status status = ReadAuthority(authority, info->port, question); !status.ok()) {
    return status;
  }
  if (!client_address.empty()) {
    const std::optional<io::Address> client = io::Address::ParseIp(client_address);
    if (!client) return Refuse("the client's address is not an IP address");
    question.client_address = client->IpToString();
  }
  if (method.empty()) method = "GET";
  if (!http::IsToken(method)) return Refuse("the method must be one word, such as POST");

  absl::StrAppend(&question.head, method, " ", target.starts_with('/') ? "" : "/", target,
                  " HTTP/1.1\r\n");
  bool has_host = false;
  for (const std::string& header : headers) {
    if (HasLineBreak(header) || !absl::StrContains(header, ':')) {
      return Refuse("a header must be one line, as in 'Name: value'");
    }
    has_host |= absl::StartsWithIgnoreCase(header, "host:");
    absl::StrAppend(&question.head, header, "\r\n");
  }
  if (!has_host) absl::StrAppend(&question.head, "Host: ", authority, "\r\n");
  question.head += "\r\n";
  return question;
}

}  // namespace cuttle::explain
