#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "agent/model/compose.h"
#include "agent/model/document.h"

// Edits and prints the Kubernetes objects that the operator renders. Pure.
namespace cuttle::lifecycle {

using model::Integer;
using model::List;
using model::Map;
using model::Node;
using model::String;

// Keys from a document's root down.
using Path = std::initializer_list<std::string_view>;

// Parses a literal of ours.
Node Yaml(std::string_view literal);

// The node at `path`, which is made if need be. It lasts until its parent is changed.
Node& At(Node& root, Path path);
// These two ignore a null `value`.
void Put(Node& root, Path path, Node value);
void Append(Node& root, Path path, Node value);
void Erase(Node& map, std::string_view key);

// The fields that tell apart the items of the list with this key. None: it is replaced whole.
std::span<const std::string_view> MergeKeys(std::string_view list);
// Whether two items of that list are the same one.
bool SameItem(std::string_view list, const Node& a, const Node& b);

// Merges maps and the lists that have MergeKeys, replaces all else, and removes what is null.
void Patch(Node& target, const Node& patch);

// Whether all that `part` says is so in `whole`.
bool Contains(const Node& whole, const Node& part);

std::string ToYaml(const Node& node);

}  // namespace cuttle::lifecycle
