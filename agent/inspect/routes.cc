#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/inspect/answers.h"
#include "agent/inspect/describe.h"

namespace cuttle::inspect {
namespace {

using Route = v1::ListRoutesResponse::Route;

constexpr uint32_t kDefaultLimit = 50;
constexpr uint32_t kMaxLimit = 200;
constexpr int kMaxMatches = 8;

// One route object. Only those of the page are written out in full.
struct Row {
  v1::Source source;
  AgentView::Resources resources;
  bool unhealthy = false;
  double requests = 0;
  double errors = 0;
};

template <typename Visit>
void ForEachCluster(const Row& row, Visit visit) {
  std::set<std::string_view> seen;
  for (const v1::Resource* resource : row.resources) {
    for (const v1::Rule& rule : resource->route().rules()) {
      for (const v1::Backend& backend : rule.backends()) {
        if (backend.weight() > 0 && seen.insert(backend.cluster()).second) visit(backend.cluster());
      }
    }
  }
}

template <typename Visit>
void ForEachListener(const AgentView& view, const Row& row, Visit visit) {
  for (const v1::Resource* resource : row.resources) {
    for (const v1::Attachment& attachment : resource->route().attachments()) {
      if (const auto* listener = view.Find(v1::RESOURCE_KIND_LISTENER, attachment.listener())) {
        visit(listener->listener(), attachment);
      }
    }
  }
}

absl::flat_hash_map<std::string, Row> Gather(const AgentView& view) {
  absl::flat_hash_map<std::string, Row> rows;
  for (const v1::Resource* resource : view.routes()) {
    if (resource->route().pre_routing()) continue;
    Row& row = rows[NameOf(resource->route().source())];
    row.source = resource->route().source();
    row.resources.push_back(resource);
  }
  for (const ObjectStatusPtr& subject : view.statuses()) {
    if (!model::IsRoute(subject->status.key.kind)) continue;
    v1::Source source = SourceOf(subject->status.key);
    Row& row = rows[NameOf(source)];
    row.source = std::move(source);
    row.unhealthy = true;
  }
  absl::flat_hash_map<std::string_view, bool> troubled;
  for (auto& entry : rows) {
    Row& row = entry.second;
    ForEachCluster(row, [&](const std::string& cluster) {
      const auto [known, added] = troubled.try_emplace(cluster);
      if (added) known->second = !ProblemOf(view.Summarize(cluster, nullptr)).message().empty();
      row.unhealthy |= known->second;
    });
  }
  return rows;
}

void AddTraffic(const AgentView& view, absl::flat_hash_map<std::string, Row>& rows) {
  for (const ProxyReport& latest : view.reports()) {
    const double seconds = std::max(latest.report->milliseconds(), 1U) / 1000.0;
    for (const v1::Report::Traffic& traffic : latest.report->traffic()) {
      const auto found = rows.find(NameOf(traffic.route()));
      if (found == rows.end()) continue;
      // A tenant runs its dedicated proxies, and they have no say about others' routes.
      bool own = false;
      ForEachListener(view, found->second, [&](const v1::Listener& listener, const auto&) {
        own |= listener.dedicated_to() == latest.dedicated_to;
      });
      if (!own) continue;
      found->second.requests += static_cast<double>(traffic.requests()) / seconds;
      found->second.errors += static_cast<double>(traffic.errors()) / seconds;
    }
  }
}

// With all of its matches, and without its problems or the health of its backends.
Route Outline(const AgentView& view, const Row& row) {
  Route route;
  *route.mutable_source() = row.source;
  std::map<std::string, v1::Source> gateways;
  std::set<std::string_view> hostnames;
  ForEachListener(view, row, [&](const v1::Listener& listener, const v1::Attachment& attachment) {
    const v1::Source gateway = view.GatewayOf(listener.source());
    gateways.emplace(NameOf(gateway), gateway);
    hostnames.insert(attachment.hostnames().begin(), attachment.hostnames().end());
    if (attachment.hostnames().empty() && !listener.hostname().empty())
      hostnames.insert(listener.hostname());
  });
  for (const auto& [name, gateway] : gateways) *route.add_gateways() = gateway;
  for (const std::string_view hostname : hostnames) route.add_hostnames(hostname);

  absl::flat_hash_set<std::string> seen;
  for (const v1::Resource* resource : row.resources) {
    for (const v1::Rule& rule : resource->route().rules()) {
      for (int i = 0; i < std::max(rule.matches_size(), 1); ++i) {
        if (std::string match = DescribeMatch(rule, i); seen.insert(match).second) {
          route.add_matches(std::move(match));
        }
      }
    }
  }
  return route;
}

bool Contains(const AgentView& view, const Row& row, const std::vector<std::string_view>& words) {
  if (words.empty()) return true;
  const Route route = Outline(view, row);
  std::string text = NameOf(row.source);
  for (const v1::Source& gateway : route.gateways()) absl::StrAppend(&text, " ", NameOf(gateway));
  for (const std::string& hostname : route.hostnames()) absl::StrAppend(&text, " ", hostname);
  for (const std::string& match : route.matches()) absl::StrAppend(&text, " ", match);
  ForEachCluster(row, [&](const std::string& name) {
    if (const v1::Resource* cluster = view.Find(v1::RESOURCE_KIND_CLUSTER, name)) {
      absl::StrAppend(&text, " ", NameOf(cluster->cluster().source()));
    }
  });
  return std::ranges::all_of(
      words, [&text](std::string_view word) { return absl::StrContainsIgnoreCase(text, word); });
}

Route Describe(const AgentView& view, const Row& row) {
  Route route = Outline(view, row);
  route.set_match_count(route.matches_size());
  while (route.matches_size() > kMaxMatches) route.mutable_matches()->RemoveLast();
  route.set_requests_per_second(row.requests);
  route.set_errors_per_second(row.errors);
  if (const ObjectStatus* subject = view.FindStatus(row.source)) {
    for (v1::Problem& problem : view.ProblemsOf(*subject))
      *route.add_problems() = std::move(problem);
  }
  ForEachCluster(row, [&](const std::string& cluster) {
    v1::BackendSummary backend = view.Summarize(cluster, nullptr);
    if (!backend.has_source()) return;
    if (v1::Problem problem = ProblemOf(backend); !problem.message().empty()) {
      *route.add_problems() = std::move(problem);
    }
    backend.clear_endpoints();
    *route.add_backends() = std::move(backend);
  });
  return route;
}

}  // namespace

v1::ListRoutesResponse ListRoutes(const AgentView& view, const v1::ListRoutesRequest& request) {
  absl::flat_hash_map<std::string, Row> rows = Gather(view);
  AddTraffic(view, rows);

  v1::ListRoutesResponse response;
  response.set_version(view.version());
  response.set_total(rows.size());
  const std::vector<std::string_view> words =
      absl::StrSplit(request.search(), ' ', absl::SkipEmpty());
  std::vector<const Row*> found;
  for (const auto& [name, row] : rows) {
    response.set_unhealthy(response.unhealthy() + (row.unhealthy ? 1 : 0));
    response.set_requests_per_second(response.requests_per_second() + row.requests);
    response.set_errors_per_second(response.errors_per_second() + row.errors);
    if ((row.unhealthy || !request.only_unhealthy()) && Contains(view, row, words))
      found.push_back(&row);
  }
  response.set_found(found.size());

  std::ranges::sort(found, {}, [](const Row* row) {
    return std::tuple<bool, std::string_view, std::string_view, std::string_view>(
        !row->unhealthy, row->source.namespace_(), row->source.name(), row->source.kind());
  });
  const uint32_t limit =
      request.limit() == 0 ? kDefaultLimit : std::min(request.limit(), kMaxLimit);
  for (const Row* row : found | std::views::drop(request.offset()) | std::views::take(limit)) {
    *response.add_routes() = Describe(view, *row);
  }
  return response;
}

}  // namespace cuttle::inspect
