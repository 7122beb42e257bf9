#include "agent/translate/ingress/emit/rule.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "agent/model/compose.h"
#include "agent/policy/schema.h"
#include "agent/translate/ingress/emit/settings.h"

namespace cuttle::translate::ingress {
namespace {

using model::Map;
using model::Node;
using model::String;

bool Drop(Node& map, std::string_view key) {
  return std::erase_if(map.children, [&](const Node& member) { return member.key == key; }) > 0;
}

// Gives `map[key]` these members too.
void Extend(Node& map, std::string_view key, const Node& members) {
  Node value = map[key];
  for (const Node& member : members.children) model::Set(value, member.key, member);
  if (!value.is_null()) model::Set(map, key, std::move(value));
}

bool HasCredentials(const policy::Merged& setting) {
  return std::ranges::any_of(setting.parts.front().fields, [](const policy::Field* field) {
    return !field->credentials.empty();
  });
}

Node PolicyFilter(std::string_view name) {
  return Map({{"type", String("ExtensionRef")},
              {"extensionRef", Map({{"group", String(model::kCuttleGroup)},
                                    {"kind", String("TrafficPolicy")},
                                    {"name", String(name)}})}});
}

class RuleEmitter {
 public:
  RuleEmitter(const RuleToEmit& rule, const EmitOptions& options, View& view)
      : in_(rule), form_(rule.form), options_(options), view_(view) {}

  Emitted Emit(Documents& documents) && {
    if (const absl::Status status = Read(); !status.ok()) {
      const std::string_view why = absl::StripSuffix(status.message(), ".");
      return {Map({}), {{absl::StrCat(Subject(), " answers 500: ", why, "."), /*closes=*/true}}};
    }
    const model::ObjectKey& ingress = in_.ingress.key;
    if (!shared_.is_null()) {
      filters_.push_back(PolicyFilter(documents.AddPolicy(in_.ns, ingress.name, "", shared_)));
    }
    for (const auto& [label, id, settings] : guards_) {
      const std::string name = absl::StrCat(ingress.name, "-", label);
      filters_.push_back(PolicyFilter(documents.AddPolicy(in_.ns, name, id, settings)));
    }
    Node rule = Map({});
    if (!filters_.empty()) model::Set(rule, "filters", model::List(std::move(filters_)));
    if (!backends_.empty()) model::Set(rule, "backendRefs", model::List(std::move(backends_)));
    return {std::move(rule), std::move(shortfalls_)};
  }

 private:
  // Each gets a policy of its own, so that the same rules share its filter as before. That decides
  // what is counted together, and which spellings of a path are refused.
  struct Guard {
    std::string label;
    std::string id;
    Node settings;
  };

  [[nodiscard]] bool Has(std::string_view setting) const {
    const auto has = [&](const Guard& guard) { return !guard.settings[setting].is_null(); };
    return !shared_[setting].is_null() || std::ranges::any_of(guards_, has);
  }

  [[nodiscard]] std::string Subject() const {
    return absl::StrCat(in_.label, " of ", in_.ingress.key.ToString());
  }

  // For what is no guard.
  void Note(std::string_view clause) {
    shortfalls_.push_back({absl::StrCat(Subject(), ": ", clause, ".")});
  }

  void NoteFieldsLeft(const google::protobuf::Message& message) {
    const std::vector<std::string> fields = FieldsLeftIn(message);
    if (!fields.empty()) Note("it goes without " + absl::StrJoin(fields, ", "));
  }

  absl::Status Read() {
    ABSL_RETURN_IF_ERROR(in_.fault);
    if (!form_.invalid.empty()) return absl::FailedPreconditionError(form_.invalid.front().message);
    policy::Effective effective = SettingsOf(form_);
    // Of two twins of one setting, the plain one gets its place.
    std::ranges::stable_partition(effective.settings, [](const policy::Merged& setting) {
      return setting.name().ends_with(".ingress");
    });
    for (const policy::Merged& setting : effective.settings)
      ABSL_RETURN_IF_ERROR(AddSetting(setting));
    ABSL_RETURN_IF_ERROR(AddBackends());
    ABSL_RETURN_IF_ERROR(ReadRest());
    return AddAttachedPolicies();
  }

  absl::Status AddSetting(const policy::Merged& setting) {
    const std::string name(PublicNameOf(setting.name()));
    Node value = setting.Value();
    AdaptGuard(name, value);
    const Node unresolved = value;
    ABSL_RETURN_IF_ERROR(MakePublic(setting, in_.ns, value));
    std::string key = name;
    // The ConfigMap's blocklist is on every rule, and must be the same filter on all.
    if (Has(name) || setting.name() == "ipRules.blocked") {
      // A rule has one of each, so the second runs later, as a filter by id. That takes no
      // reference.
      if (HasCredentials(setting))
        return absl::UnimplementedError("a rule has room for one " + name);
      const std::string label =
          absl::StrReplaceAll(absl::AsciiStrToLower(setting.name()), {{".", "-"}});
      const std::string& id = policy::FindSetting(setting.name())->filter;
      key = "filters";
      value =
          model::List({Map({{"name", String(label)}, {"id", String(id)}, {"config", unresolved}})});
    }
    if (IsGuard(setting) || key == "filters") {
      guards_.push_back({absl::AsciiStrToLower(name), setting.parts.front().setting->id,
                         Map({{key, std::move(value)}})});
    } else {
      model::Set(shared_, key, std::move(value));
    }
    return absl::OkStatus();
  }

  // An Ingress's guards have a few keys that a policy spells otherwise.
  void AdaptGuard(std::string_view name, Node& value) {
    if (Drop(value, "principal")) {
      model::Set(value, "identityHeaders",
                 Map({{"principal", String("")}, {"roles", String("")}, {"scopes", String("")}}));
    }
    if (value["mode"].text == "sufficient") {
      Drop(value, "mode");
      name == "ipRules" ? Note("a client needs both an allowed address and credentials")
                        : model::Set(shared_, "authentication", Map({{"require", String("any")}}));
    }
    if (name == "clientCertificate" && in_.client_ca && Drop(value, "caCertificates")) {
      Node ref = RefTo(*in_.client_ca, in_.ns);
      model::Set(ref, "kind", String("Secret"));
      model::Set(value, "caCertificateRef", std::move(ref));
    }
  }

  absl::Status AddBackends() {
    // Those whose Service or port is missing are left out.
    std::vector<const BackendForm*> forms;
    for (const BackendForm& form : form_.backends) {
      if (std::holds_alternative<BackendRef>(form.target)) forms.push_back(&form);
    }
    const auto weighs = [](const BackendForm* form) { return form->backend.weight() > 0; };
    const auto falls_back = [](const BackendForm* form) { return form->backend.fallback(); };
    const auto fallback = std::ranges::find_if(forms, falls_back);
    if (std::ranges::none_of(forms, weighs)) {
      forms = fallback == forms.end() ? decltype(forms)() : std::vector{*fallback};
    } else if (fallback != forms.end() && forms.size() > 1) {
      Note("a backend that has no endpoints answers 503, and no other takes its requests");
    }
    if (forms.size() < form_.backends.size() && !form_.unresolved.empty()) {
      Note(absl::StripSuffix(form_.unresolved.front().message, "."));
    }
    std::erase_if(forms,
                  [&](const BackendForm* form) { return forms.size() > 1 && !weighs(form); });
    for (const BackendForm* form : forms) ABSL_RETURN_IF_ERROR(AddBackend(*form, forms.size() > 1));
    if (forms.empty() && !form_.backends.empty()) Reply(503, "Service unavailable");
    return absl::OkStatus();
  }

  absl::Status AddBackend(const BackendForm& form, bool weighted) {
    const auto& backend = std::get<BackendRef>(form.target);
    const model::ObjectKey service{model::Kind::kService, backend.ref.ns, backend.ref.name};
    if (options_.stand_ins.contains(service)) {
      for (const model::Port& port : view_.Get(service)->as<model::Service>().ports) {
        if (port.number != backend.port || port.name.empty()) continue;
        return absl::NotFoundError(absl::StrCat("a route needs the number of the port ", port.name,
                                                ", and ", service.ToString(), " was not seen"));
      }
    }
    Node& ref = backends_.emplace_back(RefTo(service, in_.ns));
    model::Set(ref, "port", model::Integer(backend.port));
    if (weighted) model::Set(ref, "weight", model::Integer(form.backend.weight()));

    // A rule's settings hold for all of its backends.
    const BackendConnection connection = backend.connection.value_or(BackendConnection());
    const std::string balancing = connection.cluster.balancing().SerializeAsString();
    if (backends_.size() > 1) {
      if (balancing != first_balancing_) Note("its canary is balanced as its main backend is");
      return absl::OkStatus();
    }
    first_balancing_ = balancing;
    if (form.backend.has_affinity()) AddAffinity(form.backend.affinity());
    return AddConnection(connection);
  }

  void AddAffinity(v1::Affinity affinity) {
    // The setting has that with every `maxAge`.
    affinity.clear_permanent_cookie();
    model::Set(shared_, "cookieAffinity", Map({}));
    Extend(shared_, "cookieAffinity", TakeSetting("cookieAffinity", affinity));
    NoteFieldsLeft(affinity);
  }

  absl::Status AddConnection(BackendConnection connection) {
    v1::Cluster& cluster = connection.cluster;
    if (connection.ca || (cluster.has_tls() && !cluster.tls().insecure())) {
      return absl::UnimplementedError(
          "its backend is verified with CAs of its own, which takes a BackendTLSPolicy");
    }
    if (connection.client_certificate) {
      Note("its backend is shown no client certificate. Name one in the Gateway's tls.backend");
    }
    if (connection.cluster_ip)
      Note("its requests go to the Service's pods, and not to its address");
    if (cluster.has_tls()) {
      v1::ClusterTls& tls = *cluster.mutable_tls();
      Node setting = Map({{"verification", String("none")}});
      if (!tls.omit_server_name()) model::Set(setting, "hostname", String(tls.server_name()));
      model::Set(shared_, "backendTls", std::move(setting));
      tls.clear_insecure();
      tls.clear_server_name();
      tls.clear_omit_server_name();
    }
    if (cluster.protocol() != v1::Cluster::PROTOCOL_UNSPECIFIED) {
      const bool http2 = cluster.protocol() == v1::Cluster::PROTOCOL_HTTP2;
      Extend(shared_, "backendConnection", Map({{http2 ? "http2" : "http10", model::Bool(true)}}));
      cluster.clear_protocol();
    }
    Extend(shared_, "backendConnection", TakeSetting("backendConnection", cluster));
    AddBalancing(*cluster.mutable_balancing());
    NoteFieldsLeft(cluster);
    return absl::OkStatus();
  }

  void AddBalancing(v1::Balancing& balancing) {
    const google::protobuf::Reflection& fields = *v1::Balancing::GetReflection();
    if (const auto* key =
            v1::Balancing::descriptor()->FindFieldByNumber(balancing.hash_key_case())) {
      const Node setting =
          Map({{"from", String(key->name())}, {"name", String(fields.GetString(balancing, key))}});
      Extend(shared_, "balancing", Map({{"hashKey", setting}}));
      balancing.clear_hash_key();
    }
    Extend(shared_, "balancing", TakeSetting("balancing", balancing));
  }

  // It comes after the guards, as a backend's answer would.
  void Reply(int status, std::string_view body) {
    Extend(shared_, "errorPages",
           Map({{"reply", Map({{"status", model::Integer(status)}, {"body", String(body)}})}}));
  }

  // Whatever else the rule has could be a guard.
  absl::Status ReadRest() {
    if (form_.filters && !form_.filters->mirrors.empty()) Note("its requests are not mirrored");
    v1::Rule rest = form_.rule;
    rest.clear_name();
    rest.clear_matches();
    if (rest.builtin() == v1::Rule::BUILTIN_NOT_FOUND) {
      Reply(404, "Not found");
      rest.clear_builtin();
    }
    // Only an Ingress has to ask for spans.
    rest.mutable_telemetry()->clear_omit_spans();
    NoteFieldsLeft(rest.telemetry());
    rest.clear_telemetry();
    const std::vector<std::string> left = FieldsLeftIn(rest);
    if (left.empty()) return absl::OkStatus();
    return absl::UnimplementedError("no route can have its " + absl::StrJoin(left, ", "));
  }

  // Beside an Ingress's twins their filters ran too, but in a route one would replace the other.
  absl::Status AddAttachedPolicies() {
    for (const model::ObjectPtr& attached : view_.PolicyObjectsOn(in_.ingress.key)) {
      const auto* policy = attached->if_is<model::TrafficPolicy>();
      const auto clashes = [&](const Node& member) {
        const policy::SettingInfo* info = policy::FindSetting(member.key);
        if (info != nullptr && info->stage >= policy::Stage::kRule) return false;
        return info == nullptr || Has(member.key) ||
               (info->stage == policy::Stage::kAuthentication && !guards_.empty());
      };
      if (policy == nullptr || attached->key.ns != in_.ns ||
          std::ranges::any_of(policy->defaults.children, clashes) ||
          std::ranges::any_of(policy->overrides.children, clashes)) {
        return absl::UnimplementedError(absl::StrCat(
            attached->key.ToString(), " must be merged with its own settings by hand"));
      }
      filters_.push_back(PolicyFilter(attached->key.name));
    }
    return absl::OkStatus();
  }

  const RuleToEmit& in_;
  const RuleForm& form_;
  const EmitOptions& options_;
  View& view_;

  // All settings but the guards.
  Node shared_;
  std::vector<Guard> guards_;
  std::vector<Node> filters_;
  std::vector<Node> backends_;
  std::string first_balancing_;
  std::vector<Shortfall> shortfalls_;
};

}  // namespace

policy::Effective SettingsOf(const RuleForm& form) {
  std::vector<const policy::Layer*> layers = {&form.layer};
  for (const policy::Layer& layer : form.inherited) layers.push_back(&layer);
  return policy::Overlay(layers);
}

Emitted EmitRule(const RuleToEmit& rule, const EmitOptions& options, View& view,
                 Documents& documents) {
  return RuleEmitter(rule, options, view).Emit(documents);
}

}  // namespace cuttle::translate::ingress
