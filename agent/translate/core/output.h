#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/kind.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::translate {

// A resource that is referred to by name and translated on its own, so that endpoints and
// certificates change without their users being translated again.
struct ResourceRef {
  enum class Type : uint8_t { kTcpEndpoints, kUdpEndpoints, kOwnEndpoints, kKeyPair, kCaBundle };

  [[nodiscard]] std::string ResourceName() const;

  auto operator<=>(const ResourceRef&) const = default;

  // A Service, a backend that has endpoints of its own, or what holds the certificates.
  model::ObjectKey object;
  Type type = Type::kTcpEndpoints;
  // The Service's.
  int port = 0;
};

// What one object adds to the snapshot. Several may yield a resource of the same name, which must
// then be the same resource.
struct Output {
  // Notes the reference, and returns the name to refer to it by.
  std::string Refer(ResourceRef ref);
  v1::Resource& Add(std::string_view name);
  // Adds it, unless one of its kind and name is there.
  void AddOnce(v1::Resource resource);

  std::vector<v1::Resource> resources;
  // Those that were made once for many objects.
  std::vector<std::shared_ptr<const v1::Resource>> shared;
  std::vector<ResourceRef> refs;
};

// Marks a resource as the config file's.
void SetConfigSource(std::string_view name, v1::Source& source);

}  // namespace cuttle::translate
