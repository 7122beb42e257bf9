#include "agent/inspect/problems.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "agent/inspect/describe.h"

namespace cuttle::inspect {
namespace {

// Whether it asks for a listener on the URL's port.
bool WantsPort(const ObjectStatus& subject, uint16_t port) {
  if (subject.object == nullptr) return false;
  const auto has_port = [port](const auto* spec) {
    return spec != nullptr && std::ranges::count(spec->listeners, port, &model::Listener::port) > 0;
  };
  return has_port(subject.object->if_is<model::Gateway>()) ||
         has_port(subject.object->if_is<model::ListenerSet>());
}

}  // namespace

void AddProblems(const AgentView& view, uint16_t port, const std::string& slice,
                 v1::Explanation& out) {
  const v1::ListenerSummary& listener = out.listener();
  std::set<std::string> involved = {NameOf(listener.source()), NameOf(out.winner().route())};
  // The default host has the problems that all hosts share.
  if (listener.source().kind() == model::InfoOf(model::Kind::kIngressHost).name) {
    involved.insert(NameOf(SourceOf(model::IngressHostKey(model::kDefaultHost))));
  }
  for (const auto& filter : out.filters()) involved.insert(NameOf(filter.source()));
  for (const auto& value : out.values()) involved.insert(NameOf(value.source()));
  for (const auto& share : out.backends()) involved.insert(NameOf(share.backend().source()));
  // A route that a policy breaks names it, and only the policy's status says what is wrong.
  std::string blame;
  if (const ObjectStatus* winner = view.FindStatus(out.winner().route())) {
    for (const v1::Problem& problem : view.ProblemsOf(*winner)) blame += problem.message();
  }
  for (const ObjectStatusPtr& subject : view.statuses()) {
    const std::string name = NameOf(SourceOf(subject->status.key));
    const bool policy =
        !subject->status.parents.empty() && !model::IsRoute(subject->status.key.kind);
    if (!involved.contains(name) && !(policy && absl::StrContains(blame, name + " ")) &&
        (out.has_listener() || !WantsPort(*subject, port))) {
      continue;
    }
    for (v1::Problem& problem : view.ProblemsOf(*subject)) {
      const bool other_listener = out.has_listener() && problem.scope().starts_with("listener ") &&
                                  problem.scope() != "listener " + listener.name();
      if (!other_listener) *out.add_problems() = std::move(problem);
    }
  }
  for (const v1::Problem& problem : view.published().input_problems) *out.add_problems() = problem;
  // A proxy's failures that bear on the request are in the result, or in the route's status.
  for (v1::Problem& problem : view.ProxyProblems(&slice)) {
    if (problem.reason() != "ResourceFailed" && problem.reason() != "Degraded") {
      *out.add_problems() = std::move(problem);
    }
  }
}

}  // namespace cuttle::inspect
