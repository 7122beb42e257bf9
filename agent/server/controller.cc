#include "agent/server/controller.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <ranges>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/record/record.h"

namespace cuttle::server {
namespace {

// A healthy watch is renewed well within this.
constexpr std::chrono::seconds kMaxSilence(60);

// Where another replica can dial what listens at `bound`.
std::string Reachable(const std::string& bound) {
  if (!bound.starts_with("[::]:") && !bound.starts_with("0.0.0.0:")) return bound;
  const std::string host = HostAddresses().front();
  return absl::StrCat(absl::StrContains(host, ':') ? "[" + host + "]" : host,
                      bound.substr(bound.rfind(':')));
}

bool ReportsByEvents(model::Kind kind) {
  return std::ranges::count(model::InfoOf(kind).status, model::StatusField::kLoadBalancer) > 0;
}

std::optional<kube::Elector> StandForElection(kube::Cluster& cluster,
                                              const model::KubernetesConfig& config,
                                              const publish::DedicatedPort* port) {
  if (!config.leader_election) return std::nullopt;
  return std::make_optional<kube::Elector>(
      cluster, config.lease_namespace.empty() ? cluster.config.ns : config.lease_namespace,
      "cuttle-" + config.gateway_class, port == nullptr ? "" : Reachable(port->address()));
}

}  // namespace

Controller::Controller(kube::Config cluster, model::KubernetesConfig config, Options options,
                       source::EventSink& sink, publish::Publisher& publisher)
    : config_(std::move(config)),
      options_(std::move(options)),
      sink_(sink),
      publisher_(publisher),
      cluster_(std::move(cluster)),
      dedicated_(options_.dedicated_discovery.empty()
                     ? nullptr
                     : publish::DedicatedPort::Start(options_.dedicated_discovery,
                                                     options_.own_namespace, cluster_, publisher)),
      elector_(StandForElection(cluster_, config_, dedicated_.ok() ? dedicated_->get() : nullptr)),
      writer_(cluster_, [this] { return leading(); }),
      events_(cluster_, [this] { return leading(); }),
      recorder_(cluster_, record::KeyOf(options_.own_namespace, config_.gateway_class),
                [this] { return leading(); }),
      references_(cluster_, catalog_, sink, config_.watch_namespaces, recorder_.key()),
      pods_(cluster_, catalog_, sink, config_.watch_namespaces),
      checker_(cluster_, config_.watch_namespaces),
      foreign_policies_(cluster_, config_.watch_namespaces) {}

absl::Status Controller::Start() {
  if (!dedicated_.ok()) {
    return absl::UnavailableError(
        absl::StrCat("--dedicated-discovery: ", dedicated_.status().message()));
  }
  const publish::DedicatedPort* const port = dedicated_->get();
  LOG_IF(INFO, port != nullptr) << "dedicated discovery listening on " << port->address();
  if (port != nullptr && elector_) {
    relay_.emplace(publisher_.holdings(),
                   publish::Relay::Options{.leader = [this] { return elector_->leader_address(); },
                                           .credentials = [port] { return port->credentials(); }});
  }

  const std::vector<std::string>& namespaces = config_.watch_namespaces;
  LOG(INFO) << "serving Gateways of class " << config_.gateway_class << " from "
            << cluster_.config.server << ", in "
            << (namespaces.empty() ? "every namespace" : absl::StrJoin(namespaces, ", "));
  source_.emplace(
      cluster_, catalog_, sink_, checker_,
      source::ClusterSource::Options{
          .namespaces = namespaces,
          .gateway_class = config_.gateway_class,
          .own_namespace =
              port != nullptr || !options_.edge_service.empty() ? options_.own_namespace : "",
          .on_status =
              [this](const model::ObjectKey& key, const model::Node* object) {
                writer_.Observe(key, object);
                foreign_policies_.Observe(key, object);
              },
      });
  return absl::OkStatus();
}

void Controller::OnStatuses(const store::StatusChanges& changes) {
  writer_.Update(changes.changed, changes.removed);
  recorder_.OnStatuses(changes);
  foreign_policies_.OnStatuses(changes.changed, changes.removed);
  for (const model::ObjectKey& key : changes.removed) events_.Forget(key);
  for (const model::StatusPtr& status : changes.changed) {
    if (!ReportsByEvents(status->key.kind)) continue;
    if (status->origin == model::Origin::kCluster) {
      events_.Report(status->key, status->uid, status::WarningsOf(*status));
    } else {
      events_.Forget(status->key);
    }
  }
}

void Controller::OnReferences(store::ReferenceChanges changes) {
  const auto is_pods = [](const model::ObjectKey& key) { return key.kind == model::Kind::kPod; };
  for (const auto& key : changes.removed | std::views::filter(is_pods)) pods_.Remove(key.ns);
  for (const auto& key : changes.added | std::views::filter(is_pods)) pods_.Add(key.ns);
  std::erase_if(changes.added, is_pods);
  references_.Update(changes.added, changes.removed);
}

std::vector<v1::Problem> Controller::Problems() const {
  std::vector<v1::Problem> problems;
  const auto add = [&problems](std::string_view reason, std::string_view message) {
    v1::Problem& problem = problems.emplace_back();
    problem.mutable_object()->set_kind("Cluster");
    problem.set_reason(reason);
    problem.set_message(message);
    return problem.mutable_object();
  };
  const auto add_about = [&add](const model::ObjectKey& key, std::string_view reason,
                                std::string_view message) {
    v1::Source* const object = add(reason, message);
    object->set_kind(model::InfoOf(key.kind).name);
    object->set_namespace_(key.ns);
    object->set_name(key.name);
  };

  std::chrono::duration<double> longest{};
  for (const auto& [kind, silence] : source_->Silences()) longest = std::max(longest, silence);
  if (longest > kMaxSilence) {
    add("WatchStale", absl::StrCat("The API server has not been heard from for ",
                                   static_cast<int64_t>(longest.count()),
                                   " s, so changes are missed. The agent's log says why."));
  }
  const auto add_refusal = [&add](std::string_view subject, std::string_view refusal) {
    add("WatchRefused",
        absl::StrCat("Changes to ", subject, " are missed, as they can no longer be listed (",
                     refusal, "). Let Cuttle list and watch them."));
  };
  for (const auto& [kind, refusal] : source_->Refusals()) {
    add_refusal(model::InfoOf(kind).plural, refusal);
  }
  for (const auto& [ns, refusal] : pods_.Refusals()) add_refusal("pods in " + ns, refusal);
  for (const auto& [kind, delay] : checker_.Delays()) {
    add("RoutesHeld", absl::StrCat("New routes and removals of policies wait until all ",
                                   model::InfoOf(kind).plural, " are known: ", delay, "."));
  }
  if (const std::string fault = recorder_.fault(); !fault.empty()) {
    add_about(recorder_.key(), "NotRecorded", fault);
  }
  for (const auto& [key, refusal, expired] : references_.Losses()) {
    const std::string when =
        expired ? "are closed"
                : absl::StrCat("close after ", source::RefusalTimer::kGrace.count(), " s of this");
    add_about(key, "Unreadable",
              absl::StrCat("It can no longer be read (", refusal, "), so the guards that use it ",
                           when, ". A certificate in it is still served. Let Cuttle read it."));
  }
  for (const auto& [target, message] : foreign_policies_.Findings()) {
    add_about(target, "PolicyIgnored", message);
  }
  return problems;
}

std::vector<std::string> HostAddresses() {
  std::map<int, std::string> by_family;
  ifaddrs* all = nullptr;
  getifaddrs(&all);
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    std::array<char, NI_MAXHOST> host{};
    if (getnameinfo(one->ifa_addr, sizeof(sockaddr_in6), host.data(), host.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    const std::string_view address = host.data();
    if (address.starts_with("fe80:") || address.starts_with("169.254.")) continue;
    by_family.emplace(one->ifa_addr->sa_family, address);
  }
  freeifaddrs(all);

  std::vector<std::string> addresses;
  addresses.reserve(by_family.size());
  for (const auto& [family, address] : by_family) addresses.push_back(address);
  if (addresses.empty()) addresses.emplace_back("127.0.0.1");
  return addresses;
}

}  // namespace cuttle::server
