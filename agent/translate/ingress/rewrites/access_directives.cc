// The directives that the guards act on.

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "agent/translate/ingress/rewrites/block_reader.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

bool IsAddressRange(const std::string& text) {
  static const LazyRE2 kRange = {R"(([[:xdigit:].:]+)(?:/(\d{1,3}))?)"};
  std::string address;
  std::optional<int> bits;
  in6_addr parsed{};
  const bool v6 = absl::StrContains(text, ':');
  return RE2::FullMatch(text, *kRange, &address, &bits) && bits.value_or(0) <= (v6 ? 128 : 32) &&
         inet_pton(v6 ? AF_INET6 : AF_INET, address.c_str(), &parsed) == 1;
}

}  // namespace

absl::Status BlockReader::AllowOrDeny(const Directive& directive) {
  const std::string& range = directive.args[0];
  if (range != "all" && !IsAddressRange(range)) {
    return absl::InvalidArgumentError("its argument is not an address, a CIDR block or all");
  }
  block_.address_rules.push_back({directive.name == "allow", range});
  return absl::OkStatus();
}

absl::Status BlockReader::LimitExcept(const Directive& directive) {
  constexpr std::string_view kMethods[] = {"GET",       "HEAD", "POST",   "PUT",     "DELETE",
                                           "MKCOL",     "COPY", "MOVE",   "OPTIONS", "PROPFIND",
                                           "PROPPATCH", "LOCK", "UNLOCK", "PATCH"};
  if (block_.method_limit) return absl::InvalidArgumentError("a location can have only one");
  MethodLimit limit;
  for (const std::string& arg : directive.args) {
    const std::string method = absl::AsciiStrToUpper(arg);
    if (std::ranges::count(kMethods, method) == 0) {
      return absl::InvalidArgumentError("one of its methods is unknown");
    }
    if (method == "GET") limit.except.emplace_back("HEAD");
    limit.except.push_back(method);
  }
  SortDistinct(limit.except);
  limit.rules = ReadInner(directive, kLimitExcept).address_rules;
  // Without rules of its own it has the location's.
  if (!limit.rules.empty()) block_.method_limit = std::move(limit);
  return absl::OkStatus();
}

absl::Status BlockReader::AuthRequestSet(const Directive& directive) {
  static const LazyRE2 kOfTheAnswer = {R"((?i)(\$\{?)upstream_(http_|status\b))"};
  if (directive.args[0] == "$auth_cookie" && directive.args[1] == "$upstream_http_set_cookie") {
    return Ignore(directive, "the auth service's cookies reach the client anyway");
  }
  const absl::StatusOr<std::string> name = KnownVariables::SettableName(directive.args[0]);
  if (!name.ok()) return name.status();
  std::string value = directive.args[1];
  RE2::GlobalReplace(&value, *kOfTheAnswer, R"(\1auth_\2)");
  absl::Status status = variables_.Check(value);
  if (status.ok()) block_.auth_variables.push_back({*name, std::move(value)});
  return status;
}

}  // namespace cuttle::translate::ingress
