#pragma once

#include <set>
#include <string>
#include <vector>

#include "agent/model/document.h"
#include "agent/model/kind.h"

// Gateway API objects that stand for those of another front end.
namespace cuttle::translate {

struct EmitOptions {
  // The Gateways' namespace, which must be the administrator's, and their class.
  std::string ns;
  std::string gateway_class;
  // The Services whose named ports have made-up numbers.
  std::set<model::ObjectKey> stand_ins;
};

// What an emitted object does otherwise than its source.
struct Shortfall {
  bool operator==(const Shortfall&) const = default;

  std::string message;
  // It may concern a guard, so a rule answers 500.
  bool closes = false;
};

struct Emitted {
  model::Node document;
  std::vector<Shortfall> shortfalls;
};

}  // namespace cuttle::translate
