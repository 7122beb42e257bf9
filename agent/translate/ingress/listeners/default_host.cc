#include "agent/translate/ingress/listeners/default_host.h"

#include <utility>

#include "agent/model/static_config.h"
#include "agent/translate/ingress/common/service.h"
#include "agent/translate/ingress/listeners/controller_route.h"
#include "agent/translate/ingress/listeners/telemetry.h"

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

// `namer` must outlive it.
RuleForm FallbackRule(Server& server, const model::Object& namer) {
  RuleForm form;
  form.rule.set_name("default-backend");
  *form.rule.mutable_telemetry() = ReadDefaultTelemetry(server);
  if (namer.key.name.empty()) {
    form.rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
    return form;
  }
  const Referrer from{namer, "kubernetes.ingress.default_backend", "unknown hosts get 503"};
  form.backends.push_back(ServiceBackend(from, namer.key, "", server.view, form.unresolved));
  return form;
}

}  // namespace

model::Object DefaultHostRoute() {
  return {.key = {model::Kind::kControllerRoute, "", "default"},
          .generation = 1,
          .spec = model::NoSpec()};
}

RouteResult TranslateDefaultHostRoute(const model::Object& route, View& view) {
  const model::ObjectKey key = model::IngressHostKey(model::kDefaultHost);
  const model::Object* host = view.Get(key);
  const Parent* parent = view.FindParent(key);
  if (host == nullptr || parent == nullptr) return {.status = route.EmptyStatus()};

  Server server(*host, view);
  const auto& [ns, name] = view.config().ingress.default_backend;
  const model::Object namer = NamerOf({model::Kind::kService, ns, name}, view);
  RouteForm form{.object = route, .rules = {HealthRule()}};
  if (!server.host.has_root && !server.host.oldest) {
    form.rules.push_back(FallbackRule(server, namer));
  }

  std::vector<const ParentListener*> listeners;
  for (const ParentListener& listener : parent->listeners) {
    listeners.push_back(&listener);
    // The host's own status reports these.
    for (const Note& note : listener.notes) {
      if (!note.closes || form.rules.back().backends.empty()) continue;
      form.rules.back().rule.set_failure(note.problem.message);
    }
  }
  return LowerControllerRoute(std::move(form), *parent, listeners, {}, view);
}

}  // namespace cuttle::translate::ingress
