#include "agent/translate/core/listeners/lower.h"

#include "absl/strings/str_cat.h"
#include "agent/policy/apply.h"

namespace cuttle::translate {
namespace {

void TranslateTls(const PlannedListener& plan, Output& output, v1::ListenerTls& tls) {
  for (const model::ObjectKey& secret : plan.certificates) {
    tls.add_certificates(output.Refer({secret, ResourceRef::Type::kKeyPair}));
  }
  for (const model::ObjectKey& bundle : plan.client_cas) {
    tls.add_client_cas(output.Refer({bundle, ResourceRef::Type::kCaBundle}));
  }
  tls.set_client_auth(plan.client_auth);
  tls.set_min_version(plan.min_version);
  tls.mutable_alpn_protocols()->Add(plan.alpn_protocols.begin(), plan.alpn_protocols.end());
  tls.mutable_cipher_suites()->Add(plan.cipher_suites.begin(), plan.cipher_suites.end());
  tls.set_prefer_client_ciphers(plan.prefer_client_ciphers);
  tls.set_self_signed(plan.self_signed);
  tls.set_shares_connections(plan.shares_connections);
  tls.set_only_1_2(plan.only_1_2);
}

std::string ListenerName(const model::ObjectKey& owner, std::string_view listener) {
  return absl::StrCat(model::InfoOf(owner.kind).name, "/", owner.Path(), "/", listener);
}

// The only route of an HTTP listener that is not served.
void AddFailure(const ListenerGroup& group, const PlannedListener& plan, Output& output) {
  const model::ObjectKey& owner = group.object->key;
  const std::string listener = ListenerName(owner, plan.name);
  v1::Route& route = *output.Add(listener + "/refused").mutable_route();
  policy::SetSource(owner, *route.mutable_source());
  route.set_origin(group.origin);
  route.add_attachments()->set_listener(listener);
  route.add_rules()->set_failure(
      absl::StrCat("Listener ", plan.name, " of ", owner.ToString(),
                   " is not served, so its requests get 500. Its status says why."));
}

}  // namespace

GroupResult TranslateGroup(const ListenerGroup& group, const MergedGroup& merged,
                           const Options& options) {
  GroupResult result{.parent = {group.gateway, merged.settings.client_certificate,
                                merged.settings.client_certificate_broken,
                                !merged.settings.exposure.dedicated_to.empty(), merged.has_https}};
  const bool tls_enabled = options.terminate_tls || group.object->origin == model::Origin::kFile;
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    const PlannedListener& plan = group.listeners[i];
    const MergedListener& outcome = merged.listeners[i];
    const bool has_port = merged.included && !outcome.conflict;
    // A listener whose TLS is broken stays, with no certificate, and refuses handshakes.
    const bool published = has_port && (plan.usable() || (plan.terminates_tls && tls_enabled));
    const std::string name = ListenerName(group.object->key, plan.name);
    const bool https = plan.protocol == v1::Listener::PROTOCOL_HTTPS;
    result.parent.listeners.push_back(
        {.owner = group.object->key,
         .name = plan.name,
         .resource = name,
         .published = published,
         .port = plan.port,
         .hostname = plan.hostname,
         .terminates_tls = plan.terminates_tls,
         .kinds = plan.kinds,
         .namespaces = plan.namespaces,
         .https = https,
         .carries_requests = https || plan.protocol == v1::Listener::PROTOCOL_HTTP,
         .has_filters = plan.has_filters,
         .conflict = group.implicit ? outcome.conflict : std::nullopt,
         .notes = plan.notes,
         .within = outcome.within});
    // Any other that is refused stays without its routes, or a less specific one would be given its
    // hosts and serve them without its guards.
    const bool stays = published || (has_port && plan.protocol == v1::Listener::PROTOCOL_HTTP);
    const v1::Listener::Protocol protocol = stays ? plan.protocol : outcome.blocks;
    if (protocol == v1::Listener::PROTOCOL_UNSPECIFIED) continue;
    if (!published && protocol == v1::Listener::PROTOCOL_HTTP) {
      AddFailure(group, plan, result.output);
    }

    v1::Listener& listener = *result.output.Add(name).mutable_listener();
    policy::SetSource(group.object->key, *listener.mutable_source());
    for (const std::string& ip : merged.settings.bind_addresses) listener.add_addresses(ip);
    listener.set_port(plan.port);
    listener.set_protocol(protocol);
    listener.set_hostname(plan.hostname);
    listener.set_dedicated_to(merged.settings.exposure.dedicated_to);
    listener.set_has_filters(plan.has_filters);
    listener.set_single_label(plan.single_label);
    if (plan.terminates_tls) {
      v1::ListenerTls& tls = *listener.mutable_tls();
      if (published && plan.usable()) TranslateTls(plan, result.output, tls);
    }
  }
  return result;
}

}  // namespace cuttle::translate
