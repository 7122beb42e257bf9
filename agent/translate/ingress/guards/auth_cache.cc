#include "agent/translate/ingress/guards/auth_cache.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/guards/auth_url.h"
#include "filters/variables/text.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

using model::Node;
using Lifetime = std::chrono::milliseconds;

constexpr Lifetime kLongestLifetime = std::chrono::hours(24);

// nginx's "30s" or "1h30m".
std::optional<Lifetime> ParseLifetime(std::string_view text) {
  static const LazyRE2 kTerm = {R"((\d{1,8})(ms|[smhdwMy]))"};
  static const auto* const kUnits = new std::map<std::string, int64_t>{
      {"ms", 1},         {"s", 1000},        {"m", 60'000},        {"h", 3'600'000},
      {"d", 86'400'000}, {"w", 604'800'000}, {"M", 2'592'000'000}, {"y", 31'536'000'000}};
  Lifetime total{};
  int64_t count = 0;
  for (std::string unit; RE2::Consume(&text, *kTerm, &count, &unit);) {
    total = std::min(total + Lifetime(count * kUnits->at(unit)), kLongestLifetime);
  }
  return text.empty() ? std::optional(total) : std::nullopt;
}

// Adds the items for one `proxy_cache_valid`, such as "200 202 10m".
bool AddLifetime(std::string_view entry, std::vector<Node>& items) {
  // Zero is any status.
  std::vector<int> statuses;
  std::optional<Lifetime> lifetime;
  for (const std::string_view word : absl::StrSplit(entry, ' ', absl::SkipEmpty())) {
    if (int status = 0; word == "any" || absl::SimpleAtoi(word, &status)) {
      if (lifetime || (word != "any" && (status < 200 || status > 599))) return false;
      statuses.push_back(status);
    } else if (const std::optional<Lifetime> term = ParseLifetime(word)) {
      lifetime = std::min(lifetime.value_or(Lifetime()) + *term, kLongestLifetime);
    } else {
      return false;
    }
  }
  if (!lifetime) return false;
  if (statuses.empty()) statuses = {200};
  for (const int status : statuses) {
    Node& item = items.emplace_back(model::Map({{"ttl", model::Time(*lifetime)}}));
    if (status != 0) model::Set(item, "status", model::Integer(status));
  }
  return true;
}

// A variable that may have no value here would give all clients one key, and so one answer.
bool TellsClientsApart(std::string_view key) {
  const absl::StatusOr<filters::variables::Text> text = filters::variables::Text::Parse(key);
  return text.ok() && std::ranges::none_of(text->parts(), [](const auto& part) {
           using Kind = filters::variables::Text::Part::Kind;
           return part.kind == Kind::kGroup ||
                  (part.kind == Kind::kAttribute && part.name != "ssl_client_s_dn" &&
                   part.name != "ssl_client_serial" && part.name != "ssl_client_fingerprint");
         });
}

}  // namespace

void AddAuthCache(const Location& location, const OptionReader& options, std::string_view prefix,
                  Node& config) {
  const std::string key_option = absl::StrCat(prefix, "auth-cache-key");
  const std::string duration_option = absl::StrCat(prefix, "auth-cache-duration");
  if (!options.Has(key_option)) return;
  // nginx takes $remote_user from that header, whether or not anything has checked it.
  const std::string key =
      absl::StrReplaceAll(WithLocationVariables(options.Text(key_option), location),
                          {{"${remote_user}", "${http_authorization}"}});
  if (!TellsClientsApart(key)) {
    return options.Ignored(key_option, "it has a variable that is not built in",
                           "Make it of headers and cookies, such as $http_authorization.");
  }
  std::vector<std::string_view> entries = options.List(duration_option);
  if (entries.empty()) entries = {"200 202 401 5m"};
  std::vector<Node> items;
  if (!std::ranges::all_of(entries, [&](auto entry) { return AddLifetime(entry, items); })) {
    return options.BadValue(duration_option, "a list such as 200 202 10m, 401 5m");
  }
  model::Set(config, "cache", model::Map({{"ttl", model::Time(kLongestLifetime)}}));
  model::Set(config, "cacheKey", model::String(key));
  model::Set(config, "cacheStatuses", model::List(std::move(items)));
}

}  // namespace cuttle::translate::ingress
