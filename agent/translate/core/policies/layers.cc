#include "agent/translate/core/policies/layers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/trust.h"
#include "common/ip.h"
#include "proxy/routing/validate.h"
#include "proxy/tls/validate.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::Node;
using model::ObjectKey;

constexpr model::Duration kTenantScriptTimeout{100};

class FieldResolver {
 public:
  FieldResolver(const model::Object& source, View& view, policy::Field& field,
                LayerProblems& problems)
      : source_(source), view_(view), field_(field), problems_(problems) {}

  void Resolve(const policy::Setting& setting, const std::string& path) {
    if (setting.name == "scriptRef") {
      ResolveScriptRef(path);
    } else if (setting.name.starts_with("filters/")) {
      ResolveLoadedFilter(path);
    } else {
      ResolveIn(*policy::FindSetting(setting.name), field_.members, path);
    }
    if (policy::CallsService(setting.name)) ResolveService(setting, path + ".service");
    if (setting.name.starts_with("scripts/")) CheckScriptTimeout(field_.members, path);
  }

 private:
  // Fills in the namespace. The Service itself is looked up for each route, as a backend is.
  void ResolveService(const policy::Setting& setting, const std::string& path) {
    const auto service = std::ranges::find(field_.members.children, "service", &Node::key);
    if (service == field_.members.children.end() || service->type != Node::Type::kMap) return;
    const ObjectKey key = KeyOf(Kind::kService, *service);
    model::Set(*service, "namespace", model::String(key.ns));
    // Only a front end can set such a setting, and it may know that no grant is needed.
    if (policy::FindSetting(setting.name)->definition["internal"].is_true()) return;
    if (std::optional<Problem> problem = CheckGrant(From(path), key, view_)) {
      Fail(problems_.unresolved, *std::move(problem));
    }
  }

  // A script runs on a worker, whose other requests wait for it.
  void CheckScriptTimeout(const Node& config, const std::string& path) {
    // The module reads more spellings than we do, and zero is one that we could not.
    const model::Duration timeout = model::DurationOf(config["timeout"]);
    const bool brief = timeout > model::Duration() && timeout <= kTenantScriptTimeout;
    if (config["timeout"].is_null() || brief || IsTrusted(source_, view_)) return;
    Fail(problems_.invalid,
         From(path + ".timeout")
             .Fail(kInvalid, "only a trusted namespace's script may run for more than 100ms",
                   "Shorten it."));
  }

  // `node` is an object that `schema` describes, or a list of them.
  void ResolveIn(const policy::FieldInfo& schema, Node& node, const std::string& path) {
    const bool list = node.type == Node::Type::kList;
    for (size_t i = 0; i < node.children.size(); ++i) {
      Node& member = node.children[i];
      const policy::FieldInfo* info =
          list || schema.fields.empty() ? &schema : schema.Find(member.key);
      if (info == nullptr || member.children.empty()) continue;
      const std::string place =
          list ? absl::StrCat(path, "[", i, "]") : absl::StrCat(path, ".", member.key);
      if (info->reference == policy::Reference::kNone || member.type != Node::Type::kMap) {
        ResolveIn(*info, member, place);
      } else {
        Replace(*info, node, member, place);
      }
    }
    std::erase_if(node.children, [](const Node& member) { return member.is_null(); });
  }

  // Turns a reference into the member that the filter takes, or into null if it takes none.
  void Replace(const policy::FieldInfo& info, const Node& parent, Node& ref,
               const std::string& path) {
    const std::string& key = info.becomes;
    Node value;
    if (info.reference == policy::Reference::kSecret) {
      value = model::String(absl::StrCat(KeyOf(Kind::kSecret, ref).Path(), "/", ref["key"].text));
      field_.credentials[value.text] = Read(Kind::kSecret, ref, ref["key"].text, path);
    } else if (info.reference == policy::Reference::kConfigMap) {
      value = model::String(Read(Kind::kConfigMap, ref, ref["key"].text, path));
    } else if (key.empty()) {
      field_.ca_certificates = ReadCas(ref, path);
    } else {
      value = model::String(ReadCas(ref, path));
    }
    if (!parent[key].is_null()) {
      Fail(problems_.invalid,
           From(path).Fail(kInvalid, absl::StrCat(key, " is set too"), "Remove one of the two."));
    }
    ref = std::move(value);
    ref.key = key;
  }

  // Its config is the module's own affair, and may have keys that look like ours.
  void ResolveLoadedFilter(const std::string& path) {
    const Node& entry = field_.members;
    for (const Node& credential : entry["credentials"].children) {
      const std::string& name = credential["name"].text;
      const Node& ref = credential["secretRef"];
      field_.credentials[name] = Read(Kind::kSecret, ref, ref["key"].text,
                                      absl::StrCat(path, ".credentials[", name, "].secretRef"));
    }
    if (const Node& ref = entry["caCertificateRef"]; !ref.is_null()) {
      field_.ca_certificates = ReadCas(ref, path + ".caCertificateRef");
    }
    if (entry["id"].text == "rhai") CheckScriptTimeout(entry["config"], path + ".config");
    const policy::SettingInfo* info = policy::FindFilter(entry["id"].text);
    if (info != nullptr && !info->reserved.empty()) {
      Fail(problems_.invalid,
           From(path + ".id").Fail(kInvalid, "this filter cannot be named here", info->reserved));
    }
  }

  // Gives the members "request" and "response".
  void ResolveScriptRef(const std::string& path) {
    const ObjectKey key = KeyOf(Kind::kConfigMap, field_.members);
    const model::Object* object = Fetch(key, path);
    if (object == nullptr) return;
    const model::StringMap& entries = object->as<model::Data>().entries;
    const std::string_view response = EntryOf(*object, "response.rhai");
    std::string_view request = EntryOf(*object, "request.rhai");
    if (request.empty()) request = EntryOf(*object, "script.rhai");
    if (response.empty() && entries.size() == 1) request = entries.begin()->second;
    if (request.empty() && response.empty()) {
      Fail(problems_.unresolved,
           From(path).Fail("InvalidRef", absl::StrCat(key.ToString(), " has no script"),
                           "Put one under request.rhai or response.rhai."));
    }
    model::Set(field_.members, "request", model::String(request));
    model::Set(field_.members, "response", model::String(response));
  }

  std::string ReadCas(const Node& ref, const std::string& path) {
    const Kind kind = ref["kind"].text == "Secret" ? Kind::kSecret : Kind::kConfigMap;
    const std::string_view certificates = Read(kind, ref, kCaEntry, path);
    if (field_.broken) return "";
    const model::Object& object = *view_.Get(KeyOf(kind, ref));
    std::string bundle = CaBundleOf(object);
    // People paste keys into such files, and this one may end up in a config.
    if (!tls::ValidateCaBundle(certificates).ok() || absl::StrContains(bundle, "PRIVATE KEY")) {
      Fail(problems_.unresolved,
           From(path).Fail("InvalidCACertificateRef",
                           absl::StrCat(object.key.ToString(), " cannot be loaded"),
                           "Put PEM certificates, and nothing else, in ca.crt."));
    } else if (std::optional<Problem> problem = CheckCrls(From(path), object)) {
      Fail(problems_.unresolved, *std::move(problem));
    }
    return field_.broken ? "" : bundle;
  }

  std::string_view Read(Kind kind, const Node& ref, std::string_view entry,
                        const std::string& path) {
    const ObjectKey key = KeyOf(kind, ref);
    const model::Object* object = Fetch(key, path);
    if (object == nullptr) return "";
    if (!object->as<model::Data>().entries.contains(entry)) {
      Fail(problems_.unresolved,
           From(path).Fail("InvalidRef", absl::StrCat(key.ToString(), " has no key ", entry),
                           "Add it, or correct the name."));
    }
    return EntryOf(*object, entry);
  }

  const model::Object* Fetch(const ObjectKey& key, const std::string& path) {
    const Referrer from = From(path);
    if (std::optional<Problem> problem = CheckGrant(from, key, view_)) {
      Fail(problems_.unresolved, *std::move(problem));
    } else if (view_.IsAwaited(key)) {
      Fail(problems_.unresolved, from.Fail(kPending, absl::StrCat(key.ToString(), " is being read"),
                                           "That ends by itself."));
    } else if (const model::Object* object = view_.Fetch(key)) {
      return object;
    } else {
      Fail(problems_.unresolved, Missing(from, key, "InvalidRef", view_));
    }
    return nullptr;
  }

  [[nodiscard]] ObjectKey KeyOf(Kind kind, const Node& ref) const {
    const std::string& ns = ref["namespace"].text;
    return {kind, ns.empty() ? source_.key.ns : ns, ref["name"].text};
  }

  [[nodiscard]] Referrer From(const std::string& path) const {
    return {source_, path, kRoutesAnswer500};
  }

  void Fail(Problems& list, Problem problem) {
    field_.broken = true;
    list.push_back(std::move(problem));
  }

  const model::Object& source_;
  View& view_;
  policy::Field& field_;
  LayerProblems& problems_;
};

// Each field is compiled alone, so no merge of sound fields needs compiling for each route.
void CheckRuleField(const policy::Layer& layer, const policy::Setting& setting,
                    policy::Field& field, Problems& problems) {
  v1::Rule rule;
  policy::ApplyToRule({.settings = {{.parts = {{&layer, &setting, {&field}}}}}}, rule);
  if (const absl::Status status = routing::ValidateActions(rule.actions()); !status.ok()) {
    field.broken = true;
    problems.push_back(Refused(policy::PathOf(layer, setting.name), status, kRoutesAnswer500));
  }
}

// Only within a layer: a route may well choose another algorithm than the one it inherits a key
// for.
void CheckBalancing(const policy::Layer& layer, policy::Setting& setting, Problems& problems) {
  const auto key = std::ranges::find(setting.fields, "hashKey", &policy::Field::name);
  const auto algorithm = std::ranges::find(setting.fields, "algorithm", &policy::Field::name);
  if (key == setting.fields.end() || algorithm == setting.fields.end() ||
      algorithm->members["algorithm"].text == "consistentHash") {
    return;
  }
  key->broken = true;
  problems.push_back(Refused(policy::PathOf(layer, "balancing.hashKey"),
                             absl::InvalidArgumentError("it needs the algorithm consistentHash"),
                             kRoutesAnswer500));
}

void CheckBackendTls(const policy::Layer& layer, policy::Setting& setting, Problems& problems) {
  for (policy::Field& field : setting.fields) {
    if (field.members["verification"].text == "none" || !field.members["hostname"].is_null()) {
      continue;
    }
    field.broken = true;
    problems.push_back(Refused(policy::PathOf(layer, "backendTls"),
                               absl::InvalidArgumentError("verification needs a hostname"),
                               kRoutesAnswer500));
  }
}

}  // namespace

void ResolveLayer(const model::Object& source, View& view, policy::Layer& layer,
                  LayerProblems& problems) {
  for (policy::Setting& setting : layer.settings) {
    const policy::SettingInfo* info = policy::FindSetting(setting.name);
    if (setting.name == "balancing") CheckBalancing(layer, setting, problems.invalid);
    if (setting.name == "backendTls") CheckBackendTls(layer, setting, problems.invalid);
    for (policy::Field& field : setting.fields) {
      if (info->stage == policy::Stage::kRule) {
        CheckRuleField(layer, setting, field, problems.invalid);
      } else if (info->stage < policy::Stage::kRule) {
        FieldResolver(source, view, field, problems)
            .Resolve(setting, policy::PathOf(layer, setting.name));
      }
    }
  }
  CheckClients(layer, problems.invalid);
  layer.Seal();
}

void CheckClients(policy::Layer& layer, Problems& problems) {
  const auto clients = std::ranges::find(layer.settings, "clients", &policy::Setting::name);
  if (clients == layer.settings.end()) return;
  for (policy::Field& field : clients->fields) {
    for (const Node& item : field.members[field.name].children) {
      if (IpRange::ParseCidr(item.text)) continue;
      field.broken = true;
      problems.push_back(
          {"Invalid", absl::StrCat(policy::PathOf(layer, "clients"), ".", field.name, ": \"",
                                   item.text, "\" is not an address or a CIDR block, so nobody is ",
                                   "believed. Write it as 10.0.0.0/8.")});
    }
  }
}

}  // namespace cuttle::translate
