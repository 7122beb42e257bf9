#include "agent/source/foreign_policies.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <string_view>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "agent/kube/reflector.h"
#include "agent/source/other_gateways.h"
#include "common/backoff.h"

namespace cuttle::source {
namespace {

using model::Node;
using model::ObjectKey;
using Finding = ForeignPolicies::Finding;

constexpr std::chrono::seconds kForeignPollInterval(20);
// Tenants write these policies, and a selector can stand for every route of its namespace.
constexpr size_t kMaxReferences = 64;
constexpr int kMaxFindingsPerNamespace = 1000;

struct ForeignKind {
  std::string_view group;
  std::string_view plural;
};

// The chart's agent-rbac.yaml grants the right to list each.
constexpr ForeignKind kForeignKinds[] = {
    {"agentgateway.dev", "agentgatewaypolicies"},
    {"gateway.envoyproxy.io", "backendtrafficpolicies"},
    {"gateway.envoyproxy.io", "clienttrafficpolicies"},
    {"gateway.envoyproxy.io", "envoyextensionpolicies"},
    {"gateway.envoyproxy.io", "securitypolicies"},
    {"gateway.kgateway.dev", "trafficpolicies"},
    {"gateway.nginx.org", "clientsettingspolicies"},
    {"gateway.nginx.org", "ratelimitpolicies"},
    {"kuadrant.io", "authpolicies"},
    {"kuadrant.io", "ratelimitpolicies"},
    {"security.istio.io", "authorizationpolicies"},
    {"security.istio.io", "requestauthentications"},
};

// Lists a kind at the first of `api_versions` that has it. With none, it has no objects.
absl::StatusOr<std::vector<Node>> ListAny(const std::vector<std::string>& api_versions,
                                          const std::string& ns, std::string_view plural,
                                          std::string_view accept, kube::Connection& connection) {
  std::vector<Node> objects;
  for (const std::string& api_version : api_versions) {
    absl::Status status =
        connection
            .List({.path = kube::CollectionPath(api_version, ns, plural), .accept = accept},
                  [&objects](const Node& object) { objects.push_back(object); })
            .status();
    if (status.ok()) break;
    if (!absl::IsUnimplemented(status) && !absl::IsNotFound(status)) return status;
  }
  return objects;
}

// Looks up what policies target. It lists a kind only for a selector, and once in each namespace.
class TargetFinder {
 public:
  explicit TargetFinder(kube::Connection& connection) : connection_(connection) {}

  absl::StatusOr<std::set<Finding>> Find(const std::vector<Node>& policies) {
    std::set<Finding> findings;
    std::map<std::string, int> counts;
    for (const Node& policy : policies) {
      const std::string& ns = policy["metadata"]["namespace"].text;
      int& count = counts[ns];
      if (count == kMaxFindingsPerNamespace) continue;
      std::set<ObjectKey> targets;
      const auto references = ReferencesOf(policy);
      for (const auto& [field, ref, key] : references | std::views::take(kMaxReferences)) {
        const auto add = [&](const ObjectKey& target) {
          if (count == kMaxFindingsPerNamespace || !targets.insert(target).second) return;
          ++count;
          findings.insert({target, absl::StrCat(NameOfPolicy(policy), ": ", field, ": ",
                                                PolicyIsIgnored(policy, target))});
        };
        if (!key.name.empty()) {
          add(key);
          continue;
        }
        const absl::StatusOr<std::vector<Node>>& candidates = MetadataOf(key.kind, ns);
        if (!candidates.ok()) return candidates.status();
        for (const Node& object : *candidates) {
          const Node& metadata = object["metadata"];
          if (Selects(*ref, metadata["labels"])) add({key.kind, ns, metadata["name"].text});
        }
      }
    }
    return findings;
  }

 private:
  const absl::StatusOr<std::vector<Node>>& MetadataOf(model::Kind kind, const std::string& ns) {
    const auto [entry, added] = lists_.try_emplace({kind, ns, ""});
    if (added) {
      const model::KindInfo& info = model::InfoOf(kind);
      std::vector<std::string> api_versions;
      for (const std::string_view version : info.versions) {
        api_versions.push_back(absl::StrCat(info.group, "/", version));
      }
      entry->second = ListAny(api_versions, ns, info.plural, kube::kMetadataList, connection_);
    }
    return entry->second;
  }

  kube::Connection& connection_;
  std::map<ObjectKey, absl::StatusOr<std::vector<Node>>> lists_;
};

}  // namespace

ForeignPolicies::ForeignPolicies(kube::Cluster& cluster, std::vector<std::string> namespaces)
    : namespaces_(namespaces.empty() ? std::vector<std::string>{""} : std::move(namespaces)),
      thread_([this, &cluster](const std::stop_token& stop) { Run(cluster, stop); }) {}

void ForeignPolicies::Run(kube::Cluster& cluster, const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "foreign-policy");
  kube::Connection connection(cluster, stop);
  do {
    Poll(connection);
  } while (SleepFor(Jitter(kForeignPollInterval), stop));
}

void ForeignPolicies::Poll(kube::Connection& connection) {
  // The watches report an outage.
  const absl::StatusOr<Node> discovery = connection.Call({.path = "/apis"});
  if (!discovery.ok()) return;
  std::map<std::string_view, std::vector<std::string>> api_versions;
  for (const Node& group : (*discovery)["groups"].children) {
    for (const Node& version : group["versions"].children) {
      api_versions[group["name"].text].push_back(version["groupVersion"].text);
    }
  }

  TargetFinder finder(connection);
  for (const auto& [group, plural] : kForeignKinds) {
    const std::string kind = absl::StrCat(plural, ".", group);
    for (const std::string& ns : namespaces_) {
      const auto policies =
          ListAny(api_versions[group], ns, plural, "application/json", connection);
      absl::StatusOr<FindingSet> found = policies.ok() ? finder.Find(*policies) : policies.status();
      LOG_IF(WARNING, absl::IsPermissionDenied(found.status()) && unreadable_.insert(kind).second)
          << "cannot tell whether " << kind
          << ", which Cuttle does not apply, target its routes: " << found.status().message();
      if (!found.ok()) continue;

      FindingSet& known = lists_[absl::StrCat(ns, "/", kind)];
      const std::lock_guard lock(mutex_);
      for (const Finding& old : known) {
        if (!found->contains(old)) findings_.erase(old);
      }
      known = *std::move(found);
      for (const Finding& finding : known) Add(finding);
    }
  }
}

void ForeignPolicies::Observe(const ObjectKey& key, const Node* object) {
  const bool annotated =
      object != nullptr && !(*object)["metadata"]["annotations"][kKongPlugins].is_null();
  const std::lock_guard lock(mutex_);
  if (!CanBeTarget(key.kind) || (!annotated && findings_.empty())) return;
  const Finding finding{key, absl::StrCat(key.ToString(), ": metadata.annotations[", kKongPlugins,
                                          "]: ", KongPluginsAreIgnored())};
  if (annotated) {
    Add(finding);
  } else {
    findings_.erase(finding);
  }
}

void ForeignPolicies::OnStatuses(const std::vector<model::StatusPtr>& changed,
                                 const std::vector<ObjectKey>& removed) {
  const std::lock_guard lock(mutex_);
  for (const ObjectKey& key : removed) served_.erase(key);
  for (const model::StatusPtr& status : changed) {
    const ObjectKey& key = status->key;
    const bool was_served = served_.erase(key) > 0;
    // A route whose parents are all someone else's has a status with nothing in it.
    if (!CanBeTarget(key.kind) || (status->parents.empty() && status->conditions.empty())) continue;
    served_.insert(status);
    if (was_served) continue;
    for (auto one = findings_.lower_bound({key}); one != findings_.end() && one->target == key;
         ++one) {
      Warn(*one);
    }
  }
}

std::vector<Finding> ForeignPolicies::Findings() const {
  const std::lock_guard lock(mutex_);
  std::vector<Finding> served;
  std::ranges::copy_if(findings_, std::back_inserter(served),
                       [this](const Finding& one) { return served_.contains(one.target); });
  return served;
}

void ForeignPolicies::Add(const Finding& finding) {
  if (findings_.insert(finding).second) Warn(finding);
}

void ForeignPolicies::Warn(const Finding& finding) const {
  LOG_IF(WARNING, served_.contains(finding.target)) << finding.message;
}

}  // namespace cuttle::source
