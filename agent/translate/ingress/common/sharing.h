#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/core/view.h"

// Which namespaces may use a host.
namespace cuttle::translate::ingress {

// `namespaces` is sorted, and "*" stands for any.
inline bool ListsNamespace(const std::vector<std::string>& namespaces, std::string_view ns) {
  return std::ranges::binary_search(namespaces, "*") || std::ranges::binary_search(namespaces, ns);
}

// Whether an Ingress may have paths on the host.
inline bool MayUse(const model::IngressHost& host, const model::Object& ingress, View& view) {
  return ingress.key.ns == host.owner || ListsNamespace(host.shared_with, ingress.key.ns) ||
         IsTrusted(ingress, view);
}

}  // namespace cuttle::translate::ingress
