#include "agent/migrate/plan.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "re2/re2.h"

namespace cuttle::migrate {
namespace {

using model::IngressConfig;
using model::Map;
using model::Node;
using model::String;

// The most that one ReferenceGrant lists.
constexpr size_t kMaxGrantTargets = 16;

// An object that the controller names.
struct NamedSetting {
  std::string_view flag;
  std::string_view helm_value;
  model::Kind kind;
  std::string Choices::* choice;
  IngressConfig::Named IngressConfig::* named;
};

constexpr NamedSetting kNamedSettings[] = {
    {"configmap", "configMap", model::Kind::kConfigMap, &Choices::config_map,
     &IngressConfig::config_map},
    {"tcp-services-configmap", "tcpServices", model::Kind::kConfigMap, &Choices::tcp_services,
     &IngressConfig::tcp_services},
    {"udp-services-configmap", "udpServices", model::Kind::kConfigMap, &Choices::udp_services,
     &IngressConfig::udp_services},
    {"default-ssl-certificate", "defaultCertificate", model::Kind::kSecret,
     &Choices::default_certificate, &IngressConfig::default_certificate},
    {"default-backend-service", "defaultBackend", model::Kind::kService, &Choices::default_backend,
     &IngressConfig::default_backend},
};

const Controller* ChooseController(const std::vector<std::string>& classes, Estate& estate) {
  const Controller* chosen = nullptr;
  for (const Controller& controller : estate.controllers) {
    const std::string_view name = controller.Argument("ingress-class", "nginx");
    if (std::ranges::count(classes, name) == 0) {
      estate.warnings.push_back(absl::StrCat(controller.name, " serves another class. To check ",
                                             "that, run again with --ingress-class ", name, "."));
    } else if (chosen == nullptr) {
      chosen = &controller;
    } else if (controller.arguments != chosen->arguments) {
      estate.warnings.push_back(absl::StrCat("The arguments of ", controller.name,
                                             " are not used, but those of ", chosen->name, "."));
    }
  }
  return chosen;
}

absl::Status TakeOver(const NamedSetting& setting, const Choices& choices,
                      const Controller& controller, Estate& estate, IngressConfig& config) {
  static const LazyRE2 kNamed = {"([a-z0-9][-a-z0-9]*)/([a-z0-9][-.a-z0-9]*)"};
  const bool given = !(choices.*setting.choice).empty();
  const std::string_view text = given ? choices.*setting.choice : controller.Argument(setting.flag);
  if (text.empty()) return absl::OkStatus();
  model::ObjectKey key{setting.kind};
  if (!RE2::FullMatch(text, *kNamed, &key.ns, &key.name)) {
    return absl::InvalidArgumentError(absl::StrCat(given ? "" : "in " + controller.name + ", ",
                                                   "--", setting.flag, " is \"", text,
                                                   "\". Give that flag as NAMESPACE/NAME."));
  }
  if (estate.Find(key) == nullptr) {
    const bool unseen = estate.unseen.contains(key);
    const std::string what = absl::StrCat(key.ToString(), ", named by --", setting.flag, ", ");
    if (!unseen && given) return absl::NotFoundError(what + "does not exist.");
    // ingress-nginx does without it, whereas we would take it for a lost guard.
    estate.warnings.push_back(what + (unseen ? "was not seen, so what it sets is not checked."
                                             : "does not exist, so it is left out."));
    if (!unseen) return absl::OkStatus();
    if (key.kind == model::Kind::kConfigMap) {
      estate.objects[key] = std::make_shared<const model::Object>(
          model::Object{.key = key, .origin = model::Origin::kCluster, .spec = model::Data()});
    }
  }
  config.*setting.named = {key.ns, key.name};
  return absl::OkStatus();
}

const model::KindInfo* KindNamed(std::string_view name, std::string_view model::KindInfo::* by) {
  const auto found = std::ranges::find(model::AllKinds(), name, by);
  return found == model::AllKinds().end() ? nullptr : &*found;
}

Node GrantEnd(model::Kind kind, std::string_view key, std::string_view value) {
  const model::KindInfo& info = model::InfoOf(kind);
  return Map({{"group", String(info.group)}, {"kind", String(info.name)}, {key, String(value)}});
}

}  // namespace

absl::StatusOr<Plan> FirstPlan(const Choices& choices, Estate& estate) {
  Plan plan{.ns = choices.ns, .gateway_class = choices.gateway_class};
  IngressConfig& config = plan.config;
  config.classes = choices.classes;
  config.waive = choices.waive;
  config.publish_status = false;
  const Controller* found = ChooseController(choices.classes, estate);
  const Controller controller = found != nullptr ? *found : Controller();
  plan.controller = controller.name;
  for (const NamedSetting& setting : kNamedSettings) {
    ABSL_RETURN_IF_ERROR(TakeOver(setting, choices, controller, estate, config));
  }
  if (found == nullptr && choices.config_map.empty()) {
    estate.warnings.emplace_back(
        "No controller was found, so its ConfigMap is not checked. Name it with --configmap.");
  }
  const auto is_on = [&](std::string_view flag) {
    return model::ParseNginxFlag(controller.Argument(flag)).value_or(false);
  };
  const auto passes_through = [](const auto& entry) {
    const auto* ingress = entry.second->template if_is<model::Ingress>();
    return ingress != nullptr && ingress->IsOn("ssl-passthrough");
  };
  config.watch_without_class = choices.watch_without_class || is_on("watch-ingress-without-class");
  config.ssl_passthrough = found != nullptr ? is_on("enable-ssl-passthrough")
                                            : std::ranges::any_of(estate.objects, passes_through);
  for (const char* flag : {"watch-namespace", "watch-namespace-selector"}) {
    if (controller.Argument(flag).empty()) continue;
    estate.warnings.push_back(absl::StrCat(
        controller.name, " has --", flag, ", but the Ingresses of all namespaces are checked, ",
        "and would be served. To narrow that, set config.kubernetes.watch_namespaces."));
  }
  const std::string_view prefix = controller.Argument("annotations-prefix");
  if (!prefix.empty() && absl::StrCat(prefix, "/") != model::kNginxAnnotationPrefix) {
    return absl::FailedPreconditionError(absl::StrCat(
        controller.name, " reads annotations that begin with ", prefix, ". Cuttle would pass over ",
        "them, guards too. Rename them to ", model::kNginxAnnotationPrefix, " first."));
  }
  return plan;
}

void ShareHosts(const std::vector<model::ObjectPtr>& ingresses, Plan& plan) {
  std::map<std::string, std::set<std::string>> users;
  for (const model::ObjectPtr& ingress : ingresses) {
    for (const std::string& host : ingress->as<model::Ingress>().NamedHosts()) {
      users[host].insert(ingress->key.ns);
    }
  }
  for (const auto& [host, own] : users) {
    std::set<std::string> all = own;
    const size_t dot = std::min(host.find('.'), host.size());
    if (const auto wildcard = users.find("*" + host.substr(dot)); wildcard != users.end()) {
      all.insert(wildcard->second.begin(), wildcard->second.end());
    }
    if (all.size() > 1) plan.config.shared_hosts.push_back({host, {all.begin(), all.end()}});
  }
}

bool AsksForExternalNames(std::string_view message) {
  return message.ends_with("turn on kubernetes.allow_external_names.");
}

bool Permit(std::string_view message, Plan& plan) {
  // As CheckGrant and CheckDestination word it.
  static const LazyRE2 kRefusal = {
      R"((\w+) ([-a-z0-9]+)/([-.a-z0-9]+) is in another namespace, so [^.]*\. )"
      R"(Add a ReferenceGrant in [-a-z0-9]+ that allows (\w+) from ([-a-z0-9]+)\.$)"};
  if (AsksForExternalNames(message)) return !std::exchange(plan.allow_external_names, true);
  Grant grant;
  std::string to_kind;
  std::string from_plural;
  if (!RE2::PartialMatch(message, *kRefusal, &to_kind, &grant.to.ns, &grant.to.name, &from_plural,
                         &grant.from_ns)) {
    return false;
  }
  const model::KindInfo* to = KindNamed(to_kind, &model::KindInfo::name);
  const model::KindInfo* from =
      KindNamed(absl::AsciiStrToLower(from_plural), &model::KindInfo::plural);
  if (to == nullptr || from == nullptr) return false;
  grant.to.kind = to->kind;
  grant.from_kind = from->kind;
  return plan.grants.insert(std::move(grant)).second;
}

const model::StringMap& ControllerOptions(const Plan& plan, const Estate& estate) {
  static const auto* const kNone = new model::StringMap;
  const auto& [ns, name] = plan.config.config_map;
  const auto found = estate.objects.find({model::Kind::kConfigMap, ns, name});
  return found == estate.objects.end() ? *kNone : found->second->as<model::Data>().entries;
}

Node HelmValues(const Plan& plan) {
  const IngressConfig& config = plan.config;
  Node ingress = Map({{"classes", model::StringList(config.classes)},
                      {"publishStatus", model::Bool(config.publish_status)}});
  if (config.watch_without_class) model::Set(ingress, "watchWithoutClass", model::Bool(true));
  if (config.ssl_passthrough) model::Set(ingress, "sslPassthrough", model::Bool(true));
  for (const NamedSetting& setting : kNamedSettings) {
    const auto& [ns, name] = config.*setting.named;
    if (!name.empty()) model::Set(ingress, setting.helm_value, String(absl::StrCat(ns, "/", name)));
  }
  std::vector<Node> shared;
  shared.reserve(config.shared_hosts.size());
  for (const auto& [host, namespaces] : config.shared_hosts) {
    shared.push_back(Map({{"host", String(host)}, {"namespaces", model::StringList(namespaces)}}));
  }
  if (!shared.empty()) model::Set(ingress, "sharedHosts", model::List(std::move(shared)));
  if (!config.waive.empty()) model::Set(ingress, "waive", model::StringList(config.waive));

  Node values = Map({{"ingress", std::move(ingress)}});
  if (plan.allow_external_names) {
    model::Set(values, "config",
               Map({{"kubernetes", Map({{"allow_external_names", model::Bool(true)}})}}));
  }
  return values;
}

std::vector<Node> ReferenceGrants(const std::set<Grant>& grants) {
  std::map<std::tuple<std::string, model::Kind, std::string>, std::vector<Node>> targets;
  for (const auto& [from_kind, from_ns, to] : grants) {
    targets[{to.ns, from_kind, from_ns}].push_back(GrantEnd(to.kind, "name", to.name));
  }
  std::vector<Node> documents;
  for (const auto& [key, to] : targets) {
    const auto& [ns, from_kind, from_ns] = key;
    for (size_t first = 0; first < to.size(); first += kMaxGrantTargets) {
      // No namespace has a dot, so the names of two grants cannot meet.
      std::string name = absl::StrCat(model::InfoOf(from_kind).plural, "-from-", from_ns);
      if (first > 0) absl::StrAppend(&name, ".", first / kMaxGrantTargets + 1);
      const size_t end = std::min(first + kMaxGrantTargets, to.size());
      documents.push_back(Map({
          {"apiVersion", String(absl::StrCat(model::kGatewayGroup, "/v1beta1"))},
          {"kind", String("ReferenceGrant")},
          {"metadata", Map({{"name", String(name)}, {"namespace", String(ns)}})},
          {"spec", Map({{"from", model::List({GrantEnd(from_kind, "namespace", from_ns)})},
                        {"to", model::List({to.begin() + first, to.begin() + end})}})},
      }));
    }
  }
  return documents;
}

}  // namespace cuttle::migrate
