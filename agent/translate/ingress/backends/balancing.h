#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "agent/translate/ingress/common/location.h"

// Balancing and affinity. As in ingress-nginx they belong to a Service's port, whichever of the
// Ingresses that use it has the annotations.
namespace cuttle::translate::ingress {

// It lives as long as its location.
class PortOptions {
 public:
  // `user` is the Ingress that has `backend`.
  PortOptions(Location& location, const model::Object& user, const model::IngressBackend& backend);

  // A key to hash becomes the location's variable of this name.
  void SetBalancing(std::string_view variable, BackendConnection& connection) const;
  [[nodiscard]] std::optional<v1::Affinity> Affinity() const;

 private:
  // The annotations of the oldest user that has this one, or else the ConfigMap.
  [[nodiscard]] OptionReader Oldest(std::string_view name) const;

  Location& location_;
  // The oldest first.
  std::vector<const model::Object*> users_;
};

}  // namespace cuttle::translate::ingress
