#include "agent/translate/ingress/backends/errors.h"

#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "agent/model/compose.h"
#include "agent/model/static_config.h"
#include "agent/translate/ingress/common/service.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kCustomErrors = "custom-http-errors";

std::vector<model::Node> ReadErrorStatuses(const OptionReader& options) {
  std::vector<model::Node> statuses;
  for (const std::string_view item : options.List(kCustomErrors)) {
    int status = 0;
    if (!absl::SimpleAtoi(item, &status) || status < 300 || status > 599) {
      options.BadValue(kCustomErrors,
                       "a list of statuses from 300 to 599, with commas between them");
      return {};
    }
    statuses.push_back(model::Integer(status));
  }
  return statuses;
}

model::Node DescribeLocation(const Location& location) {
  using model::String;
  model::Node headers = model::Map({{"X-Namespace", String(location.ingress.key.ns)},
                                    {"X-Ingress-Name", String(location.ingress.key.name)}});
  if (location.backend != nullptr) {
    model::Set(headers, "X-Service-Name", String(location.backend->service));
    model::Set(headers, "X-Service-Port", String(location.backend->port));
  }
  return headers;
}

}  // namespace

std::optional<BackendForm> ControllerDefaultBackend(Location& location) {
  const model::IngressConfig::Named& named = location.view.config().ingress.default_backend;
  if (named.name.empty()) return std::nullopt;
  const Referrer from{location.ingress, "the config file's kubernetes.ingress.default_backend",
                      "it gets no requests"};
  return TrustedServiceBackend(from, {model::Kind::kService, named.ns, named.name}, "",
                               location.view, location.rule.unresolved);
}

std::optional<BackendForm> OwnDefaultBackend(Location& location) {
  const OptionReader& annotations = location.annotations;
  const std::optional<model::ObjectKey> key =
      annotations.Key("default-backend", model::Kind::kService);
  if (!key) return std::nullopt;
  BackendForm form = ServiceBackend(annotations.From("default-backend", "it is ignored"), *key, "",
                                    location.view, location.rule.unresolved);
  if (!std::holds_alternative<BackendRef>(form.target)) return std::nullopt;
  return form;
}

void AddErrorPages(Location& location, const std::optional<BackendForm>& own) {
  const OptionReader options = location.Inherited(kCustomErrors);
  std::vector<model::Node> statuses = ReadErrorStatuses(options);
  if (statuses.empty()) return;
  // The ConfigMap's statuses go to the controller's default backend in any case.
  const std::optional<BackendForm> form =
      own && location.annotations.Has(kCustomErrors) ? own : ControllerDefaultBackend(location);
  if (!form) {
    return options.Ignored(kCustomErrors, "there is no default backend to make the pages",
                           "Name a Service in the annotation default-backend, or in "
                           "kubernetes.ingress.default_backend.");
  }
  const auto* backend = std::get_if<BackendRef>(&form->target);
  if (backend == nullptr) return;

  model::Node service = model::Map({{"name", model::String(backend->ref.name)},
                                    {"namespace", model::String(backend->ref.ns)},
                                    {"port", model::Integer(backend->port)},
                                    {"statuses", model::List(std::move(statuses))},
                                    {"headers", DescribeLocation(location)}});
  constexpr std::string_view kNoIntercept = "disable-proxy-intercept-errors";
  if (location.Inherited(kNoIntercept).Flag(kNoIntercept)) {
    model::Set(service, "causes", model::List({model::String("gateway")}));
  }
  location.Set("errorPages.ingress", model::Map({{"service", std::move(service)}}),
               location.annotations, kCustomErrors);
}

}  // namespace cuttle::translate::ingress
