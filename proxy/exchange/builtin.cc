#include "proxy/exchange/builtin.h"

#include "absl/strings/substitute.h"

namespace cuttle::exchange {

std::string AnswerBuiltin(routing::Rule::Builtin builtin, const Vitals& vitals,
                          http::ResponseHead& head) {
  using Builtin = routing::Rule::Builtin;
  head.headers.Add("Cache-Control", "no-store");
  if (builtin == Builtin::kMetrics) {
    head.headers.Add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    return vitals.metrics();
  }
  // A proxy that has this rule has started.
  std::string_view probe = builtin == Builtin::kLiveness ? "live" : "started";
  if (builtin == Builtin::kReadiness) {
    probe = "ready";
    if (vitals.draining()) head.status = 503;
  }
  head.headers.Add("Content-Type", "application/json");
  return absl::Substitute(R"({"status":"$0","probe":"$1"})",
                          head.status == 200 ? "ok" : "unavailable", probe);
}

}  // namespace cuttle::exchange
