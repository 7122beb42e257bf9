#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/model/document.h"

// Builds documents, writes them as JSON and compares them. Pure.
namespace cuttle::model {

Node String(std::string_view text);
Node Integer(int64_t number);
Node List(std::vector<Node> items);
Node Map(std::initializer_list<std::pair<std::string_view, Node>> members);

// Adds or replaces a member. A null `map` becomes a map.
void Set(Node& map, std::string_view key, Node value);

std::string ToJson(const Node& node);

// Equality as the API server has it: the order of members does not count, and an empty list is as
// good as none.
bool Equivalent(const Node& a, const Node& b);

}  // namespace cuttle::model
