#include "agent/policy/nodes.h"

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace cuttle::policy {

using model::Node;

Node Bool(bool value) { return {.type = Node::Type::kBool, .text = value ? "true" : "false"}; }

Node Time(model::Duration duration) { return model::String(absl::StrCat(duration.count(), "ms")); }

Node Strings(const std::vector<std::string>& strings) {
  Node list = model::List({});
  for (const std::string& text : strings) list.children.push_back(model::String(text));
  return list;
}

model::Duration DurationOf(const Node& node) {
  absl::Duration duration;
  return absl::ParseDuration(node.text, &duration) ? absl::ToChronoMilliseconds(duration)
                                                   : model::Duration();
}

}  // namespace cuttle::policy
