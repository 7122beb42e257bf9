#include "agent/inspect/candidates.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/inspect/describe.h"
#include "proxy/explain/nearest.h"

namespace cuttle::inspect {
namespace {

using routing::Criterion;
using Candidate = v1::Explanation::Candidate;

constexpr int kMaxLosers = 10;
constexpr int kMaxNearest = 5;

const v1::Rule& RuleOf(const explain::Candidate& candidate) {
  return candidate.route->route().rules(candidate.rule);
}

Candidate DescribeCandidate(const explain::Candidate& candidate) {
  const v1::Rule& rule = RuleOf(candidate);
  Candidate described;
  *described.mutable_route() = candidate.route->route().source();
  described.set_rule(rule.name().empty() ? absl::StrCat(candidate.rule) : rule.name());
  described.set_hostname(candidate.hostname);
  described.set_match(DescribeMatch(rule, candidate.match));
  return described;
}

std::string WhyItLost(Criterion criterion, const explain::Candidate& loser,
                      const explain::Candidate& winner) {
  constexpr std::string_view kTie = "the matches are equally specific, and ";
  switch (criterion) {
    case Criterion::kHostname:
      return absl::StrCat("the winner's hostname, ", winner.hostname, ", is more specific");
    case Criterion::kPriority:
      return absl::Substitute("the winner's priority is $0, and this one's $1",
                              winner.route->route().priority(), loser.route->route().priority());
    case Criterion::kPathKind:
      return "an exact path comes before a regular expression, and that before a prefix";
    case Criterion::kPathLength:
      return "the winner's path is more specific";
    case Criterion::kMethod:
      return "the winner also matches the method";
    case Criterion::kHeaders:
      return "the winner matches more headers";
    case Criterion::kQuery:
      return "the winner matches more query parameters";
    case Criterion::kOrigin:
      return absl::StrCat(kTie, "the config file comes first, then OctopusRoutes, then the rest");
    case Criterion::kAge:
      return absl::StrCat(kTie, "the winner is older");
    case Criterion::kName:
      return absl::StrCat(kTie, "the winner comes first by namespace and name");
    case Criterion::kPosition:
      break;
  }
  return absl::StrCat(kTie, "the winner is an earlier rule of this route");
}

std::string WhyItMissed(const AgentView& view, const explain::Trace& trace,
                        const explain::NearMiss& miss, const explain::Mismatch& mismatch) {
  using On = explain::Mismatch::On;
  const v1::Rule& rule = RuleOf(miss.candidate);
  const v1::Match& match =
      rule.matches().empty() ? v1::Match::default_instance() : rule.matches(miss.candidate.match);
  const auto wanted = [&mismatch](const auto& values) {
    const auto found = std::ranges::find(values, mismatch.name, &v1::ValueMatch::name);
    return found == values.end() ? mismatch.name : Describe(*found);
  };
  switch (mismatch.on) {
    case On::kListener: {
      const auto* other = view.Find(v1::RESOURCE_KIND_LISTENER, miss.attachment->listener());
      return absl::StrCat("it is attached to ",
                          other ? Describe(view.Summarize(*other)) : "a listener",
                          ", which does not get this request");
    }
    case On::kHostname:
      return absl::StrCat("it serves ", absl::StrJoin(miss.attachment->hostnames(), ", "),
                          " there, and not ", trace.host.empty() ? "this host" : trace.host);
    case On::kPath:
      return absl::StrCat("the path ", trace.head.path, " does not fit ", DescribePath(match));
    case On::kMethod:
      return absl::StrCat("it needs the method ", match.method());
    case On::kHeader:
      return "it needs the header " + wanted(match.headers());
    case On::kQuery:
      break;
  }
  return "it needs the query parameter " + wanted(match.query());
}

// Its path may be a regular expression, so the host is enough.
std::optional<std::pair<std::string, std::string>> MayBeMeant(const model::Ingress& ingress,
                                                              const explain::Trace& trace) {
  for (const std::string& hostname : ingress.NamedHosts()) {
    if (hostname == model::kDefaultHost) continue;
    if (explain::HostnameCovers(hostname, trace.host)) return {{hostname, ""}};
  }
  if (ingress.hosts.contains(model::kDefaultHost)) return {{"", ""}};
  return std::nullopt;
}

// A route that no listener took was never compiled, so this only guesses whether it was meant, and
// errs towards yes. Returns the hostname and the path that suggest so.
std::optional<std::pair<std::string, std::string>> MayBeMeant(const model::Object& object,
                                                              const explain::Trace& trace) {
  const auto leads = [&trace](std::string_view path) {
    if (path.ends_with('/')) path.remove_suffix(1);
    return trace.head.path.empty() || trace.head.path.starts_with(path);
  };
  if (const auto* ingress = object.if_is<model::Ingress>()) return MayBeMeant(*ingress, trace);
  if (const auto* octopus = object.if_is<model::OctopusRoute>()) {
    const std::string& path = octopus->route.path;
    if (leads(path.substr(0, path.find_first_of(":*")))) return {{"", path}};
  }
  const auto* route = object.if_is<model::Route>();
  if (route == nullptr) return std::nullopt;
  const model::Kind kind = object.key.kind;
  const bool for_requests = kind == model::Kind::kHttpRoute || kind == model::Kind::kGrpcRoute;
  if (trace.relayed ? for_requests : !for_requests && !trace.head.path.empty()) return std::nullopt;
  const auto named = std::ranges::find_if(route->hostnames, [&](const std::string& one) {
    return explain::HostnameCovers(one, trace.host);
  });
  if (named == route->hostnames.end() && !route->hostnames.empty()) return std::nullopt;
  const std::string hostname = route->hostnames.empty() ? "" : *named;
  for (const model::Rule& rule : route->rules) {
    if (rule.matches.empty()) return {{hostname, ""}};
    for (const model::Match& match : rule.matches) {
      if (match.type > model::Match::Type::kExact || leads(match.path))
        return {{hostname, match.path}};
    }
  }
  return std::nullopt;
}

bool PreventsAttachment(const v1::Problem& problem) {
  // An Ingress is accepted if any of its hosts is.
  return problem.condition() == "Accepted=False" || problem.condition().empty() ||
         problem.reason() == "HostnameConflict";
}

void AddUnattached(const AgentView& view, const explain::Trace& trace,
                   v1::Explanation& explanation) {
  // One that is attached somewhere may still be missing from the listener that was meant.
  absl::flat_hash_set<std::string> fitting = {NameOf(explanation.winner().route())};
  for (const auto& [loser, criterion] : trace.losers)
    fitting.insert(NameOf(loser.route->route().source()));

  std::vector<Candidate> found;
  for (const ObjectStatusPtr& subject : view.statuses()) {
    const auto meant = subject->object ? MayBeMeant(*subject->object, trace) : std::nullopt;
    if (!meant) continue;
    Candidate candidate;
    *candidate.mutable_route() = SourceOf(subject->status.key);
    if (fitting.contains(NameOf(candidate.route()))) continue;
    candidate.set_hostname(meant->first);
    candidate.set_match(meant->second);
    for (const v1::Problem& problem : view.ProblemsOf(*subject)) {
      if (!PreventsAttachment(problem)) continue;
      candidate.add_reasons(absl::StrCat("it is not attached", problem.reason().empty() ? "" : " (",
                                         problem.reason(), problem.reason().empty() ? "" : ")",
                                         ": ", problem.message()));
    }
    if (!candidate.reasons().empty()) found.push_back(std::move(candidate));
  }
  std::ranges::stable_sort(found, std::greater(), [](const Candidate& one) {
    return std::pair(one.hostname().size(), one.match().size());
  });
  for (Candidate& candidate : found | std::views::take(kMaxNearest)) {
    *explanation.add_nearest() = std::move(candidate);
  }
}

}  // namespace

void AddCandidates(const AgentView& view, const explain::Trace& trace,
                   v1::Explanation& explanation) {
  if (trace.winner.route != nullptr)
    *explanation.mutable_winner() = DescribeCandidate(trace.winner);
  explanation.set_loser_count(trace.losers.size());
  for (const auto& [loser, criterion] : trace.losers | std::views::take(kMaxLosers)) {
    Candidate& candidate = *explanation.add_losers() = DescribeCandidate(loser);
    candidate.add_reasons(WhyItLost(criterion, loser, trace.winner));
  }
  // No route had a say in any other refusal.
  if (trace.winner.route == nullptr && trace.answer.status != 0 &&
      trace.answer.cause != "no_route") {
    return;
  }
  AddUnattached(view, trace, explanation);
  for (const explain::NearMiss& miss : explain::Nearest(trace, view.routes(), kMaxNearest)) {
    Candidate& candidate = *explanation.add_nearest() = DescribeCandidate(miss.candidate);
    for (const explain::Mismatch& mismatch : miss.mismatches) {
      candidate.add_reasons(WhyItMissed(view, trace, miss, mismatch));
    }
  }
}

std::string Describe(const v1::ListenerSummary& listener) {
  return absl::Substitute("listener $0 of $1 ($2, port $3, $4)", listener.name(),
                          NameOf(listener.source()), listener.protocol(), listener.port(),
                          listener.hostname().empty() ? "any host" : listener.hostname());
}

}  // namespace cuttle::inspect
