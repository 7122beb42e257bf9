#include "agent/model/object.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "common/ip.h"

namespace cuttle::model {
namespace {

// The order of Path() for keys in different namespaces. Sorting asks too often for that to be
// built.
bool NamespacePrecedes(const ObjectKey& a, const ObjectKey& b) {
  if (a.ns.empty() || b.ns.empty()) return a.Path() < b.Path();
  const auto [in_a, in_b] = std::ranges::mismatch(a.ns, b.ns);
  return (in_a == a.ns.end() ? '/' : *in_a) < (in_b == b.ns.end() ? '/' : *in_b);
}

}  // namespace

std::optional<ObjectKey> Ref::Resolve(std::string_view own_ns) const {
  const KindInfo* info = FindKind(group, kind);
  if (info == nullptr) return std::nullopt;
  if (!info->namespaced) return ObjectKey{info->kind, "", name};
  return ObjectKey{info->kind, ns.empty() ? std::string(own_ns) : ns, name};
}

std::string Ref::QualifiedKind() const {
  return group.empty() ? kind : absl::StrCat(group, "/", kind);
}

bool Object::operator==(const Object&) const = default;

Status Object::EmptyStatus() const {
  return {.key = key, .origin = origin, .uid = uid, .generation = generation};
}

bool LabelRequirement::IsMetBy(const StringMap& labels) const {
  const auto label = labels.find(key);
  if (op == "Exists" || op == "DoesNotExist") return (label != labels.end()) == (op == "Exists");
  const bool listed = label != labels.end() && std::ranges::count(values, label->second) > 0;
  return listed != (op == "NotIn");
}

std::vector<LabelRequirement> ReadSelector(const Node& selector) {
  std::vector<LabelRequirement> all;
  for (const Node& label : selector["matchLabels"].children)
    all.push_back({label.key, "In", {label.text}});
  // Their order is no change.
  std::ranges::sort(all, {}, &LabelRequirement::key);
  for (const Node& item : selector["matchExpressions"].children) {
    all.push_back({item["key"].text, item["operator"].text});
    for (const Node& value : item["values"].children) all.back().values.push_back(value.text);
  }
  return all;
}

std::span<const PolicyTarget> PolicyTargetsOf(const Object* object) {
  using Targets = std::span<const PolicyTarget>;
  const auto of = [](const auto& spec) {
    if constexpr (requires { Targets((*spec).targets); }) return Targets((*spec).targets);
    return Targets();
  };
  return object != nullptr ? std::visit(of, object->spec) : Targets();
}

bool Precedes(const Object& a, const Object& b) {
  if (a.created != b.created) return a.created < b.created;
  if (a.key.ns != b.key.ns) return NamespacePrecedes(a.key, b.key);
  return std::tie(a.key.name, a.key.kind) < std::tie(b.key.name, b.key.kind);
}

bool Outranks(const Object& a, const Object& b) {
  const auto rank = [](const Object& object) {
    const auto* octopus = object.if_is<OctopusRoute>();
    return std::tuple(octopus != nullptr ? octopus->route.priority : 0,
                      InfoOf(object.key.kind).rank);
  };
  return rank(a) != rank(b) ? rank(a) > rank(b) : Precedes(a, b);
}

std::optional<std::string> CanonicalIp(std::string_view text) {
  const std::optional<Ip> ip = Ip::Parse(text);
  return ip ? std::optional(ip->ToString()) : std::nullopt;
}

}  // namespace cuttle::model
