// The default host's own route: /healthz, and what becomes of requests that no Ingress takes.

#include <algorithm>
#include <utility>

#include "agent/translate/ingress/ingress.h"
#include "agent/translate/ingress/listeners/controller_route.h"
#include "agent/translate/ingress/listeners/service_ports.h"
#include "agent/translate/ingress/rules.h"

namespace cuttle::translate::ingress {
namespace {

// Load balancers ask it, so it fails while the proxy drains.
RuleForm HealthRule() {
  RuleForm form;
  v1::Rule& rule = form.rule;
  rule.set_name("healthz");
  rule.add_matches()->set_exact_path("/healthz");
  rule.set_builtin(v1::Rule::BUILTIN_READINESS);
  rule.mutable_telemetry()->set_omit_access_log(true);
  rule.mutable_telemetry()->set_omit_spans(true);
  return form;
}

// An Ingress to build the host's "/" for. That meets what the ConfigMap sets for every server, such
// as `block-cidrs`. As in ingress-nginx, it is spared the defaults that are meant for Ingresses.
model::Object StandInFor(const model::Object& route, View& view) {
  std::vector<Note> reported_by_the_host;
  const OptionReader config = ReadControllerConfig(view, reported_by_the_host);
  model::Ingress ingress;
  ingress.annotations = {{"enable-global-auth", "false"}, {"force-ssl-redirect", "false"}};
  if (config.Has("whitelist-source-range")) {
    ingress.annotations.emplace("whitelist-source-range", "0.0.0.0/0,::/0");
  }
  if (!config.Flag("enable-access-log-for-default-backend")) {
    ingress.annotations.emplace("enable-access-log", "false");
  }
  return {.key = route.key, .spec = std::move(ingress)};
}

RouteResult TranslateDefaultHostRoute(const model::Object& route, View& view) {
  const model::ObjectKey key = model::IngressHostKey(model::kDefaultHost);
  const model::Object* object = view.Get(key);
  const Parent* parent = view.FindParent(key);
  if (object == nullptr || parent == nullptr) return {.status = route.EmptyStatus()};

  std::vector<const ParentListener*> listeners;
  std::vector<Note> host_notes;
  for (const ParentListener& listener : parent->listeners) {
    listeners.push_back(&listener);
    Append(listener.notes, host_notes);
  }
  const model::Object stand_in = StandInFor(route, view);
  FallbackRules fallback = BuildFallbackRules(stand_in, *object, host_notes, view);
  RouteForm form{.object = route};
  if (const auto& host = object->as<model::IngressHost>(); !host.has_root && !host.oldest) {
    form.rules = std::move(fallback.rules);
  }
  // Their faults are among the notes.
  for (RuleForm& rule : form.rules) {
    if (!rule.invalid.empty()) rule.rule.set_failure(std::exchange(rule.invalid, {})[0].message);
  }
  form.rules.push_back(HealthRule());
  std::erase_if(fallback.notes, [&](const Note& note) {
    return note.about.kind != model::Kind::kConfigMap || std::ranges::count(host_notes, note) > 0;
  });
  return LowerControllerRoute(std::move(form), *parent, listeners, fallback.notes, view);
}

}  // namespace

RouteResult TranslateControllerRoute(const model::Object& route, View& view) {
  return route.if_is<model::NoSpec>() != nullptr ? TranslateDefaultHostRoute(route, view)
                                                 : TranslateServicePortRoute(route, view);
}

}  // namespace cuttle::translate::ingress
