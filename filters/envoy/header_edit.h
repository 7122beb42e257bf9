#pragma once

#include <string>
#include <vector>

namespace cuttle::envoy {
class HeaderValueOption;
}

namespace cuttle::filters {

// What an external service has asked to be done to one header.
struct HeaderEdit {
  enum class Action { kSet, kAdd, kAddIfAbsent, kSetIfPresent, kRemove };

  static HeaderEdit From(const envoy::HeaderValueOption& option);

  // `fields` is an sdk::Fields, or has the same methods. False if the header could not be set.
  [[nodiscard]] bool ApplyTo(auto&& fields) const {
    switch (action) {
      case Action::kSet:
        return fields.Set(name, value);
      case Action::kAdd:
        return fields.Add(name, value);
      case Action::kAddIfAbsent:
        return fields.Get(name).has_value() || fields.Add(name, value);
      case Action::kSetIfPresent:
        return !fields.Get(name).has_value() || fields.Set(name, value);
      case Action::kRemove:
        fields.Remove(name);
        return true;
    }
    return false;
  }

  std::string name;  // In lower case.
  std::string value = {};
  Action action = Action::kSet;
};

using HeaderEdits = std::vector<HeaderEdit>;

}  // namespace cuttle::filters
