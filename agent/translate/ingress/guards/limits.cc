#include "agent/translate/ingress/guards/limits.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/guards/addresses.h"

namespace cuttle::translate::ingress {
namespace {

using model::Node;

// What the limits on clients have in common.
Node ClientLimit(const Location& location, std::string_view status_key) {
  const OptionReader& config = location.server.config;
  constexpr std::string_view kVariable = "limit-conn-zone-variable";
  if (const std::string_view by = config.Text(kVariable, "$remote_addr");
      by != "$remote_addr" && by != "$binary_remote_addr") {
    config.NotUnderstood(kVariable, "clients are told apart only by their addresses",
                         "Remove it, and set forwarded-for-header if a header has the address.");
  }
  Node limit =
      model::Map({{"ipv6Prefix", model::Integer(128)},
                  {"status", model::Integer(config.Number(status_key, 400, 599).value_or(503))},
                  {"errorFormat", model::String("text")}});
  const std::string_view exempt =
      location.annotations.Has("limit-allowlist") ? "limit-allowlist" : "limit-whitelist";
  if (location.annotations.Has(exempt)) {
    model::Set(limit, "exemptAddresses", ReadAddressList(location.annotations, exempt));
  }
  return limit;
}

void AddRateLimit(Location& location, std::string_view option, std::string_view window,
                  std::string_view setting) {
  const OptionReader annotations = location.annotations.Strict();
  const int64_t requests = annotations.Number(option).value_or(0);
  if (requests == 0) return;
  // nginx's burst is what may pass beyond the one request that is due.
  const int64_t burst = 1 + (requests * annotations.Number("limit-burst-multiplier").value_or(5));
  Node limit = ClientLimit(location, "limit-req-status-code");
  model::Set(limit, "requests", model::Integer(requests));
  model::Set(limit, "window", model::String(window));
  model::Set(limit, "burst", model::Integer(std::min<int64_t>(burst, UINT32_MAX)));
  model::Set(limit, "by", model::List({model::String("clientAddress")}));
  location.Set(setting, std::move(limit), annotations, option);
}

void AddConnectionLimit(Location& location) {
  const OptionReader annotations = location.annotations.Strict();
  const int64_t max = annotations.Number("limit-connections").value_or(0);
  if (max == 0) return;
  Node limit = ClientLimit(location, "limit-conn-status-code");
  model::Set(limit, "max", model::Integer(max));
  location.Set("connectionLimit.ingress", std::move(limit), annotations, "limit-connections");
}

// A piece that is held must not look like a backend that has gone silent.
std::chrono::milliseconds LongestDelay(const Location& location) {
  constexpr std::string_view kTimeout = "proxy-read-timeout";
  int seconds = 0;
  if (!absl::SimpleAtoi(location.Inherited(kTimeout).Text(kTimeout), &seconds) || seconds <= 0) {
    seconds = 60;
  }
  return std::chrono::milliseconds(std::min(seconds, 60) * 500);
}

void AddBandwidthLimit(Location& location) {
  const auto bytes = [&](std::string_view name) {
    return location.Inherited(name).Strict().Number(name).value_or(0) << 10;
  };
  const int64_t rate = bytes("limit-rate");
  if (rate == 0) return;
  if (!absl::EqualsIgnoreCase(location.Inherited("proxy-buffering").Text("proxy-buffering"),
                              "on")) {
    return location.Inherited("limit-rate")
        .Ignored("limit-rate", "it needs proxy-buffering, as in ingress-nginx",
                 "Set proxy-buffering to on.");
  }
  location.SetShared("bandwidthLimit.ingress",
                     model::Map({{"bytesPerSecond", model::Integer(rate)},
                                 {"afterBytes", model::Integer(bytes("limit-rate-after"))},
                                 {"maxDelay", model::Time(LongestDelay(location))}}));
}

}  // namespace

void AddLimits(Location& location) {
  AddRateLimit(location, "limit-rps", "1s", "rateLimit.ingress");
  AddRateLimit(location, "limit-rpm", "1m", "rateLimit.ingressMinute");
  AddConnectionLimit(location);
  AddBandwidthLimit(location);
}

}  // namespace cuttle::translate::ingress
