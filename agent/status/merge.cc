#include "agent/status/merge.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/model/compose.h"
#include "common/text.h"

namespace cuttle::status {
namespace {

using model::Condition;
using model::Integer;
using model::Kind;
using model::List;
using model::Map;
using model::Node;
using model::Set;
using model::StatusField;
using model::String;

constexpr std::string_view kGatewayApiConditions[] = {"Accepted",
                                                      "AddressesAssigned",
                                                      "Conflicted",
                                                      "DefaultGateway",
                                                      "InsecureFrontendValidationMode",
                                                      "OverlappingTLSConfig",
                                                      "PartiallyInvalid",
                                                      "Programmed",
                                                      "Ready",
                                                      "ResolvedRefs",
                                                      "SupportedVersion"};

// The schemas' limits. Passing one would have the whole write refused.
constexpr size_t kMaxMessage = 32768;
constexpr size_t kMaxConditions = 8;
constexpr size_t kMaxParents = 32;
constexpr size_t kMaxAncestors = 16;

bool IsOurs(std::string_view condition_type) {
  return condition_type.starts_with("cuttle.dev/") ||
         std::ranges::count(kGatewayApiConditions, condition_type) != 0;
}

// Of a condition that we wrote and cannot judge just now. The reasons below are found only once a
// proxy or the API server has answered. The others nearly always name a fault that we would still
// be reporting, so they are taken to be mended. At worst a proxy's answer brings one back.
bool MayStillHold(const Node& condition) {
  const std::string& reason = condition["reason"].text;
  return condition["status"].text != "False" || reason == "PortUnavailable" ||
         reason == "AddressNotUsable" || reason == "Pending" || reason == "UnsupportedVersion";
}

std::string_view NameOf(Condition::State state) {
  if (state == Condition::State::kUnknown) return "Unknown";
  return state == Condition::State::kTrue ? "True" : "False";
}

Node ToNode(const model::ParentRef& ref) {
  Node node =
      Map({{"group", String(ref.group)}, {"kind", String(ref.kind)}, {"name", String(ref.name)}});
  if (!ref.ns.empty()) Set(node, "namespace", String(ref.ns));
  if (!ref.section_name.empty()) Set(node, "sectionName", String(ref.section_name));
  if (ref.port != 0) Set(node, "port", Integer(ref.port));
  return node;
}

model::ParentRef ToRef(const Node& node) {
  return {.group = node["group"].text,
          .kind = node["kind"].text,
          .ns = node["namespace"].text,
          .name = node["name"].text,
          .section_name = node["sectionName"].text,
          .port = static_cast<int>(node["port"].integer())};
}

class Merger {
 public:
  Merger(const model::Status& desired, absl::Time now) : desired_(desired), now_(now) {}

  [[nodiscard]] Node Fields(const Node& live) const {
    Node fields = Map({});
    for (const StatusField field : model::InfoOf(desired_.key.kind).status) {
      switch (field) {
        case StatusField::kConditions:
          Set(fields, "conditions", Conditions(desired_.conditions, live["conditions"]));
          break;
        case StatusField::kObservedGeneration:
          Set(fields, "observedGeneration", Integer(desired_.generation));
          break;
        case StatusField::kLoadBalancer:
          Set(fields, "loadBalancer", LoadBalancer(live["loadBalancer"]));
          break;
        case StatusField::kSupportedFeatures:
          Set(fields, "supportedFeatures", SupportedFeatures());
          break;
        case StatusField::kListeners:
          Set(fields, "listeners", Listeners(live["listeners"]));
          break;
        case StatusField::kAddresses:
          Set(fields, "addresses", Addresses(live));
          break;
        case StatusField::kAttachedListenerSets:
          Set(fields, "attachedListenerSets", AttachedListenerSets(live));
          break;
        case StatusField::kParents:
          Set(fields, "parents", Parents("parentRef", kMaxParents, live["parents"]));
          break;
        case StatusField::kAncestors:
          Set(fields, "ancestors", Parents("ancestorRef", kMaxAncestors, live["ancestors"]));
          if (desired_.key.kind == Kind::kBackend) {
            Set(fields, "parents", Parents("parentRef", kMaxAncestors, live["parents"]));
          }
          break;
      }
    }
    return fields;
  }

 private:
  [[nodiscard]] Node One(const Condition& condition, const Node& live) const {
    // CRDs that we may not read can be upgraded without our noticing.
    const bool unreadable = condition.type == "SupportedVersion" && !condition.message.empty();
    if (condition.state == Condition::State::kUnknown && !unreadable && !live.is_null() &&
        live["observedGeneration"].integer() == desired_.generation && MayStillHold(live)) {
      return live;
    }
    const std::string_view state = NameOf(condition.state);
    // CRDs give new objects conditions dated 1970, which no controller has observed.
    bool unchanged = live["status"].text == state && !live["observedGeneration"].is_null();
    // Agents rank claims by this time, so another claim needs a new one.
    if (condition.type == model::kClaimedCondition)
      unchanged &= live["message"].text == condition.message;
    return Map({
        {"type", String(condition.type)},
        {"status", String(state)},
        {"reason", String(condition.reason)},
        {"message", String(Truncate(condition.message, kMaxMessage))},
        {"observedGeneration", Integer(desired_.generation)},
        {"lastTransitionTime",
         unchanged ? live["lastTransitionTime"]
                   : String(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", now_, absl::UTCTimeZone()))},
    });
  }

  [[nodiscard]] Node Conditions(const std::vector<Condition>& ours, const Node& live) const {
    std::vector<Node> merged;
    for (const Node& old : live.children) {
      const std::string& type = old["type"].text;
      if (const auto own = std::ranges::find(ours, type, &Condition::type); own != ours.end()) {
        merged.push_back(One(*own, old));
      } else if (!IsOurs(type)) {
        merged.push_back(old);
      }
    }
    for (const Condition& condition : ours) {
      if (merged.size() < kMaxConditions && live.Item("type", condition.type).is_null()) {
        merged.push_back(One(condition, Node()));
      }
    }
    return List(std::move(merged));
  }

  [[nodiscard]] Node SupportedFeatures() const {
    Node features = List({});
    for (const std::string& name : desired_.supported_features) {
      features.children.push_back(Map({{"name", String(name)}}));
    }
    return features;
  }

  [[nodiscard]] Node Addresses(const Node& live) const {
    Node plain = List({});
    Node full = List({});
    for (const model::Address& address : desired_.addresses) {
      plain.children.push_back(
          Map({{"type", String(address.type)}, {"value", String(address.value)}}));
      Set(full.children.emplace_back(plain.children.back()), "routability",
          String(address.routability));
    }
    if (desired_.key.kind != Kind::kGateway) return plain;
    // Most CRDs lack `routability`. If our last write lost it, so would every other.
    return WasWritten(live) && model::Equivalent(plain, live["addresses"]) ? plain : full;
  }

  // The list does not say who wrote an entry. So it is left alone while we have no address, and an
  // object that we refuse loses only ours: another controller may be serving it.
  [[nodiscard]] Node LoadBalancer(const Node& live) const {
    Node ours = List({});
    for (const model::Address& address : desired_.addresses) {
      ours.children.push_back(
          Map({{address.type == "Hostname" ? "hostname" : "ip", String(address.value)}}));
    }
    const bool refused = std::ranges::any_of(desired_.conditions, [](const Condition& condition) {
      return condition.type == "Accepted" && condition.state == Condition::State::kFalse;
    });
    if (!refused && !ours.children.empty()) return Map({{"ingress", std::move(ours)}});
    std::vector<Node> others = live["ingress"].children;
    const size_t removed = std::erase_if(others, [&ours](const Node& entry) {
      return std::ranges::any_of(
          ours.children, [&entry](const Node& own) { return model::Equivalent(own, entry); });
    });
    return removed == 0 ? live : Map({{"ingress", List(std::move(others))}});
  }

  // In a merge patch, null removes the field.
  [[nodiscard]] Node AttachedListenerSets(const Node& live) const {
    const std::optional<int> sets = desired_.attached_listener_sets;
    // The CRDs of v1.4 lack the field.
    const bool pruned = sets == 0 && WasWritten(live) && live["attachedListenerSets"].is_null();
    return sets && !pruned ? Integer(*sets) : Node();
  }

  // Whether we have written a Gateway's status for this generation.
  [[nodiscard]] bool WasWritten(const Node& live) const {
    const Node& condition = live["conditions"].Item("type", "AddressesAssigned");
    return condition["observedGeneration"].integer() == desired_.generation;
  }

  [[nodiscard]] Node Listeners(const Node& live) const {
    std::vector<Node> listeners;
    for (const model::ListenerStatus& listener : desired_.listeners) {
      std::vector<Node> kinds;
      kinds.reserve(listener.supported_kinds.size());
      for (const Kind kind : listener.supported_kinds) {
        const model::KindInfo& info = model::InfoOf(kind);
        kinds.push_back(Map({{"group", String(info.group)}, {"kind", String(info.name)}}));
      }
      std::vector<Condition> conditions = listener.conditions;
      if (!listener.claim.empty()) {
        conditions.push_back({std::string(model::kClaimedCondition), Condition::State::kTrue,
                              "Claimed", listener.claim});
      }
      const Node& old = live.Item("name", listener.name);
      listeners.push_back(Map({
          {"name", String(listener.name)},
          {"supportedKinds", List(std::move(kinds))},
          {"attachedRoutes", Integer(listener.attached_routes)},
          {"conditions", Conditions(conditions, old["conditions"])},
      }));
    }
    return List(std::move(listeners));
  }

  [[nodiscard]] Node Parents(std::string_view ref_field, size_t limit, const Node& live) const {
    const auto entry = [&](const model::ParentStatus& parent, const Node& old) {
      return Map({{ref_field, ToNode(parent.ref)},
                  {"controllerName", String(model::kControllerName)},
                  {"conditions", Conditions(parent.conditions, old["conditions"])}});
    };

    std::vector<model::ParentStatus> unplaced = desired_.parents;
    std::vector<Node> merged;
    for (const Node& old : live.children) {
      const model::ParentRef ref = ToRef(old[ref_field]);
      const auto own = std::ranges::find(unplaced, ref, &model::ParentStatus::ref);
      // The InferencePool CRD of v1.0 prunes the name.
      const bool has_our_name = old["controllerName"].text == model::kControllerName ||
                                (old["controllerName"].is_null() && own != unplaced.end());
      if (has_our_name && own != unplaced.end()) {
        merged.push_back(entry(*own, old));
        unplaced.erase(own);
      } else if (!has_our_name || std::ranges::count(desired_.foreign_parents, ref) != 0) {
        merged.push_back(old);
      }
    }
    for (const model::ParentStatus& parent : unplaced) {
      if (merged.size() < limit) merged.push_back(entry(parent, Node()));
    }
    return List(std::move(merged));
  }

  const model::Status& desired_;
  const absl::Time now_;
};

}  // namespace

std::optional<Node> Merge(const model::Status& desired, const Node& live, absl::Time now) {
  Node fields = Merger(desired, now).Fields(live);
  // An XBackend's list is `parents` in Gateway API v1.6 and `ancestors` since. Each CRD prunes the
  // other's, so we write both, and compare the one that is kept.
  if (desired.key.kind == Kind::kBackend) {
    const std::string_view kept = live["parents"].is_null() ? "ancestors" : "parents";
    if (model::Equivalent(fields[kept], live[kept])) return std::nullopt;
    return fields;
  }
  std::erase_if(fields.children,
                [&live](const Node& field) { return model::Equivalent(field, live[field.key]); });
  if (fields.children.empty()) return std::nullopt;
  return fields;
}

}  // namespace cuttle::status
