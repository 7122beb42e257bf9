#include "filters/forward_auth/http_check.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "filters/auth/service.h"
#include "filters/common/client_scheme.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::forward_auth {
namespace {

// In place of any that the client has sent.
void Set(auth::HeaderList& headers, std::string_view name, std::string_view value) {
  std::erase_if(headers, [&](const auto& header) { return header.first == name; });
  headers.emplace_back(name, value);
}

auth::HeaderList ForwardedHeaders(sdk::Exchange x) {
  return {{"x-forwarded-for", std::string(x.Get(CUTTLE_CLIENT_ADDRESS))},
          {"x-forwarded-host", std::string(x.Get(CUTTLE_AUTHORITY))},
          {"x-forwarded-proto", std::string(ClientScheme(x))}};
}

std::chrono::seconds MaxAgeOf(const sdk::CallResult& result) {
  auto max_age = std::chrono::seconds::max();
  for (const sdk::Header& header : result.headers) {
    if (!absl::EqualsIgnoreCase(header.name, "cache-control")) continue;
    for (const std::string& item : SplitList(absl::AsciiStrToLower(header.value), ',')) {
      if (item == "no-store" || item.starts_with("no-cache") || item.starts_with("private"))
        return {};
      std::string_view number = item;
      if (int64_t seconds = 0;
          absl::ConsumePrefix(&number, "max-age=") && absl::SimpleAtoi(number, &seconds)) {
        max_age = std::min(max_age, std::chrono::seconds(seconds));
      }
    }
  }
  return max_age;
}

}  // namespace

std::string TargetOf(sdk::Exchange x, std::string_view path) {
  const std::string_view query = x.Get(CUTTLE_QUERY);
  return absl::StrCat(path, query.empty() ? "" : "?", query);
}

std::string UrlOf(sdk::Exchange x, std::string_view path) {
  return absl::StrCat(ClientScheme(x), "://", x.Get(CUTTLE_AUTHORITY), TargetOf(x, path));
}

auth::HeaderList ChosenHeaders(sdk::Exchange x, const std::vector<std::string>& names) {
  const bool all = names.empty() || absl::c_linear_search(names, "*");
  const auto chosen = [&](const std::string& name) {
    return all || absl::c_linear_search(names, name);
  };
  auth::HeaderList headers;
  for (const sdk::Header& header : x.request().All()) {
    std::string name = absl::AsciiStrToLower(header.name);
    if (chosen(name)) headers.emplace_back(std::move(name), header.value);
  }
  for (const auto& [name, value] : ForwardedHeaders(x)) {
    if (chosen(name)) Set(headers, name, value);
  }
  if (const auto rewritten = auth::RewrittenPathsOf(x); !rewritten.empty()) {
    Set(headers, "x-forwarded-rewritten-path", rewritten.front());
  }
  return headers;
}

Question Subrequest(sdk::Exchange x, auth::Reading reading, std::string_view url,
                    auth::HeaderList headers) {
  for (const auto& [name, value] : ForwardedHeaders(x)) Set(headers, name, value);
  // No body follows.
  std::erase_if(headers, [](const auto& header) { return header.first == "expect"; });
  const std::string target = TargetOf(x, reading.path);
  Set(headers, "x-forwarded-method", reading.method);
  Set(headers, "x-forwarded-uri", target);
  Set(headers, "x-original-method", reading.method);
  Set(headers, "x-original-uri", target);
  Set(headers, "x-original-url", UrlOf(x, reading.path));
  return {.url = std::string(url), .headers = std::move(headers)};
}

Question CopyOfRequest(sdk::Exchange x, auth::Reading reading, std::string_view path_prefix,
                       auth::HeaderList headers, std::string_view body) {
  // Gateway API wants it even on a GET.
  Set(headers, "content-length", absl::StrCat(body.size()));
  return {.method = std::string(reading.method),
          .url = absl::StrCat("http://", x.Get(CUTTLE_AUTHORITY), path_prefix,
                              TargetOf(x, reading.path)),
          .headers = std::move(headers),
          .body = std::string(body),
          .flags = CUTTLE_CALL_TO_BACKEND};
}

absl::StatusOr<Decision> ReadHttpAnswer(const sdk::CallResult& result, bool only_200_allows) {
  if (result.status < 200 || result.status >= 500) return auth::CallFault(result);
  Decision decision{.answer_status = result.status, .max_age = MaxAgeOf(result)};
  decision.allowed = only_200_allows ? result.status == 200 : result.status < 300;
  // A client would take any 2xx for the backend's success.
  if (result.status >= 300) decision.status = result.status;
  if (!decision.allowed) decision.body = result.body;

  absl::flat_hash_set<std::string> seen;
  for (const sdk::Header& header : result.headers) {
    HeaderEdit edit{absl::AsciiStrToLower(header.name), std::string(header.value)};
    if (!IsEditableHeader(edit.name)) continue;
    if (edit.name == "set-cookie") {
      edit.action = HeaderEdit::Action::kAdd;
      decision.response_headers.push_back(std::move(edit));
    } else {
      if (!seen.insert(edit.name).second) edit.action = HeaderEdit::Action::kAdd;
      decision.headers.push_back(std::move(edit));
    }
  }
  return decision;
}

auth::HeaderList VariablesOf(const sdk::CallResult& result) {
  absl::btree_map<std::string, std::string> values;
  values["var.auth_status"] = absl::StrCat(result.status);
  for (const sdk::Header& header : result.headers) {
    std::string name = absl::StrCat("var.auth_http_", absl::AsciiStrToLower(header.name));
    std::ranges::replace(name, '-', '_');
    std::string& value = values[name];
    absl::StrAppend(&value, value.empty() ? "" : ", ", header.value);
  }
  return {values.begin(), values.end()};
}

}  // namespace cuttle::filters::forward_auth
