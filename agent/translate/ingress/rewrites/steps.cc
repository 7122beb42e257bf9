#include "agent/translate/ingress/rewrites/steps.h"

#include <algorithm>
#include <utility>

#include "agent/translate/core/problem.h"

namespace cuttle::translate::ingress {

using model::Map;
using model::Node;
using model::String;

Node Equals(std::string_view value, std::string_view other) {
  return Map({{"value", String(value)}, {"equals", String(other)}});
}

Node Matches(std::string_view value, std::string_view regex) {
  return Map({{"value", String(value)}, {"matches", String(regex)}});
}

Nodes Matches(std::string_view value, const v1::PathSearch& search) {
  Nodes conditions;
  for (const std::string& regex : search.also()) conditions.push_back(Matches(value, regex));
  for (const std::string& regex : search.unless()) conditions.push_back(Not(Matches(value, regex)));
  conditions.push_back(Matches(value, search.regex()));
  return conditions;
}

Node NotEmpty(std::string_view value) { return Not(Equals(value, "")); }

Node Not(Node condition) {
  model::Set(condition, "negate", model::Bool(true));
  return condition;
}

Node When(const Nodes& conditions, Node node) {
  Nodes all = conditions;
  Append(node["when"].children, all);
  SetList(node, "when", std::move(all));
  return node;
}

Node AssignmentOf(std::string_view name, std::string_view value) {
  return Map({{"name", String(name)}, {"value", String(value)}});
}

Node SetStep(std::string_view name, std::string_view value) {
  return Map({{"set", AssignmentOf(name, value)}});
}

Node StopStep() { return Map({{"stop", model::Bool(true)}}); }

Node RewriteStep(const v1::PathSearch& search, std::string_view to, std::string_view flag) {
  Nodes lookarounds = Matches("$uri", search);
  lookarounds.pop_back();
  Node rewrite =
      Map({{"regex", String(search.regex())}, {"to", String(to)}, {"flag", String(flag)}});
  return When(lookarounds, Map({{"rewrite", std::move(rewrite)}}));
}

Node ReturnStep(int status, std::string_view text) {
  constexpr int kRedirects[] = {301, 302, 303, 307, 308};
  Node respond = Map({{"status", model::Integer(status)}});
  if (!text.empty()) {
    model::Set(respond, std::ranges::count(kRedirects, status) > 0 ? "location" : "text",
               String(text));
  }
  return Map({{"respond", std::move(respond)}});
}

bool IsAbsoluteTarget(std::string_view text) {
  return text.starts_with("http://") || text.starts_with("https://") || text.starts_with("$scheme");
}

Node HeaderEdit(std::string_view action, std::string_view name, std::string_view value) {
  Node edit = Map({{"name", String(name)}, {"action", String(action)}});
  if (!value.empty()) model::Set(edit, "value", String(value));
  return edit;
}

bool Answers(const Nodes& steps, int status) {
  return std::ranges::any_of(steps, [&](const Node& step) {
    const int64_t given =
        step.Find("rewrite") != nullptr ? 302 : step["respond"]["status"].integer();
    return (given > 0 && given >= status) || Answers(step["then"].children, status);
  });
}

void SetList(Node& map, std::string_view key, Nodes items) {
  if (!items.empty()) model::Set(map, key, model::List(std::move(items)));
}

}  // namespace cuttle::translate::ingress
