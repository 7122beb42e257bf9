#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/routes/form.h"

namespace cuttle::translate {

// The filters of one rule, in order.
struct Chain {
  // Consecutive filters, and the setting that they come from.
  struct Link {
    const SharedFilters* filters;
    // Null for the config file's, and for those that the route asks for outside any setting.
    const policy::Merged* setting = nullptr;
    // The config file says what they do, though they are made for one route.
    bool from_config = false;
  };

  struct Fault {
    // Null if it comes from no setting.
    const policy::Layer* layer;
    std::string field;
    absl::Status status;
  };

  std::vector<Link> early;
  std::vector<Link> late;
  // With any, the rule must not be served.
  std::vector<Fault> faults;
  // The filter that answers in place of the plain 500, for a fault that has an error body.
  const SharedFilters* reply = nullptr;
};

struct ChainInputs {
  const RouteForm& route;
  const policy::Effective& effective;
  // The rule's ExternalAuth filters.
  std::vector<const SharedFilters*> external_auth;
  // Null if the route is attached to none.
  const model::Object* virtual_gateway = nullptr;
  // It is for one backend of a rule, whose own chain has what the config file adds.
  bool backend = false;
  // With `backend`: it is one part of a longer chain, and the caller withholds credentials.
  bool partial = false;
};

// No setting of `effective` may be broken.
Chain BuildChain(const ChainInputs& inputs, View& view);

}  // namespace cuttle::translate
