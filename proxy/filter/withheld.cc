#include "proxy/filter/withheld.h"

#include <algorithm>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proxy/filter/text.h"
#include "proxy/http/target.h"

namespace cuttle::filter {
namespace {

void Append(std::string& list, std::string_view separator, std::string_view item) {
  if (!item.empty()) absl::StrAppend(&list, list.empty() ? "" : separator, item);
}

// Replaces the cookies that fit `pattern` with `replacement`, and returns the old ones.
std::string ReplaceCookies(std::string_view pattern, std::string_view replacement,
                           http::Request& request) {
  const bool is_prefix = absl::ConsumeSuffix(&pattern, "*");
  http::Headers& headers = request.head.headers;
  std::string taken;
  std::string kept;
  for (const http::Header& header : headers) {
    if (header.field != http::Field::kCookie) continue;
    for (std::string_view rest = header.value; !rest.empty();) {
      const std::string_view cookie = http::NextItem(rest, ';');
      const std::string_view name = http::Trim(cookie.substr(0, cookie.find('=')));
      const bool fits = is_prefix ? name.starts_with(pattern) : name == pattern;
      Append(fits ? taken : kept, "; ", cookie);
    }
  }
  if (taken == replacement) return taken;
  Append(kept, "; ", replacement);
  headers.Remove(http::Field::kCookie);
  if (!kept.empty()) {
    headers.Add("Cookie", request.arena.Copy(kept), http::Field::kCookie, /*sensitive=*/true);
  }
  return taken;
}

// The same for the query's parameters, however they spell `name`.
std::string ReplaceParameters(std::string_view name, std::string_view replacement,
                              std::string_view& query, http::Arena& arena) {
  http::Arena scratch;
  std::string taken;
  std::string kept;
  for (const std::string_view item :
       absl::StrSplit(absl::StripPrefix(query, "?"), '&', absl::SkipEmpty())) {
    const bool fits = http::FindParameter(scratch.Join({"?", item}), name, scratch).has_value();
    Append(fits ? taken : kept, "&", item);
  }
  if (taken == replacement) return taken;
  Append(kept, "&", replacement);
  query = kept.empty() ? "" : arena.Join({"?", kept});
  return taken;
}

}  // namespace

bool Withheld::Take(int32_t kind, std::string_view name, http::Request& request) {
  if (!request.before_withholding) {
    request.before_withholding = std::make_unique<const http::RequestHead>(request.head);
  }
  const auto keep = [&](const std::string& taken, auto& list) {
    if (!taken.empty()) list.push_back({request.arena.Copy(name), request.arena.Copy(taken)});
  };
  switch (kind) {
    case CUTTLE_WITHHOLD_HEADER:
      if (!IsWritable(name)) return false;
      for (const http::Header& header : request.head.headers) {
        if (http::EqualsIgnoringCase(header.name, name)) headers_.push_back(header);
      }
      request.head.headers.RemoveLookalikes(name);
      return true;
    case CUTTLE_WITHHOLD_COOKIE:
      keep(ReplaceCookies(name, "", request), cookies_);
      return true;
    case CUTTLE_WITHHOLD_QUERY_PARAMETER:
      keep(ReplaceParameters(name, "", request.head.query, request.arena), parameters_);
      return true;
    default:
      return false;
  }
}

void Withheld::Restore(http::Request& request) {
  http::Headers& headers = request.head.headers;
  const auto set_again = std::ranges::remove_if(
      headers_, [&](const http::Header& header) { return headers.Get(header.name).has_value(); });
  headers_.erase(set_again.begin(), set_again.end());
  for (const auto& [name, value, field, sensitive] : headers_) {
    headers.Add(name, value, field, sensitive);
  }
  // The last first: a wider prefix that was withheld later must not displace a cookie again.
  std::ranges::reverse(cookies_);
  for (const auto& [name, text] : cookies_) ReplaceCookies(name, text, request);
  for (const auto& [name, text] : parameters_) {
    ReplaceParameters(name, text, request.head.query, request.arena);
  }
  headers_.clear();
  cookies_.clear();
  parameters_.clear();
}

std::string_view Withheld::WithoutParameters(std::string_view query, http::Arena& arena) const {
  for (const Items& parameter : parameters_) RemoveParameter(parameter.name, query, arena);
  return query;
}

void RemoveParameter(std::string_view name, std::string_view& query, http::Arena& arena) {
  ReplaceParameters(name, "", query, arena);
}

}  // namespace cuttle::filter
