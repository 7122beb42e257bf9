#include <map>

#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"
#include "agent/translate/ingress/listeners/listeners.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kEnableTraces = "enable-opentelemetry";
constexpr std::string_view kSpanName = "opentelemetry-operation-name";
constexpr std::string_view kTrustParent = "opentelemetry-trust-incoming-span";
constexpr size_t kMaxSpanName = 256;

// The variables that are the same for all requests of a rule.
std::map<std::string_view, std::string> RuleVariables(const Location& location) {
  const model::IngressBackend* backend = location.backend;
  return {{"namespace", location.ingress.key.ns},
          {"ingress_name", location.ingress.key.name},
          {"service_name", backend != nullptr ? backend->service : ""},
          {"service_port", backend != nullptr ? backend->port : ""},
          {"location_path", location.path}};
}

std::string ReadSpanName(const Location& location) {
  const OptionReader options = location.Inherited(kSpanName);
  static const LazyRE2 kVariable = {R"((?s)([^$]*)\$(?:\{(\w+)\}|(\w+)))"};
  std::string_view rest = options.Text(kSpanName);
  if (rest.empty()) return "";
  if (rest.size() > kMaxSpanName) {
    options.BadValue(kSpanName, absl::StrCat("a name of at most ", kMaxSpanName, " bytes"));
    return "";
  }
  const auto variables = RuleVariables(location);
  std::string name;
  for (std::string_view text, braced, bare;
       RE2::Consume(&rest, *kVariable, &text, &braced, &bare);) {
    const auto found = variables.find(braced.empty() ? bare : braced);
    if (found == variables.end()) {
      options.Ignored(kSpanName, absl::StrCat("a span's name cannot have $", braced, bare),
                      "Use only $namespace, $ingress_name, $service_name, $service_port and "
                      "$location_path. The request is in the span's attributes.");
      return "";
    }
    absl::StrAppend(&name, text, found->second);
  }
  return absl::StrCat(name, rest);
}

}  // namespace

void AddTelemetry(Location& location) {
  const OptionReader& annotations = location.annotations;
  const OptionReader& config = location.server.config;
  v1::RuleTelemetry telemetry;
  telemetry.set_omit_access_log(!annotations.Flag("enable-access-log", true) ||
                                config.Flag("disable-access-log") ||
                                config.Flag("disable-http-access-log"));
  telemetry.set_omit_spans(!annotations.Flag(kEnableTraces, config.Flag(kEnableTraces, true)));
  telemetry.set_ignore_parent(!annotations.Flag(kTrustParent, config.Flag(kTrustParent, true)));
  telemetry.set_span_name(ReadSpanName(location));
  if (telemetry.ByteSizeLong() > 0) *location.rule.rule.mutable_telemetry() = telemetry;

  const OptionReader asker = location.Inherited(kEnableTraces);
  if (asker.Flag(kEnableTraces) && !location.view.config().observability.tracing) {
    asker.Ignored(kEnableTraces, "there is no collector",
                  "Ask the administrator to set observability.tracing in the config file.");
  }
}

}  // namespace cuttle::translate::ingress
