#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "agent/model/kind.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::translate {

// A resource that is referred to by name and translated on its own, so that endpoints and
// certificates change without their users being translated again.
struct Need {
  enum class Form : uint8_t { kTcpEndpoints, kUdpEndpoints, kKeyPair, kCaBundle };

  [[nodiscard]] std::string ResourceName() const;

  auto operator<=>(const Need&) const = default;

  // A Service, Secret or ConfigMap.
  model::ObjectKey object;
  Form form = Form::kTcpEndpoints;
  // The Service's.
  int port = 0;
};

// What one object adds to the snapshot. Several may yield a resource of the same name, which must
// then be the same resource.
struct Output {
  // Notes the need, and returns the name to refer to it by.
  std::string Require(Need need);

  std::vector<v1::Resource> resources;
  std::vector<Need> needs;
};

void SetSource(const model::ObjectKey& key, v1::Source& source);

}  // namespace cuttle::translate
