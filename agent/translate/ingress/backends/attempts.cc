#include "agent/translate/ingress/backends/attempts.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/compose.h"
#include "agent/policy/settings.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kNextUpstream = "proxy-next-upstream";
constexpr std::string_view kTries = "proxy-next-upstream-tries";
constexpr std::string_view kTriesTimeout = "proxy-next-upstream-timeout";
constexpr int64_t kDefaultTimeoutSeconds = 60;
// As for a TrafficPolicy. It also stands for nginx's "no limit".
constexpr int64_t kMaxRetries = 100;

model::Node Seconds(int64_t count) { return model::Time(std::chrono::seconds(count)); }

int64_t InheritedNumber(const Location& location, std::string_view name, int64_t fallback) {
  if (const std::optional<int64_t> own = location.annotations.Number(name)) return *own;
  return location.server.config.Number(name).value_or(fallback);
}

std::vector<std::string_view> RetryConditions(const Location& location) {
  static const LazyRE2 kConditions = {
      R"(((error|timeout|invalid_header|http_(50[0234]|40[34]|429)|non_idempotent|off)( +|$))+)"};
  for (const OptionReader* options : {&location.annotations, &location.server.config}) {
    if (!options->Has(kNextUpstream)) continue;
    const std::string_view text = options->Text(kNextUpstream);
    if (RE2::FullMatch(text, *kConditions)) return absl::StrSplit(text, ' ', absl::SkipEmpty());
    options->BadValue(kNextUpstream,
                      "a list of nginx's conditions, such as: error timeout http_503");
  }
  return {"error", "timeout"};
}

model::Node ReadRetry(const Location& location) {
  std::vector<std::string_view> conditions = RetryConditions(location);
  const auto has = [&](std::string_view word) { return std::ranges::count(conditions, word) > 0; };
  const int64_t tries = InheritedNumber(location, kTries, 3);
  if (has("off") || tries == 1) conditions.clear();
  SortDistinct(conditions);

  const int64_t retries = tries == 0 ? kMaxRetries : std::min(tries - 1, kMaxRetries);
  // nginx does not wait.
  model::Node retry = model::Map({{"attempts", model::Integer(conditions.empty() ? 0 : retries)},
                                  {"backoff", model::String("1ms")}});
  std::vector<model::Node> codes;
  for (std::string_view word : conditions) {
    if (int code = 0; absl::ConsumePrefix(&word, "http_") && absl::SimpleAtoi(word, &code)) {
      codes.push_back(model::Integer(code));
    }
  }
  if (!codes.empty()) model::Set(retry, "codes", model::List(std::move(codes)));
  if (!has("error") && !has("invalid_header")) model::Set(retry, "skipErrors", model::Bool(true));
  if (!has("timeout")) model::Set(retry, "skipTimeouts", model::Bool(true));
  if (has("non_idempotent") || location.server.config.Flag("retry-non-idempotent")) {
    model::Set(retry, "anyMethod", model::Bool(true));
  }
  if (const int64_t within = InheritedNumber(location, kTriesTimeout, 0); within > 0) {
    model::Set(retry, "within", Seconds(within));
  }
  return retry;
}

void AddTimeouts(Location& location, policy::Layer& inherited) {
  model::Node own = model::Map({});
  model::Node rest = model::Map({});
  const auto add = [&](std::string_view option, std::initializer_list<std::string_view> fields) {
    const std::optional<int64_t> given = location.annotations.Number(option, 1);
    const int64_t seconds =
        given ? *given : location.server.config.Number(option, 1).value_or(kDefaultTimeoutSeconds);
    for (const std::string_view field : fields)
      model::Set(given ? own : rest, field, Seconds(seconds));
  };
  // Silence before the response's head may lead to another attempt. Later it ends the request.
  add("proxy-read-timeout", {"responseHead", "idle"});
  add("proxy-send-timeout", {"send"});
  if (!rest.children.empty()) policy::AddByField("timeouts", rest, inherited);
  if (!own.children.empty()) {
    location.Set("timeouts", std::move(own), location.annotations, "proxy-read-timeout");
  }
}

}  // namespace

void AddTimeoutsAndRetries(Location& location) {
  const OptionReader& annotations = location.annotations;
  const model::Object* config = location.server.config.source();
  policy::Layer inherited = policy::EmptyLayer(config != nullptr ? *config : location.ingress);
  AddTimeouts(location, inherited);
  if (annotations.Has(kNextUpstream) || annotations.Has(kTries) || annotations.Has(kTriesTimeout)) {
    location.Set("retry", ReadRetry(location), annotations, kNextUpstream);
  } else {
    policy::AddByField("retry", ReadRetry(location), inherited);
  }
  location.rule.inherited.push_back(std::move(inherited));
}

}  // namespace cuttle::translate::ingress
