#include "agent/translate/ingress/backends/balancing.h"

#include <algorithm>
#include <chrono>

#include "agent/policy/apply.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate::ingress {
namespace {

// Of the Ingresses that tune one Service, this many of the oldest and of the newest are looked at,
// or the work would grow with the square of their number.
constexpr size_t kTunersAtEachEnd = 16;

bool UsesPort(const model::Ingress& ingress, const model::IngressBackend& backend) {
  return ingress.default_backend == backend ||
         std::ranges::any_of(ingress.rules, [&](const model::IngressRule& rule) {
           return std::ranges::find(rule.paths, backend, &model::IngressPath::backend) !=
                  rule.paths.end();
         });
}

// A browser compares it as text, so a regular expression would never fit.
std::string_view DefaultCookiePath(const Location& location) {
  const std::string_view special = location.server.host.regex_mode ? ";^$*+?()[]{}|\\ " : "; ";
  const bool plain = location.path.find_first_of(special) == std::string::npos;
  return plain ? std::string_view(location.path) : "/";
}

void SetCookieAttributes(const OptionReader& options, v1::Affinity& affinity) {
  affinity.set_cookie(options.Text("session-cookie-name", affinity.cookie()));
  affinity.set_path(options.Text("session-cookie-path", affinity.path()));
  affinity.set_domain(options.Text("session-cookie-domain"));
  const std::string_view site = options.Word("session-cookie-samesite", {"Lax", "Strict", "None"});
  if (site == "Lax") affinity.set_same_site(v1::Affinity::SITE_UNSPECIFIED);
  if (site == "Strict") affinity.set_same_site(v1::Affinity::SITE_STRICT);
  if (site == "None") affinity.set_same_site(v1::Affinity::SITE_NONE);
  affinity.set_omit_none_for_old_browsers(options.Flag("session-cookie-conditional-samesite-none"));
  if (options.Flag("session-cookie-secure")) affinity.set_secure(v1::Affinity::SECURE_ALWAYS);
  if (const std::optional<int64_t> seconds = options.Number("session-cookie-max-age", 1)) {
    policy::SetDuration(std::chrono::seconds(*seconds), *affinity.mutable_lifetime());
    affinity.set_permanent_cookie(true);
  }
  if (const std::optional<int64_t> seconds = options.Number("session-cookie-expires", 1)) {
    policy::SetDuration(std::chrono::seconds(*seconds), *affinity.mutable_expires());
  }
}

}  // namespace

PortOptions::PortOptions(Location& location, const model::Object& user,
                         const model::IngressBackend& backend)
    : location_(location), users_{&user} {
  const View::Objects tuners =
      location.view.IngressesTuning({model::Kind::kService, user.key.ns, backend.service});
  const size_t oldest = std::min(tuners.size(), kTunersAtEachEnd);
  const size_t newest = std::min(tuners.size() - oldest, kTunersAtEachEnd);
  for (const View::Objects part : {tuners.first(oldest), tuners.last(newest)}) {
    for (const model::ObjectPtr& other : part) {
      if (other->key != user.key && UsesPort(other->as<model::Ingress>(), backend) &&
          IsServed(*other, location.view)) {
        users_.push_back(other.get());
      }
    }
  }
  std::ranges::sort(users_, [](const auto* a, const auto* b) { return IsOlder(*a, *b); });
}

OptionReader PortOptions::Oldest(std::string_view name) const {
  for (const model::Object* user : users_) {
    if (!user->as<model::Ingress>().Annotation(name).empty()) {
      return location_.server.AnnotationsOf(user);
    }
  }
  return location_.server.config;
}

void PortOptions::SetBalancing(std::string_view variable, BackendConnection& connection) const {
  connection.cluster_ip = Oldest("service-upstream").Flag("service-upstream");
  v1::Balancing& balancing = *connection.cluster.mutable_balancing();
  const OptionReader hashing = Oldest("upstream-hash-by");
  const std::string_view key = hashing.Text("upstream-hash-by");
  if (key.empty()) {
    const bool ewma =
        Oldest("load-balance").Word("load-balance", {"round_robin", "ewma"}) == "ewma";
    return balancing.set_policy(ewma ? v1::Balancing::POLICY_UNSPECIFIED
                                     : v1::Balancing::POLICY_ROUND_ROBIN);
  }
  if (key == "$remote_addr" || key == "$binary_remote_addr") {
    balancing.set_policy(v1::Balancing::POLICY_IP_HASH);
  } else {
    balancing.set_policy(v1::Balancing::POLICY_CONSISTENT_HASH);
    balancing.set_variable(variable);
    location_.variables.push_back({std::string(variable), std::string(key)});
  }
  if (hashing.Flag("upstream-hash-by-subset")) {
    balancing.set_subset_size(hashing.Number("upstream-hash-by-subset-size", 1).value_or(3));
  }
}

std::optional<v1::Affinity> PortOptions::Affinity() const {
  const model::Object* newest = nullptr;
  for (const model::Object* user : users_) {
    const OptionReader options = location_.server.AnnotationsOf(user);
    if (!options.Word("affinity", {"cookie"}).empty()) newest = user;
  }
  if (newest == nullptr) return std::nullopt;
  const OptionReader options = location_.server.AnnotationsOf(newest);
  v1::Affinity plain;
  plain.set_cookie("INGRESSCOOKIE");
  plain.set_path(DefaultCookiePath(location_));
  plain.set_same_site(v1::Affinity::SITE_OMIT);
  plain.set_rebalance(Oldest("affinity-mode").Word("affinity-mode", {"balanced", "persistent"}) !=
                      "persistent");
  plain.set_keep_after_failure(!options.Flag("session-cookie-change-on-failure"));
  // The other Ingresses of the port follow the cookie, and do not set it.
  plain.set_read_only(!location_.annotations.Has("affinity"));
  if (!routing::ValidateAffinity(plain).ok()) plain.clear_path();

  v1::Affinity affinity = plain;
  SetCookieAttributes(options, affinity);
  const absl::Status status = routing::ValidateAffinity(affinity);
  if (status.ok()) return affinity;
  options.Report(options.From("affinity", "the cookie has the default name and attributes")
                     .Fail("Ignored", status.message(), "Correct the session-cookie annotations."),
                 /*closes=*/false);
  return plain;
}

}  // namespace cuttle::translate::ingress
