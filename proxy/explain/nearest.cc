#include "proxy/explain/nearest.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "absl/strings/ascii.h"
#include "proxy/http/target.h"
#include "proxy/routing/compile.h"

namespace cuttle::explain {
namespace {

using On = Mismatch::On;

struct Ranked {
  [[nodiscard]] auto key() const {
    return std::tuple<int, std::ptrdiff_t, std::string_view>(distance, -shared,
                                                             miss.candidate.route->name());
  }

  int distance = 0;
  // How much of the request's path the match's starts with.
  std::ptrdiff_t shared = 0;
  NearMiss miss;
};

bool Has(const std::vector<Mismatch>& mismatches, On on) {
  return std::ranges::count(mismatches, on, &Mismatch::on) > 0;
}

// A wrong host or path most often means that another route was meant.
int DistanceOf(const std::vector<Mismatch>& mismatches) {
  int distance = 0;
  for (const Mismatch& mismatch : mismatches) {
    distance += mismatch.on == On::kPath ? 4 : mismatch.on == On::kHostname ? 3 : 1;
  }
  return distance;
}

// The most specific one that covers `host`, as the table would pick it. Empty if it names none.
std::optional<std::string> BestHostname(const v1::Attachment& attachment, std::string_view host) {
  if (attachment.hostnames().empty()) return "";
  routing::HostMap<std::string> map;
  for (const std::string& hostname : attachment.hostnames()) {
    const std::string lower = absl::AsciiStrToLower(hostname);
    map.Edit(lower) = lower;
  }
  const std::string* best = map.FindFirst(host, [](const std::string& entry) { return &entry; });
  return best == nullptr ? std::nullopt : std::optional(*best);
}

On SubjectOf(const routing::Condition& condition) {
  switch (condition.on) {
    case routing::Condition::On::kMethod:
      return On::kMethod;
    case routing::Condition::On::kHeader:
    case routing::Condition::On::kAuthority:
      return On::kHeader;
    case routing::Condition::On::kQuery:
      return On::kQuery;
    default:
      return On::kPath;
  }
}

void AddMismatches(const routing::Match& match, const http::RequestHead& request,
                   std::vector<Mismatch>& mismatches) {
  const bool on_path =
      match.exact ? request.path == match.path : http::StartsWithSegments(request.path, match.path);
  if (!on_path) mismatches.push_back({On::kPath});
  for (const routing::Condition& condition : match.conditions) {
    const On on = SubjectOf(condition);
    if (on == On::kPath && Has(mismatches, on)) continue;
    const routing::Match alone{.conditions = {condition}};
    if (!alone.Accepts(request)) mismatches.push_back({on, condition.name});
  }
}

// The attachment that comes closest, with its mismatches.
std::optional<NearMiss> Approach(const Trace& trace, const v1::Resource& route) {
  std::optional<NearMiss> best;
  for (const v1::Attachment& attachment : route.route().attachments()) {
    const std::optional<std::string> hostname = BestHostname(attachment, trace.host);
    NearMiss miss{{.route = &route, .hostname = hostname.value_or("")}, &attachment};
    if (trace.listener == nullptr || attachment.listener() != trace.listener->name()) {
      miss.mismatches.push_back({On::kListener});
    }
    if (!hostname) miss.mismatches.push_back({On::kHostname});
    if (!best || DistanceOf(miss.mismatches) < DistanceOf(best->mismatches)) best = std::move(miss);
  }
  return best;
}

std::optional<Ranked> Closest(const Trace& trace, const http::RequestHead& request,
                              const v1::Resource& route) {
  const bool won = trace.winner.route != nullptr;
  const std::optional<NearMiss> approach = Approach(trace, route);
  if (!approach) return std::nullopt;
  const bool other_host = Has(approach->mismatches, On::kHostname);
  // Beside a winner, a route of another listener is of interest only if it asks for this host.
  if (won && !approach->mismatches.empty() && approach->candidate.hostname.empty()) {
    return std::nullopt;
  }
  std::optional<Ranked> best;
  for (int r = 0; r < route.route().rules_size(); ++r) {
    const v1::Rule& rule = route.route().rules(r);
    if (&route == trace.winner.route && r == trace.winner.rule) continue;
    for (int m = 0; m < std::max(rule.matches_size(), 1); ++m) {
      const absl::StatusOr<routing::Match> match =
          rule.matches().empty() ? routing::Match() : routing::CompileMatch(rule.matches(m));
      if (!match.ok()) continue;
      Ranked ranked{.miss = *approach};
      std::vector<Mismatch>& mismatches = ranked.miss.mismatches;
      // Without a request there is only the host to go by.
      if (!request.path.empty()) AddMismatches(*match, request, mismatches);
      if (mismatches.empty() || (Has(mismatches, On::kPath) && (won || other_host))) continue;
      ranked.miss.candidate.rule = r;
      ranked.miss.candidate.match = m;
      ranked.distance = DistanceOf(mismatches);
      ranked.shared = std::ranges::mismatch(match->path, request.path).in1 - match->path.begin();
      if (!best || ranked.key() < best->key()) best = std::move(ranked);
    }
  }
  return best;
}

}  // namespace

std::vector<NearMiss> Nearest(const Trace& trace, Resources routes, size_t limit) {
  http::RequestHead request{.method = trace.head.method,
                            .authority = trace.head.authority,
                            .path = trace.head.path,
                            .query = trace.head.query};
  for (const auto& [name, value] : trace.head.headers) request.headers.Add(name, value);

  std::vector<Ranked> best;
  for (const v1::Resource* route : routes) {
    if (route->route().pre_routing()) continue;
    std::optional<Ranked> ranked = Closest(trace, request, *route);
    if (!ranked) continue;
    const auto place = std::ranges::upper_bound(best, ranked->key(), {}, &Ranked::key);
    best.insert(place, *std::move(ranked));
    if (best.size() > limit) best.pop_back();
  }
  std::vector<NearMiss> misses;
  misses.reserve(best.size());
  for (Ranked& ranked : best) misses.push_back(std::move(ranked.miss));
  return misses;
}

}  // namespace cuttle::explain
