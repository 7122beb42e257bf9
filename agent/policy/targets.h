#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/model/object.h"

// Where policies attach. Pure: nothing here looks whether a target exists.
namespace cuttle::policy {

struct Target {
  bool operator==(const Target&) const = default;

  model::ObjectKey key;
  // A listener or a rule. Empty: the whole object.
  std::string section;
};

// Nothing if this policy cannot attach to that kind.
std::optional<Target> ResolveTarget(const model::Object& policy,
                                    const model::PolicyTarget& written);

// All of a policy's that resolve.
std::vector<Target> TargetsOf(const model::Object& policy);

bool HasSection(const model::Object& target, const std::string& name);

}  // namespace cuttle::policy
