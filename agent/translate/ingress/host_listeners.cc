#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"
#include "agent/translate/core/references.h"
#include "agent/translate/ingress/catalog.h"
#include "agent/translate/ingress/guards/guards.h"
#include "agent/translate/ingress/ingress.h"
#include "agent/translate/ingress/rewrites/rewrites.h"
#include "agent/translate/ingress/status.h"

namespace cuttle::translate::ingress {
namespace {

// In a certificate a wildcard stands for one label.
bool IsCertified(const KeyPair& pair, const std::string& hostname) {
  const std::string wildcard =
      absl::StrCat("*", hostname.substr(std::min(hostname.find('.'), hostname.size())));
  return std::ranges::any_of(pair.dns_names, [&](const std::string& name) {
    return name == hostname || name == wildcard;
  });
}

// `hostname` is the server's, or that of one of its aliases.
std::optional<KeyPair> FindOwnCertificate(Server& server, const std::string& hostname) {
  for (const auto& [key, index, listed] : server.host.certificates) {
    const model::Object* ingress = server.view.Get(key);
    // While the host waits to be derived again, it may name what is gone.
    if (ingress == nullptr || index >= ingress->as<model::Ingress>().tls.size()) continue;
    const std::string& secret = ingress->as<model::Ingress>().tls[index].secret;
    if (secret.empty()) continue;
    const Referrer from{*ingress, absl::StrCat("spec.tls[", index, "].secretName"),
                        "that certificate is not used"};
    Problems problems;
    std::optional<KeyPair> pair = ResolveKeyPair(from, {.kind = "Secret", .name = secret},
                                                 "InvalidCertificateRef", server.view, problems);
    // ingress-nginx then goes by the common name, which such a certificate is unlikely to have
    // wrong.
    if (pair && (IsCertified(*pair, hostname) || (listed && pair->dns_names.empty()))) return pair;
    if (!listed || hostname != server.hostname) continue;
    if (pair) {
      problems.push_back(from.Fail("InvalidCertificateRef",
                                   absl::StrCat(pair->secret.ToString(), " is not for ", hostname),
                                   "Issue a certificate for that host."));
    }
    for (Problem& problem : problems) server.notes.push_back({key, std::move(problem)});
  }
  return std::nullopt;
}

std::optional<KeyPair> FindDefaultCertificate(Server& server) {
  const auto& [ns, name] = server.view.config().ingress.default_certificate;
  if (name.empty()) return std::nullopt;
  // The administrator names it, so it needs no grant.
  const model::Object namer{.key = {model::Kind::kSecret, ns, name}};
  const Referrer from{namer, "data", "hosts without a certificate get a self-signed one"};
  Problems problems;
  std::optional<KeyPair> pair = ResolveKeyPair(from, {.kind = "Secret", .name = name},
                                               "InvalidCertificateRef", server.view, problems);
  for (Problem& problem : problems) server.notes.push_back({namer.key, std::move(problem)});
  return pair;
}

void TerminateTls(Server& server, const std::string& hostname, PlannedListener& listener) {
  listener.terminates_tls = listener.shares_connections = true;
  std::optional<KeyPair> pair;
  if (hostname != model::kDefaultHost) pair = FindOwnCertificate(server, hostname);
  if (!pair) pair = FindDefaultCertificate(server);
  listener.self_signed = !pair;
  if (pair) listener.certificates.push_back(std::move(pair->secret));
  AskForClientCertificates(server, listener);
}

}  // namespace

std::optional<ListenerGroup> PlanHost(const model::ObjectPtr& host_object, View& view) {
  const auto& host = host_object->as<model::IngressHost>();
  const std::string& hostname = host_object->key.name;
  const bool is_default = hostname == model::kDefaultHost;
  ListenerGroup group{.object = host_object,
                      .gateway = host_object->key,
                      .origin = v1::Route::ORIGIN_INGRESS,
                      .trusted = host.trusted,
                      .implicit = ImplicitListeners{.owner = host.owner,
                                                    .shared_with = host.shared_with,
                                                    .fallback = is_default},
                      .settings = {.bind_addresses = view.options().bind_addresses}};
  if (const model::Object* ns = view.Get({model::Kind::kNamespace, "", host.owner})) {
    group.implicit->owner_labels = ns->as<model::Namespace>().labels;
  }
  const model::Object* claim = view.Get({model::Kind::kHostClaim, "", hostname});
  if (claim != nullptr && claim->as<model::HostClaim>().owner != host.owner) {
    // The leader replaces only an entry that this translation has seen.
    group.conditions.push_back({.type = std::string(model::kClaimedCondition),
                                .reason = "Replaces",
                                .message = claim->as<model::HostClaim>().owner});
    claim = nullptr;
  }
  const model::Object* target =
      host.target.empty() ? nullptr : view.Get(model::IngressHostKey(host.target));

  for (const bool https : {false, true}) {
    const model::IngressConfig& config = view.config().ingress;
    PlannedListener& listener = group.listeners.emplace_back(PlannedListener{
        .name = https ? "https" : "http",
        .hostname = is_default ? "" : hostname,
        .port = https ? config.https_port : config.http_port,
        .protocol_name = https ? "HTTPS" : "HTTP",
        .protocol = https ? v1::Listener::PROTOCOL_HTTPS : v1::Listener::PROTOCOL_HTTP,
        .claim = host.trusted ? "" : absl::StrCat(host.owner, " ", hostname),
        .single_label = hostname.starts_with('*')});
    if (claim != nullptr) {
      group.recorded_claims.push_back(
          {listener.name, listener.claim, claim->as<model::HostClaim>().since});
    }
    Server server(target != nullptr ? *target : *host_object, view);
    if (https && is_default && RejectsUnknownNames(server)) {
      group.listeners.pop_back();
      continue;
    }
    // ingress-nginx goes by the exact name in the handshake, so an alias is not passed through.
    if (https && target == nullptr && PassesThrough(server)) {
      listener.protocol_name = "TLS";
      listener.protocol = v1::Listener::PROTOCOL_TLS;
    } else if (https) {
      TerminateTls(server, hostname, listener);
    }
    AddListenerOptions(server, listener);
    // A guard there that is not supported closes every host.
    if (is_default || !https) CheckConfigKeys(server.config);
    if (is_default) CheckConfigSnippets(server);
    listener.notes = std::move(server.notes);
  }
  ApplyEdgeService(view, group);
  return group;
}

}  // namespace cuttle::translate::ingress
