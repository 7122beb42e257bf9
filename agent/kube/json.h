#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/model/document.h"

// Builds the documents that we send. Pure.
namespace cuttle::kube {

model::Node String(std::string_view text);
model::Node Integer(int64_t number);
model::Node List(std::vector<model::Node> items);
model::Node Map(std::initializer_list<std::pair<std::string_view, model::Node>> members);

// Adds or replaces a member. A null `map` becomes a map.
void Set(model::Node& map, std::string_view key, model::Node value);

std::string ToJson(const model::Node& node);

// Equality as the API server has it: the order of members does not count, and an empty list is as
// good as none.
bool Equivalent(const model::Node& a, const model::Node& b);

}  // namespace cuttle::kube
