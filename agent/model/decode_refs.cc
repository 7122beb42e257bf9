// The references between objects, which many kinds share.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/model/decoders.h"

namespace cuttle::model {

Ref ReadRef(const Field& field, std::string_view kind, std::string_view group) {
  const auto member = [&](std::string_view name) {
    return kind.empty() ? field.Required(name) : field[name];
  };
  return {.group = member("group").String(Format::kGroup, group),
          .kind = member("kind").String(Format::kKind, kind),
          .ns = field["namespace"].String(Format::kDnsLabel),
          .name = field.Required("name").String(Format::kName)};
}

std::optional<Ref> DecodeRef(const Field& field, std::string_view kind, std::string_view group) {
  if (!field.Members({"group", "kind", "name", "namespace"})) return std::nullopt;
  return ReadRef(field, kind, group);
}

std::optional<Ref> DecodeLocalRef(const Field& field) {
  if (!field.Members({"group", "kind", "name"})) return std::nullopt;
  return ReadRef(field);
}

Backend ReadBackendRef(const Field& field) {
  Backend backend{.target = ReadRef(field, "Service")};
  const bool service = backend.target.group.empty() && backend.target.kind == "Service";
  backend.port = (service ? field.Required("port") : field["port"]).PortNumber();
  return backend;
}

std::vector<PolicyTarget> DecodeTargets(const Field& field, bool sections) {
  std::vector<PolicyTarget> targets;
  for (const Field& item : field.NonEmptyItems(16)) {
    if (sections) {
      item.Members({"group", "kind", "name", "sectionName"});
    } else {
      item.Members({"group", "kind", "name"});
    }
    PolicyTarget target{ReadRef(item), item["sectionName"].String(Format::kDnsName)};
    if (std::ranges::any_of(targets, [&](const PolicyTarget& other) {
          return other.ref == target.ref && (other.section == target.section ||
                                             other.section.empty() || target.section.empty());
        })) {
      item.Invalid(sections ? "repeats an earlier target. Give each its own sectionName."
                            : "repeats an earlier target.");
    }
    targets.push_back(std::move(target));
  }
  return targets;
}

PolicyTarget ReadPolicyTarget(const Field& field) {
  const Node& node = field.node();
  PolicyTarget target{
      {.group = node["group"].text, .kind = node["kind"].text, .name = node["name"].text},
      node["sectionName"].text};
  const std::string_view usual = target.ref.kind == "OctopusRoute" ? kOctopusGroup
                                 : target.ref.kind == "Ingress"    ? kNetworkingGroup
                                                                   : kGatewayGroup;
  if (FindKind(usual, target.ref.kind) == nullptr) return target;
  const std::string group = target.ref.group.substr(0, target.ref.group.find('/'));
  if (!group.empty() && group != usual && group != kGatewayGroup && group != kOctopusGroup) {
    field["group"].NotSupported(absl::StrCat(Quote(group), " is not ", usual, "."));
  }
  target.ref.group = usual;
  return target;
}

std::vector<ParentRef> ReadAncestors(const Node& status) {
  std::vector<ParentRef> ancestors;
  for (const auto& [list, key] :
       {std::pair("ancestors", "ancestorRef"), std::pair("parents", "parentRef")}) {
    for (const Node& entry : status[list].children) {
      if (entry["controllerName"].text != kControllerName) continue;
      const Node& ref = entry[key];
      ancestors.push_back(
          {ref["group"].text, ref["kind"].text, ref["namespace"].text, ref["name"].text});
    }
  }
  return ancestors;
}

}  // namespace cuttle::model
