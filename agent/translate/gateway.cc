#include "agent/translate/gateway.h"

#include "absl/strings/str_cat.h"
#include "agent/policy/apply.h"

namespace cuttle::translate {
namespace {

void TranslateTls(const PlannedListener& plan, Output& output, v1::ListenerTls& tls) {
  for (const model::ObjectKey& secret : plan.certificates) {
    tls.add_certificates(output.Require({secret, Need::Form::kKeyPair}));
  }
  for (const model::ObjectKey& bundle : plan.client_cas) {
    tls.add_client_cas(output.Require({bundle, Need::Form::kCaBundle}));
  }
  tls.set_client_auth(plan.client_auth);
  tls.set_min_version(plan.min_version);
}

std::string ListenerName(const model::ObjectKey& owner, std::string_view listener) {
  return absl::StrCat(model::InfoOf(owner.kind).name, "/", owner.Path(), "/", listener);
}

}  // namespace

GroupResult TranslateGroup(const ListenerGroup& group, const Merged& merged,
                           const Options& options) {
  GroupResult result{.parent = {group.gateway, merged.settings.client_certificate,
                                merged.settings.client_certificate_broken,
                                !merged.settings.exposure.dedicated_to.empty()}};
  const bool tls_enabled = options.terminate_tls || group.object->origin == model::Origin::kFile;
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    const model::Listener& spec = group.specs()[i];
    const PlannedListener& plan = group.listeners[i];
    // A listener whose TLS is broken stays, with no certificate, and refuses handshakes. Otherwise
    // a less specific one would be given its hosts.
    const bool published = merged.included && !merged.listeners[i].conflict &&
                           (plan.usable() || (plan.terminates_tls && tls_enabled));
    const std::string name = ListenerName(group.object->key, spec.name);
    result.parent.listeners.push_back({.owner = group.object->key,
                                       .name = spec.name,
                                       .resource = name,
                                       .published = published,
                                       .port = spec.port,
                                       .hostname = spec.hostname,
                                       .terminates_tls = plan.terminates_tls,
                                       .kinds = plan.kinds,
                                       .namespaces = spec.namespaces});
    if (!published) continue;

    v1::Resource& resource = result.output.resources.emplace_back();
    resource.set_name(name);
    v1::Listener& listener = *resource.mutable_listener();
    policy::SetSource(group.object->key, *listener.mutable_source());
    for (const std::string& ip : merged.settings.bind_addresses) listener.add_addresses(ip);
    listener.set_port(spec.port);
    listener.set_protocol(plan.protocol);
    listener.set_hostname(spec.hostname);
    listener.set_dedicated_to(merged.settings.exposure.dedicated_to);
    if (plan.terminates_tls) {
      v1::ListenerTls& tls = *listener.mutable_tls();
      if (plan.usable()) TranslateTls(plan, result.output, tls);
    }
  }
  return result;
}

}  // namespace cuttle::translate
