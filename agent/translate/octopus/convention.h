#pragma once

#include <vector>

#include "agent/translate/core/routes/form.h"

// An OctopusRoute's convention derives each request's Service from its host.
namespace cuttle::translate::octopus {

// Adds the filters that run it to the rule's layer. A script that is missing or not granted is left
// out, so that the layout decides.
void AddConvention(const model::Object& route, bool dedicated, View& view, RuleForm& rule);

// A cluster with an alias, and its endpoints, for each port of the Service that fits a pattern.
std::vector<v1::Resource> TranslateAliases(const model::ObjectKey& service,
                                           const std::vector<ServicePattern>& patterns, View& view);

}  // namespace cuttle::translate::octopus
