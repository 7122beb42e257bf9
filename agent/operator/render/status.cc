#include "agent/operator/render/status.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"

namespace cuttle::lifecycle {
namespace {

constexpr std::string_view kOwnerCondition = "operator.cuttle.dev/Degraded";
constexpr size_t kMaxLines = 20;
constexpr size_t kMaxLine = 1000;

std::string Message(std::vector<std::string> lines) {
  if (const size_t count = lines.size(); count > kMaxLines) {
    lines.resize(kMaxLines);
    lines.push_back(absl::StrCat("And ", count - kMaxLines, " more."));
  }
  for (std::string& line : lines) line.resize(Truncate(line, kMaxLine).size());
  return absl::StrJoin(lines, "\n");
}

Node Condition(std::string_view type, bool state, std::string_view reason, std::string_view message,
               const Node& conditions, absl::Time now) {
  const Node& old = conditions.Item("type", type);
  const std::string_view status = state ? "True" : "False";
  return Map({{"type", String(type)},
              {"status", String(status)},
              {"reason", String(reason)},
              {"message", String(message)},
              {"lastTransitionTime",
               old["status"].text == status
                   ? old["lastTransitionTime"]
                   : String(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", now, absl::UTCTimeZone()))}});
}

}  // namespace

Node RenderStatus(const Plan& plan, const Node& live, absl::Time now) {
  std::vector<std::string> faults;
  std::vector<std::string> waits;
  bool available = true;
  for (const Unit& unit : plan.units) {
    for (const std::string& fault : unit.faults) faults.push_back(Attributed(unit, fault));
    for (const std::string& wait : unit.waits) waits.push_back(Attributed(unit, wait));
    available &= unit.available;
  }
  const std::vector<std::string>& worst = faults.empty() ? waits : faults;
  const std::string summary = worst.empty() ? "" : Message({worst.front()});
  const Node& old = live["conditions"];
  return Map({{"message", String(summary)},
              {"conditions",
               List({Condition("Available", available, available ? "AsExpected" : "NotServing",
                               available ? "" : summary, old, now),
                     Condition("Progressing", !waits.empty(),
                               waits.empty() ? "AsExpected" : "Waiting", Message(waits), old, now),
                     Condition("Degraded", !faults.empty(),
                               faults.empty() ? "AsExpected" : "NeedsAttention", Message(faults),
                               old, now)})}});
}

std::optional<Node> RenderOwnerConditions(const Unit& unit, absl::Time now) {
  const Node& old = (*unit.owner)["status"]["conditions"];
  Node wanted;
  if (!unit.faults.empty()) {
    wanted = Condition(kOwnerCondition, true, "NeedsAttention", Message(unit.faults), old, now);
    Put(wanted, {"observedGeneration"}, (*unit.owner)["metadata"]["generation"]);
  }
  if (model::Equivalent(wanted, old.Item("type", kOwnerCondition))) return std::nullopt;

  Node conditions = List(old.children);
  std::erase_if(conditions.children,
                [](const Node& condition) { return condition["type"].text == kOwnerCondition; });
  Append(conditions, {}, std::move(wanted));
  return conditions;
}

}  // namespace cuttle::lifecycle
