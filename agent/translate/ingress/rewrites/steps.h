#pragma once

#include <string_view>
#include <vector>

#include "agent/model/compose.h"
#include "cuttle/v1/route.pb.h"

// The parts of the settings `transform` and `headers`. Texts may have variables. Pure.
namespace cuttle::translate::ingress {

using Nodes = std::vector<model::Node>;

model::Node Equals(std::string_view value, std::string_view other);
// `regex` is RE2's.
model::Node Matches(std::string_view value, std::string_view regex);
// The last of these sets the groups.
Nodes Matches(std::string_view value, const v1::PathSearch& search);
model::Node NotEmpty(std::string_view value);
model::Node Not(model::Node condition);

// A step or an edit, which now also depends on these conditions.
model::Node When(const Nodes& conditions, model::Node node);

model::Node AssignmentOf(std::string_view name, std::string_view value);
model::Node SetStep(std::string_view name, std::string_view value);
model::Node StopStep();
model::Node RewriteStep(const v1::PathSearch& search, std::string_view to, std::string_view flag);
// As nginx's `return`: `text` is the Location of a redirect, and otherwise the body.
model::Node ReturnStep(int status, std::string_view text = "");

// Whether `return` and `rewrite` take it for a URL to redirect to.
bool IsAbsoluteTarget(std::string_view text);

// `action` is set, add, remove or hide.
model::Node HeaderEdit(std::string_view action, std::string_view name, std::string_view value = "");

// Whether any of the steps may answer with `status` or above.
bool Answers(const Nodes& steps, int status = 0);

// Leaves out a list that is empty.
void SetList(model::Node& map, std::string_view key, Nodes items);

}  // namespace cuttle::translate::ingress
