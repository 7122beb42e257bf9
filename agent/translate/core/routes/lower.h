#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/routes/result.h"

namespace cuttle::translate {

// What has been found wrong with a route under one of its parents.
struct Findings {
  std::vector<size_t> invalid_rules;
  Problems invalid;
  Problems unresolved;
  Problems degraded;
  Problems shadows;
};

// A route of any kind, in each scope that it is served in. Listeners with the same policies and
// backends share one Route resource. It lives within one translation.
class Variants {
 public:
  Variants(const model::Object& route, View& view, RouteResult& result)
      : route_(route), view_(view), result_(result) {}

  // Serves the route on a listener of `parent`, for `hostnames` or with none for all of its hosts.
  // If `named` is null, each hostname gets the OctopusGateway that has it.
  void Attach(const Parent& parent, const ParentListener& listener,
              const std::vector<std::string>& hostnames, const model::Object* named,
              Findings& findings);

  // Finds the faults of a route that no listener takes.
  void Check(const Parent& parent, Findings& findings);

  // Moves the resources into the result.
  void Publish();

 private:
  // The Gateway, whether the traffic is opaque, the listener and the OctopusGateway.
  using Key = std::tuple<model::ObjectKey, bool, std::string, std::string>;

  RulesResult& VariantFor(const Scope& scope, Findings& findings);
  // Of the routes that make this claim, one that outranks this one. Null if there is none.
  const model::Object* Rival(Claim claim);
  void FindShadows(const std::string& listener, const std::string& hostname, const v1::Route& route,
                   Problems& shadows);

  const model::Object& route_;
  View& view_;
  RouteResult& result_;
  std::map<Key, RulesResult> variants_;
  size_t shadow_claims_ = 0;
};

// The hostnames of a route that a listener has some of.
std::vector<std::string> Intersect(const std::vector<std::string>& hostnames,
                                   const ParentListener& listener);

// Whether a listener's allowedRoutes let the route in.
bool Admits(const ParentListener& listener, const model::Object& route, View& view);

}  // namespace cuttle::translate
