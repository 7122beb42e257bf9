#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/model/kind.h"

// How one object names another.
namespace cuttle::model {

// To another object. An empty `ns` is the referrer's own.
struct Ref {
  bool operator==(const Ref&) const = default;

  // The key of what it names, if that is of one of our kinds.
  [[nodiscard]] std::optional<ObjectKey> Resolve(std::string_view own_ns) const;
  // "Service", or "example.com/Bucket".
  [[nodiscard]] std::string QualifiedKind() const;

  std::string group;
  std::string kind;
  std::string ns;
  std::string name;
};

struct PolicyTarget {
  bool operator==(const PolicyTarget&) const = default;

  Ref ref;
  std::string section;
};

}  // namespace cuttle::model
