#pragma once

#include <set>
#include <string>
#include <string_view>

#include "agent/model/object.h"
#include "agent/translate/core/routes/chain.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// A key or token that one namespace checks opens all routes that it guards. So unless that
// namespace says to forward it, no other's backend may see it, nor any filter of another's that
// could pass it on. This adds `credentials` filters to a rule's `chain`, wherever what must be
// hidden changes:
//
//   withhold, the route's forwardAuth, restore, the Gateway's apiKey, withhold, the backend
void WithholdCredentials(const model::Object& route, View& view, Chain& chain);

// The same for the filters of a listener, which `owner` has. They run ahead of `later`, which is
// what its routes inherit. `shared`: it admits routes of other namespaces.
void WithholdBeforeRouting(const model::Object& owner, const Chain& later, bool shared, View& view,
                           Chain& chain);

// The parts of a request that hold credentials of `later` which the tenant `ns` must not see.
struct Withheld {
  // In lower case.
  std::set<std::string> headers;
  bool query = false;
};
Withheld WithheldFrom(std::string_view ns, const model::Object& owner, const Chain& later,
                      View& view);

}  // namespace cuttle::translate
