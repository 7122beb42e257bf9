#include "agent/operator/render/component.h"

namespace cuttle::lifecycle {

std::string Attributed(const Unit& unit, const std::string& sentence) {
  return NamespaceOf(*unit.owner).empty() ? sentence : Describe(*unit.owner) + ": " + sentence;
}

void Own(const Node& owner, std::string_view component, const Settings& settings, Node& object) {
  Put(object, {"metadata", "labels", kOperatorLabel}, String(settings.ns));
  Put(object, {"metadata", "labels", kComponentLabel}, String(component));
  Put(object, {"metadata", "ownerReferences"},
      List({Map({{"apiVersion", owner["apiVersion"]},
                 {"kind", owner["kind"]},
                 {"name", String(NameOf(owner))},
                 {"uid", String(UidOf(owner))},
                 {"controller", json::Bool(true)}})}));
}

bool IsOwnedBy(const Node& object, const Node& owner) {
  const Node& controller = ControllerOf(object);
  return !controller.is_null() && controller["uid"].text == UidOf(owner);
}

}  // namespace cuttle::lifecycle
