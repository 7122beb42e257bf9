#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/inspect/answers.h"
#include "agent/inspect/describe.h"
#include "agent/publish/x509.h"
#include "proxy/tls/validate.h"

namespace cuttle::inspect {
namespace {

using Gateway = v1::StatusReport::Gateway;

constexpr int kMaxProblems = 1000;
constexpr absl::Duration kDefaultExpiryWarning = absl::Hours(14 * 24);

void Add(v1::Problem problem, v1::StatusReport& report) {
  report.set_problem_count(report.problem_count() + 1);
  if (report.problems_size() < kMaxProblems) *report.add_problems() = std::move(problem);
}

// Each host has a listener on each port, and there may be thousands. So all that have the same name
// and protocol are shown as one.
class IngressListeners {
 public:
  void Add(v1::ListenerSummary listener, const absl::flat_hash_set<std::string>& routes) {
    Merged& merged = merged_[{listener.name(), listener.protocol()}];
    merged.routes.insert(routes.begin(), routes.end());
    if (listener.hostname().empty() && merged.hosts > 0) return;
    if (!listener.hostname().empty() && ++merged.hosts > 1) {
      listener.set_hostname(Count(merged.hosts, "host"));
    }
    *listener.mutable_source() = listener.gateway();
    merged.summary = std::move(listener);
  }

  void ForEach(const auto& visit) {
    for (auto& [key, merged] : merged_) {
      merged.summary.set_attached_routes(merged.routes.size());
      visit(merged.summary);
    }
  }

 private:
  struct Merged {
    v1::ListenerSummary summary;
    size_t hosts = 0;
    absl::flat_hash_set<std::string> routes;
  };

  std::map<std::pair<std::string, std::string>, Merged> merged_;
};

void AddGateways(const AgentView& view, v1::StatusReport& report) {
  // One object may give several routes for one listener.
  absl::flat_hash_map<std::string_view, absl::flat_hash_set<std::string>> attached;
  for (const v1::Resource* route : view.routes()) {
    for (const v1::Attachment& attachment : route->route().attachments()) {
      if (route->route().source().kind() == "ConfigFile" || route->route().pre_routing()) continue;
      attached[attachment.listener()].insert(NameOf(route->route().source()));
    }
  }
  std::map<std::string, Gateway> gateways;
  const auto gateway_of = [&](const v1::Source& owner) -> Gateway& {
    const v1::Source source = view.GatewayOf(owner);
    const auto [entry, added] = gateways.try_emplace(NameOf(source));
    if (added) entry->second.set_healthy(true);
    *entry->second.mutable_source() = source;
    return entry->second;
  };
  std::set<std::pair<std::string, std::string>> served;
  const std::string_view host_kind = model::InfoOf(model::Kind::kIngressHost).name;
  IngressListeners of_ingresses;
  for (const v1::Resource* listener : view.listeners()) {
    if (listener->listener().source().kind() == host_kind) {
      of_ingresses.Add(view.Summarize(*listener), attached[listener->name()]);
      continue;
    }
    v1::ListenerSummary& summary = *gateway_of(listener->listener().source()).add_listeners();
    summary = view.Summarize(*listener);
    summary.set_attached_routes(attached[listener->name()].size());
    served.emplace(NameOf(summary.source()), summary.name());
  }
  of_ingresses.ForEach([&](const v1::ListenerSummary& summary) {
    *gateway_of(summary.gateway()).add_listeners() = summary;
  });
  for (const ObjectStatusPtr& subject : view.statuses()) {
    const model::Status& status = subject->status;
    if (status.key.kind == model::Kind::kIngressHost) {
      gateway_of(SourceOf(status.key)).set_healthy(false);
      continue;
    }
    if (status.key.kind != model::Kind::kGateway && status.listeners.empty()) continue;
    const v1::Source owner = SourceOf(status.key);
    Gateway& gateway = gateway_of(owner);
    if (!view.ProblemsOf(*subject).empty()) gateway.set_healthy(false);
    for (const model::Address& address : status.addresses) gateway.add_addresses(address.value);
    for (const model::ListenerStatus& listener : status.listeners) {
      if (served.contains({NameOf(owner), listener.name})) continue;
      v1::ListenerSummary& summary = *gateway.add_listeners();
      *summary.mutable_source() = owner;
      *summary.mutable_gateway() = gateway.source();
      summary.set_name(listener.name);
      summary.set_attached_routes(listener.attached_routes);
    }
  }
  for (auto& [name, gateway] : gateways) *report.add_gateways() = std::move(gateway);
}

// A secret of the snapshot is named "Kind/namespace/name", or for a part of the config file.
v1::Source SourceOfSecret(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, '/');
  const bool object = parts.size() >= 3 && parts[0] == "Secret";
  v1::Source source;
  source.set_kind(object ? "Secret" : "ConfigFile");
  source.set_namespace_(object ? parts[1] : "");
  source.set_name(object ? parts[2] : name);
  return source;
}

void AddCertificates(const AgentView& view, absl::Time now, absl::Duration warning,
                     v1::StatusReport& report) {
  std::map<std::pair<int64_t, std::string>, tls::CertificateInfo> expiring;
  for (const v1::Resource& resource : view.resources()) {
    const v1::Secret& secret = resource.secret();
    if (secret.private_key().empty()) continue;
    // Loading a key pair costs far more than reading a date.
    const publish::x509::Certificates chain =
        publish::x509::ReadCertificates(secret.certificates());
    if (chain.empty() || !publish::x509::ExpiresBy(chain.front().get(), now + warning)) continue;
    if (const auto info = tls::ValidateKeyPair(secret.certificates(), secret.private_key());
        info.ok()) {
      expiring[{info->not_after, resource.name()}] = *info;
    }
  }
  for (const auto& [key, info] : expiring) {
    v1::StatusReport::Certificate& certificate = *report.add_expiring();
    *certificate.mutable_source() = SourceOfSecret(key.second);
    certificate.mutable_dns_names()->Assign(info.dns_names.begin(), info.dns_names.end());
    certificate.mutable_not_after()->set_seconds(info.not_after);

    const absl::Time end = absl::FromUnixSeconds(info.not_after);
    v1::Problem problem;
    *problem.mutable_object() = certificate.source();
    problem.set_reason(end < now ? "CertificateExpired" : "CertificateExpiring");
    problem.set_message(absl::StrCat("Its certificate ", end < now ? "expired" : "expires", " on ",
                                     absl::FormatTime("%F at %R UTC", end, absl::UTCTimeZone()),
                                     ". Renew it."));
    Add(std::move(problem), report);
  }
}

void AddBackends(const AgentView& view, v1::StatusReport& report) {
  absl::flat_hash_set<std::string_view> seen;
  // Several clusters may come from one Service.
  std::map<std::string, v1::Problem> problems;
  for (const v1::Resource* route : view.routes()) {
    for (const v1::Rule& rule : route->route().rules()) {
      for (const v1::Backend& backend : rule.backends()) {
        if (backend.weight() == 0 || !seen.insert(backend.cluster()).second) continue;
        const v1::BackendSummary summary = view.Summarize(backend.cluster(), nullptr);
        if (v1::Problem problem = ProblemOf(summary);
            summary.has_source() && !problem.message().empty()) {
          problems[NameOf(summary.source())] = std::move(problem);
        }
      }
    }
  }
  for (auto& [name, problem] : problems) Add(std::move(problem), report);
}

}  // namespace

v1::StatusReport GetStatus(const AgentView& view, const v1::GetStatusRequest& request,
                           absl::Time now) {
  v1::StatusReport report;
  const v1::ListProxiesResponse& proxies = view.published().proxies;
  report.set_epoch(proxies.epoch());
  report.set_version(proxies.version());
  *report.mutable_proxies() = proxies.proxies();
  AddGateways(view, report);

  // Those that touch the most traffic first, as the list may be cut.
  for (const v1::Problem& problem : view.published().input_problems) Add(problem, report);
  for (v1::Problem& problem : view.ProxyProblems(nullptr)) Add(std::move(problem), report);
  AddCertificates(view, now,
                  request.has_expiry_warning() ? absl::Seconds(request.expiry_warning().seconds())
                                               : kDefaultExpiryWarning,
                  report);
  for (const ObjectStatusPtr& subject : view.statuses()) {
    for (v1::Problem& problem : view.ProblemsOf(*subject)) Add(std::move(problem), report);
  }
  AddBackends(view, report);
  return report;
}

}  // namespace cuttle::inspect
