#include "agent/translate/core/listeners/status.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "agent/model/contract.h"

namespace cuttle::translate {
namespace {

using model::Condition;
using Proxy = ListenerState::Proxy;

// A summary of a group's listeners, for the conditions of the whole object.
struct Tally {
  std::vector<std::string_view> valid;
  std::vector<std::string_view> invalid;
  std::vector<std::string_view> unresolved;
  Problems unusable_addresses;
  Problems closed_ports;
  bool pending = false;
  bool serving = false;
  bool port_unavailable = false;
};

Condition Pending() {
  return {std::string(kProgrammed), Condition::State::kUnknown, "Pending",
          "Waiting for a proxy to apply it."};
}

Condition NotProgrammed(std::string_view reason, std::string_view message) {
  return {std::string(kProgrammed), Condition::State::kFalse, std::string(reason),
          std::string(message)};
}

std::optional<Problem> ProxyFailure(size_t index, const ListenerState& state) {
  const auto fail = [&](std::string reason, std::string_view field, std::string_view fix) {
    return Problem{std::move(reason),
                   absl::StrCat(field, ": a proxy cannot serve it (", state.message, ").", fix)};
  };
  const std::string field = absl::StrCat("spec.listeners[", index, "]");
  switch (state.proxy) {
    case Proxy::kPortUnavailable:
      return fail("PortUnavailable", field + ".port", " Free the port, or choose another.");
    case Proxy::kAddressUnavailable:
      return fail("AddressNotUsable", "spec.addresses", " Name only addresses that it has.");
    case Proxy::kInvalid:
      return fail("Invalid", field, "");
    default:
      return std::nullopt;
  }
}

// Whatever is wrong here, the listener stays Programmed, since clients fall back to TCP.
Condition Http3Condition(size_t index, int port, const ListenerClients& clients,
                         const ListenerState& state, const Exposure& exposure,
                         const Condition& programmed) {
  const std::string field = absl::StrCat("spec.listeners[", index, "].port");
  Condition condition{std::string(model::kHttp3Condition), Condition::State::kTrue, "Served",
                      absl::StrCat("HTTP/3 is served on UDP port ", port, ".")};
  Problems problems;
  if (!clients.udp_rival.empty()) {
    problems = {{"ProtocolConflict",
                 absl::StrCat(field, ": ", clients.udp_rival, " has UDP port ", port,
                              ", so HTTP/3 is not served. Change one of the ports, or turn "
                              "clients.http3 off.")}};
  } else if (programmed.state == Condition::State::kUnknown) {
    return {condition.type, programmed.state, programmed.reason, programmed.message};
  } else if (programmed.state == Condition::State::kFalse) {
    problems = {{"NotProgrammed", "HTTP/3 waits for the listener to be Programmed."}};
  } else if (state.proxy == Proxy::kDegraded) {
    problems = {
        {"PortUnavailable", absl::StrCat(field, ": a proxy does not serve HTTP/3 (",
                                         absl::StripPrefix(state.message, "HTTP/3 is not served: "),
                                         "). Free UDP port ", port, ", or choose another.")}};
  } else {
    problems = exposure.Http3Obstacles(port, field);
  }
  return problems.empty() ? condition : Report(condition.type, false, problems);
}

model::ListenerStatus ListenerStatus(const ListenerGroup& group, const MergedGroup& merged,
                                     size_t index, const ListenerClients& clients,
                                     const ListenerState& state, Tally& tally) {
  const PlannedListener& plan = group.listeners[index];
  const MergedListener& outcome = merged.listeners[index];
  const std::optional<Problem>& conflict = outcome.conflict;
  const std::string& name = plan.name;
  Problems refused = plan.refused;
  if (conflict) refused.insert(refused.begin(), *conflict);

  const Exposure& exposure = merged.settings.exposure;
  const int port = plan.port;
  const bool udp = plan.protocol == v1::Listener::PROTOCOL_UDP;
  Condition programmed = Healthy(kProgrammed);
  if (conflict) {
    programmed = Report(kProgrammed, false, {*conflict});
  } else if (!plan.usable()) {
    programmed = Report(kProgrammed, false, refused.empty() ? plan.unresolved : refused);
    programmed.reason = "Invalid";
  } else if (!merged.included) {
    programmed = NotProgrammed("Invalid", "The conditions of the object as a whole say why.");
  } else if (!state.filters.failures.empty()) {
    programmed = Report(kProgrammed, false, state.filters.failures);
    programmed.reason = "Invalid";
  } else if (state.proxy == Proxy::kPending) {
    programmed = Pending();
    tally.pending = true;
  } else if (const std::optional<Problem> failure = ProxyFailure(index, state)) {
    programmed = Report(kProgrammed, false, {*failure});
    if (state.proxy == Proxy::kAddressUnavailable) tally.unusable_addresses = {*failure};
    if (state.proxy == Proxy::kPortUnavailable) {
      refused.push_back(*failure);
      tally.port_unavailable = true;
    }
  } else if (const Problems obstacles =
                 exposure.Obstacles(port, udp, absl::StrCat("spec.listeners[", index, "].port"));
             !obstacles.empty()) {
    programmed = Report(kProgrammed, false, obstacles);
    for (const Problem& obstacle : obstacles) AddDistinct(obstacle, tally.closed_ports);
  } else {
    programmed.message = exposure.OtherAddress(port, udp);
    tally.serving = true;
  }
  (refused.empty() && plan.usable() ? tally.valid : tally.invalid).push_back(name);
  Problems unresolved = plan.unresolved;
  Append(state.filters.unresolved, unresolved);
  if (!unresolved.empty()) tally.unresolved.push_back(name);

  model::ListenerStatus status{
      .name = name,
      .supported_kinds = plan.kinds,
      .attached_routes = state.attached_routes,
      .conditions = {Verdict(kAccepted, refused), Verdict(kResolvedRefs, unresolved), programmed}};
  status.conditions.push_back(
      conflict ? Report("Conflicted", true, {*conflict})
               : Condition{"Conflicted", Condition::State::kFalse, "NoConflicts", ""});
  if (outcome.overlap) {
    status.conditions.push_back(Report("OverlappingTLSConfig", true, {*outcome.overlap}));
  }
  if (clients.wants_http3) {
    status.conditions.push_back(Http3Condition(index, port, clients, state, exposure, programmed));
  }
  AddIfAny(kDegraded, state.filters.degraded, status.conditions);
  if (outcome.claims) status.claim = plan.claim;
  return status;
}

Condition Accepted(const ListenerGroup& group, const MergedGroup& merged, const Tally& tally) {
  if (!group.refused.empty()) return Report(kAccepted, false, group.refused);
  if (const Problems& invalid = group.settings.exposure.invalid_parameters;
      group.is_gateway() && !invalid.empty()) {
    return Report(kAccepted, false, invalid);
  }
  if (merged.excluded) return Report(kAccepted, false, {*merged.excluded});
  if (tally.invalid.empty()) return Healthy(kAccepted);
  return Report(kAccepted, !tally.valid.empty() || merged.attached_listener_sets > 0,
                {{"ListenersNotValid",
                  absl::StrCat("Listeners that are not valid: ", absl::StrJoin(tally.invalid, ", "),
                               ". Accepted: ",
                               tally.valid.empty() ? "none" : absl::StrJoin(tally.valid, ", "),
                               ". Each one's conditions say more.")}});
}

Condition Programmed(const ListenerGroup& group, const MergedGroup& merged, const Tally& tally,
                     const Condition& accepted) {
  if (accepted.state != Condition::State::kTrue) {
    if (group.is_gateway()) return NotProgrammed("Invalid", accepted.message);
    if (merged.excluded) return NotProgrammed("ParentNotProgrammed", accepted.message);
    return NotProgrammed(tally.port_unavailable ? "PortUnavailable" : accepted.reason,
                         accepted.message);
  }
  if (!group.unusable_addresses.empty()) return Verdict(kProgrammed, group.unusable_addresses);
  if (!tally.unusable_addresses.empty()) return Verdict(kProgrammed, tally.unusable_addresses);
  if (const Problems& unreachable = merged.settings.exposure.unreachable; !unreachable.empty()) {
    return group.is_gateway() ? Verdict(kProgrammed, unreachable)
                              : NotProgrammed("ParentNotProgrammed", unreachable.front().message);
  }
  if (!tally.closed_ports.empty()) return Verdict(kProgrammed, tally.closed_ports);
  if (tally.pending) return Pending();
  return tally.serving
             ? Healthy(kProgrammed)
             : NotProgrammed("Invalid",
                             "None of its listeners is served. Each one's conditions say why.");
}

// `addresses` are those in its status.
Condition AddressesAssigned(const ListenerGroup& group, const Tally& tally,
                            const std::vector<model::Address>& addresses) {
  constexpr std::string_view kType = "AddressesAssigned";
  Problems problems = group.unassigned_addresses;
  Append(tally.unusable_addresses, problems);
  if (problems.empty() && addresses.size() < group.addresses.size()) {
    problems.push_back({"", "It is not served, so it has no address."});
  }
  Condition condition = Verdict(kType, problems);
  if (!problems.empty()) condition.reason = addresses.empty() ? "NotAssigned" : "PartiallyAssigned";
  return condition;
}

void AddGatewayParts(const ListenerGroup& group, const MergedGroup& merged, const Tally& tally,
                     model::Status& status) {
  Problems unresolved = group.unresolved;
  if (!tally.unresolved.empty()) {
    unresolved.push_back(
        {"ListenersNotResolved", absl::StrCat("Listeners with references that do not resolve: ",
                                              absl::StrJoin(tally.unresolved, ", "), ".")});
  }
  status.conditions.push_back(Verdict(kResolvedRefs, unresolved));
  Append(group.conditions, status.conditions);
  status.attached_listener_sets = merged.attached_listener_sets;
  if (merged.included && tally.unusable_addresses.empty()) status.addresses = group.addresses;
  status.conditions.push_back(AddressesAssigned(group, tally, status.addresses));
}

}  // namespace

model::Status GroupStatus(const ListenerGroup& group, const MergedGroup& merged,
                          const std::vector<ListenerClients>& clients,
                          const std::vector<ListenerState>& states) {
  model::Status status = group.object->EmptyStatus();
  Tally tally;
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    status.listeners.push_back(ListenerStatus(group, merged, i, clients[i], states[i], tally));
  }
  const Condition accepted = Accepted(group, merged, tally);
  status.conditions = {accepted, Programmed(group, merged, tally, accepted)};
  if (group.is_gateway()) AddGatewayParts(group, merged, tally, status);
  return status;
}

}  // namespace cuttle::translate
