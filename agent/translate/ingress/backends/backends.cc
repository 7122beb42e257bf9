#include "agent/translate/ingress/backends/backends.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/policy/settings.h"
#include "agent/translate/ingress/backends/attempts.h"
#include "agent/translate/ingress/backends/balancing.h"
#include "agent/translate/ingress/backends/canary.h"
#include "agent/translate/ingress/backends/compression.h"
#include "agent/translate/ingress/backends/connection.h"
#include "agent/translate/ingress/backends/errors.h"
#include "agent/translate/ingress/backends/mirror.h"
#include "agent/translate/ingress/common/service.h"

namespace cuttle::translate::ingress {
namespace {

// Where a rule has these two backends. The default backend, if it has one, is the last.
constexpr size_t kMain = 0;
constexpr size_t kCanary = 1;

void Connect(BackendConnection connection, BackendForm& form) {
  auto* const backend = std::get_if<BackendRef>(&form.target);
  if (backend == nullptr) return;
  if (connection.cluster.has_tls() && connection.cluster.tls().server_name().empty()) {
    connection.cluster.mutable_tls()->set_server_name(
        absl::StrCat(backend->ref.name, ".", backend->ref.ns, ".svc"));
  }
  backend->connection = std::move(connection);
}

// Adds the Service port that `from.object` has as `backend`, with that port's balancing.
PortOptions AddServicePort(Location& location, const Referrer& from,
                           const model::IngressBackend& backend, std::string_view hash_variable,
                           BackendConnection connection) {
  BackendForm form =
      ServiceBackend(from, {model::Kind::kService, from.object.key.ns, backend.service},
                     backend.port, location.view, location.rule.unresolved);
  PortOptions options(location, from.object, backend);
  options.SetBalancing(hash_variable, connection);
  Connect(std::move(connection), form);
  location.rule.backends.push_back(std::move(form));
  return options;
}

void SetWeights(uint32_t of_canary, uint32_t total, RuleForm& rule) {
  rule.backends[kMain].backend.set_weight(total - of_canary);
  rule.backends[kCanary].backend.set_weight(of_canary);
}

void AddCanary(Location& location, const Canary& canary, BackendConnection connection) {
  const CanaryPolicy policy(location.server.AnnotationsOf(canary.ingress));
  const Referrer from{*canary.ingress, absl::StrCat("its canary, ", canary.ingress->key.ToString()),
                      "that gets no requests"};
  // The client certificate is for the main's own Services.
  if (canary.ingress->key.ns != location.ingress.key.ns) connection.client_certificate.reset();
  AddServicePort(location, from, *canary.backend, "canary_hash", std::move(connection));
  SetWeights(policy.weight, policy.total, location.rule);
  v1::Backend& main = location.rule.backends[kMain].backend;
  main.set_fallback(true);
  if (policy.sticky && main.has_affinity()) {
    *location.rule.backends[kCanary].backend.mutable_affinity() = main.affinity();
  }
}

void AddServices(Location& location, const std::optional<BackendForm>& default_backend) {
  const BackendConnection connection = ReadConnection(location);
  const Referrer from{location.ingress, location.field, "its requests get 503"};
  const PortOptions options =
      AddServicePort(location, from, *location.backend, "upstream_hash", connection);
  if (std::optional<v1::Affinity> affinity = options.Affinity()) {
    *location.rule.backends[kMain].backend.mutable_affinity() = *std::move(affinity);
  }
  if (const std::optional<Canary> canary = FindCanary(location)) {
    AddCanary(location, *canary, connection);
  }
  if (default_backend) {
    BackendForm& form = location.rule.backends.emplace_back(*default_backend);
    form.backend.set_weight(0);
    form.backend.set_fallback(true);
    Connect(connection, form);
  }
}

// These annotations are on the backends, where even a policy's defaults would replace them.
void HideWeakerSettings(Location& location) {
  const OptionReader& annotations = location.annotations;
  if (annotations.Has("load-balance") || annotations.Has("upstream-hash-by")) {
    policy::Disable("balancing", location.rule.layer);
  }
  if (annotations.Has("affinity")) policy::Disable("cookieAffinity", location.rule.layer);
}

// The copy outranks the rule by that header, and ties go by position.
RuleForm OnlyWith(const v1::ValueMatch& header, RuleForm rule) {
  for (v1::Match& match : *rule.rule.mutable_matches()) *match.add_headers() = header;
  rule.preflight.reset();
  return rule;
}

// The rules that there are serve clients with TLS, and copies of them the others.
void SplitByScheme(std::vector<RuleForm>& rules) {
  v1::ValueMatch https;
  https.set_name("x-forwarded-proto");
  https.set_exact("https");
  std::vector<RuleForm> split;
  split.reserve(2 * rules.size());
  for (const RuleForm& rule : rules) split.push_back(OnlyWith(https, rule));
  for (RuleForm& rule : rules) {
    for (BackendForm& form : rule.backends) {
      auto* const backend = std::get_if<BackendRef>(&form.target);
      if (backend == nullptr || !backend->connection) continue;
      backend->connection->cluster.clear_tls();
      backend->connection->ca.reset();
      backend->connection->client_certificate.reset();
    }
    split.push_back(std::move(rule));
  }
  rules = std::move(split);
}

}  // namespace

void AddBackends(Location& location) {
  const std::optional<BackendForm> default_backend = OwnDefaultBackend(location);
  if (location.backend != nullptr) {
    AddServices(location, default_backend);
  } else if (std::optional<BackendForm> form = ControllerDefaultBackend(location)) {
    // How the administrator's Service is spoken to is not for an annotation to say.
    Connect({}, *form);
    location.rule.backends.push_back(*std::move(form));
  } else {
    location.rule.rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
  }
  AddErrorPages(location, default_backend);
  if (location.rule.backends.empty()) return;
  AddTimeoutsAndRetries(location);
  AddMirror(location);
  AddCompression(location);
}

std::vector<RuleForm> SplitByBackend(Location& location) {
  HideWeakerSettings(location);
  std::vector<RuleForm> rules;
  const size_t count = location.rule.backends.size();
  if (const std::optional<Canary> canary = count > kCanary ? FindCanary(location) : std::nullopt) {
    const CanaryPolicy policy(location.server.AnnotationsOf(canary->ingress));
    for (const auto& [header, to_canary] : policy.choices) {
      SetWeights(to_canary ? 1 : 0, 1, rules.emplace_back(OnlyWith(header, location.rule)));
    }
  }
  rules.push_back(std::move(location.rule));
  if (count > 0 && location.backend != nullptr && BackendProtocol(location) == "AUTO_HTTP") {
    SplitByScheme(rules);
  }
  return rules;
}

Problems CheckCanaryOptions(const model::Object& canary, View& view) {
  std::vector<Note> notes;
  const OptionReader annotations(&canary, view, notes);
  const CanaryPolicy policy(annotations);
  Problems problems;
  for (Note& note : notes) problems.push_back(std::move(note.problem));
  if (canary.as<model::Ingress>().default_backend) {
    problems.push_back(Referrer{canary, "spec.defaultBackend", "it is ignored"}.Fail(
        "Ignored", "only a path can be a canary", "Give it the host and the path of its main."));
  }
  return problems;
}

}  // namespace cuttle::translate::ingress
