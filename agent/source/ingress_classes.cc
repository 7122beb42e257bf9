#include "agent/source/ingress_classes.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "agent/model/object.h"
#include "agent/source/manifest_files.h"

namespace cuttle::source {
namespace {

using model::Kind;
using model::Node;
using model::ObjectKey;

// Adds the documents in `node` that would be ours as Ingresses. They may have any fault.
void FindOurs(const Node& node, const IngressClasses& classes, std::set<ObjectKey>& ours) {
  for (const Node& item : (node.is_list() ? node : node["items"]).children) {
    FindOurs(item, classes, ours);
  }
  std::string_view name = node["spec"]["ingressClassName"].text;
  if (name.empty()) name = node["metadata"]["annotations"]["kubernetes.io/ingress.class"].text;
  // A Service often has the name of its Ingress, and never a class.
  const std::string& kind = node["kind"].text;
  const bool may_be_ingress =
      !name.empty() || kind.empty() || absl::StartsWithIgnoreCase(kind, "in");
  if (may_be_ingress && classes.Has(name)) ours.insert(model::KeyOf(Kind::kIngress, node));
}

}  // namespace

void IngressClasses::NoteDefault(const model::Object& object) {
  const auto* ingress_class = object.if_is<model::IngressClass>();
  classless_ |= ingress_class != nullptr && ingress_class->is_default && Has(object.key.name);
}

bool IngressClasses::Has(std::string_view name) const {
  return name.empty() ? classless_ : std::ranges::count(names_, name) > 0;
}

bool IngressClasses::IsOthers(const model::Object& object) const {
  if (const auto* ingress = object.if_is<model::Ingress>()) return !Has(ingress->class_name);
  return object.key.kind == model::Kind::kIngressClass && !Has(object.key.name);
}

model::ManifestFile DecodeFor(const IngressClasses& classes,
                              const absl::StatusOr<std::string>& text, const std::string& path) {
  model::ManifestFile file = DecodeManifestText(text, path);
  const auto is_ingress = [](const ObjectKey& key) {
    return model::InfoOf(key.kind).group == model::kNetworkingGroup;
  };
  if (std::ranges::none_of(file.refused, is_ingress)) return file;

  std::set<ObjectKey> ours;
  if (const auto documents = model::ParseLeniently(*text); documents.ok()) {
    for (const model::LenientDocument& one : *documents) FindOurs(one.root, classes, ours);
  }
  std::set<std::string> excused;
  std::erase_if(file.refused, [&](const ObjectKey& key) {
    if (!is_ingress(key) ||
        (key.kind == Kind::kIngress ? ours.contains(key) : classes.Has(key.name))) {
      return false;
    }
    if (excused.insert(key.ToString()).second)
      ++file.skipped[std::string(model::InfoOf(key.kind).name)];
    return true;
  });
  std::erase_if(file.faults,
                [&](const model::Fault& fault) { return excused.contains(fault.object); });
  return file;
}

}  // namespace cuttle::source
