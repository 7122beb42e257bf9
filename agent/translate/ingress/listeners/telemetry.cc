#include "agent/translate/ingress/listeners/telemetry.h"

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

// The variables that are the same for all requests of a rule, and are empty for a null one.
std::map<std::string_view, std::string_view> RuleVariables(const Location* location) {
  const auto known = [](const auto* owner, auto member) {
    return owner == nullptr ? std::string_view() : std::string_view(owner->*member);
  };
  const model::ObjectKey* ingress = location == nullptr ? nullptr : &location->ingress.key;
  const model::IngressBackend* backend = location == nullptr ? nullptr : location->backend;
  return {{"namespace", known(ingress, &model::ObjectKey::ns)},
          {"ingress_name", known(ingress, &model::ObjectKey::name)},
          {"service_name", known(backend, &model::IngressBackend::service)},
          {"service_port", known(backend, &model::IngressBackend::port)},
          {"location_path", known(location, &Location::path)}};
}

std::string ReadSpanName(const OptionReader& options, const Location* location) {
  static const LazyRE2 kVariable = {R"((?s)([^$]*)\$(?:\{(\w+)\}|(\w+)))"};
  std::string_view rest = options.Text(kSpanName);
  if (rest.empty()) return "";
  if (rest.size() > kMaxSpanName) {
    options.BadValue(kSpanName, absl::StrCat("a name of at most ", kMaxSpanName, " bytes"));
    return "";
  }
  const std::map<std::string_view, std::string_view> variables = RuleVariables(location);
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

v1::RuleTelemetry ReadTelemetry(Server& server, const OptionReader& annotations,
                                const Location* location) {
  const OptionReader& config = server.config;
  v1::RuleTelemetry telemetry;
  telemetry.set_omit_access_log(!annotations.Flag("enable-access-log", true) ||
                                config.Flag("disable-access-log") ||
                                config.Flag("disable-http-access-log"));
  telemetry.set_omit_spans(!annotations.Flag(kEnableTraces, config.Flag(kEnableTraces, true)));
  telemetry.set_ignore_parent(!annotations.Flag(kTrustParent, config.Flag(kTrustParent, true)));
  telemetry.set_span_name(ReadSpanName(annotations.Or(config, kSpanName), location));

  const OptionReader asker = annotations.Or(config, kEnableTraces);
  if (asker.Flag(kEnableTraces) && !server.view.config().observability.tracing) {
    asker.Ignored(kEnableTraces, "there is no collector",
                  "Ask the administrator to set observability.tracing in the config file.");
  }
  return telemetry;
}

}  // namespace

v1::RuleTelemetry ReadDefaultTelemetry(Server& server) {
  v1::RuleTelemetry telemetry = ReadTelemetry(server, server.AnnotationsOf(nullptr), nullptr);
  if (!server.config.Flag("enable-access-log-for-default-backend")) {
    telemetry.set_omit_access_log(true);
  }
  return telemetry;
}

void AddTelemetry(Location& location) {
  const v1::RuleTelemetry telemetry =
      ReadTelemetry(location.server, location.annotations, &location);
  if (telemetry.ByteSizeLong() > 0) *location.rule.rule.mutable_telemetry() = telemetry;
}

}  // namespace cuttle::translate::ingress
