#include "agent/translate/core/backends/services.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/backends/backend_tls.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/references.h"

namespace cuttle::translate {

using model::Kind;

std::string ServiceResolver::Resolve(const ServiceRef& service, const policy::Effective* effective,
                                     Problems& unresolved) {
  const Referrer& from = service.from;
  Target target{
      .port = {.number = service.port, .protocol = traffic_ == Traffic::kUdp ? "UDP" : "TCP"},
      .grpc = service.grpc};
  std::optional<Problem> problem = FindPort(from, service.ref, target);
  if (!problem) problem = ChooseProtocol(from, target);
  if (problem) {
    unresolved.push_back(*std::move(problem));
    return "";
  }
  const Referrer partly{from.object, from.field, "that endpoint is not used"};
  if (std::optional<Problem> refused = FindRefusedEndpoint(partly, target.service, view_)) {
    unresolved.push_back(*std::move(refused));
  }
  return AddCluster(target, effective);
}

std::optional<Problem> ServiceResolver::FindPort(const Referrer& from, const model::Ref& ref,
                                                 Target& target) {
  const std::optional<model::ObjectKey> key = ref.Resolve(from.object.key.ns);
  if (!key || key->kind != Kind::kService) {
    return from.WrongKind("InvalidKind", ref, "Name a Service.");
  }
  if (std::optional<Problem> problem = CheckGrant(from, *key, view_)) return problem;
  target.service = *key;
  if (!opaque_) {
    for (const model::ObjectPtr& policy : view_.PoliciesOf(*key)) policies_.insert(policy->key);
  }

  const model::Object* object = view_.Get(*key);
  if (object == nullptr) {
    return from.NotFound("BackendNotFound", *key);
  }
  const auto& service = object->as<model::Service>();
  const bool external = !service.external_name.empty();
  if (external && object->origin == model::Origin::kCluster &&
      !view_.options().allow_external_names) {
    return from.Fail("InvalidKind", absl::StrCat(key->ToString(), " is an ExternalName"),
                     "Ask the administrator to turn on kubernetes.allow_external_names.");
  }
  if (external) {
    if (std::optional<Problem> problem = CheckService(from, *key, view_)) return problem;
  }
  bool number_found = false;
  for (const model::Port& port : service.ports) {
    if (port.number != target.port.number) continue;
    number_found = true;
    if (port.protocol == target.port.protocol) {
      target.port = port;
      return std::nullopt;
    }
  }
  // An ExternalName need not list its ports.
  if (external && service.ports.empty() && target.port.number != 0) return std::nullopt;
  return from.Fail(number_found ? "UnsupportedProtocol" : "BackendNotFound",
                   absl::Substitute("$0 has no $1 port $2", key->ToString(), target.port.protocol,
                                    target.port.number),
                   number_found ? "Use a kind of route that fits the port's protocol."
                                : "Give the Service's port, not its targetPort.");
}

std::optional<Problem> ServiceResolver::ChooseProtocol(const Referrer& from, Target& target) {
  if (opaque_) return std::nullopt;
  const model::Object* policy = FindTlsPolicy(target.service, target.port.name, view_);
  if (policy == nullptr) policy = FindTlsPolicy(target.service, "", view_);
  if (policy != nullptr) {
    target.tls = view_.FindBackendTls(policy->key);
    if (target.tls == nullptr || !target.tls->usable) {
      return from.Fail("UnsupportedProtocol", absl::StrCat(policy->key.ToString(), " is broken"),
                       "Its status says why.");
    }
    if (parent_.client_certificate_broken) {
      return from.Fail(
          "UnsupportedProtocol",
          absl::StrCat("the client certificate of ", parent_.gateway.ToString(), " cannot be used"),
          "Its status says why.");
    }
  } else if (const model::Object* stray = FindStrayTlsPolicy(*view_.Get(target.service), view_)) {
    return from.Fail(
        "UnsupportedProtocol",
        absl::StrCat(stray->key.ToString(), " names a port that ", target.service.ToString(),
                     " lacks, and may be meant for this one"),
        "Correct its sectionName, or remove it.");
  }
  if (traffic_ == Traffic::kTls) return std::nullopt;

  // Names without a prefix are free text, so only the customary ones mean anything.
  const std::string protocol = absl::AsciiStrToLower(target.port.app_protocol);
  const auto refuse = [&](std::string_view fix) {
    return from.Fail("UnsupportedProtocol",
                     absl::Substitute("port $0 of $1 has the appProtocol $2", target.port.number,
                                      target.service.ToString(), target.port.app_protocol),
                     fix);
  };
  const bool h2c = protocol == "kubernetes.io/h2c";
  const bool wss = protocol == "kubernetes.io/wss";
  const bool websocket = wss || protocol == "kubernetes.io/ws";
  if (protocol.starts_with("kubernetes.io/") && !h2c && (target.grpc || !websocket)) {
    return refuse("Use a protocol that this kind of route can carry.");
  }
  if ((wss || protocol == "https") && target.tls == nullptr) {
    return refuse("Add a BackendTLSPolicy for the Service.");
  }
  target.http2 =
      target.grpc || h2c || protocol == "h2c" || protocol == "http2" || protocol == "grpc";
  return std::nullopt;
}

std::string ServiceResolver::AddCluster(const Target& target, const policy::Effective* effective) {
  v1::Resource resource;
  v1::Cluster& cluster = *resource.mutable_cluster();
  policy::SetSource(target.service, *cluster.mutable_source());
  cluster.set_endpoints(
      output_.Refer({target.service,
                     target.port.protocol == "UDP" ? ResourceRef::Type::kUdpEndpoints
                                                   : ResourceRef::Type::kTcpEndpoints,
                     target.port.number}));

  // The name holds everything that differs between routes, so that they can share the rest.
  std::string name = cluster.endpoints();
  if (target.http2) {
    name += "/h2";
    cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
  }
  if (target.tls != nullptr) {
    name += "/tls";
    v1::ClusterTls& tls = *cluster.mutable_tls();
    tls.set_server_name(target.tls->hostname);
    for (const model::ObjectKey& ca : target.tls->cas) {
      tls.add_cas(output_.Refer({ca, ResourceRef::Type::kCaBundle}));
    }
    for (const std::string& dns_name : target.tls->dns_names) tls.add_dns_names(dns_name);
    for (const std::string& uri : target.tls->uris) tls.add_uris(uri);
    if (const std::optional<model::ObjectKey>& secret = parent_.client_certificate) {
      absl::StrAppend(&name, "@", secret->Path());
      tls.set_client_certificate(output_.Refer({*secret, ResourceRef::Type::kKeyPair}));
    }
  }
  if (view_.Get(target.service)->as<model::Service>().client_affinity) {
    cluster.mutable_balancing()->set_policy(v1::Balancing::POLICY_IP_HASH);
  }
  if (effective != nullptr) {
    const bool stream = traffic_ == Traffic::kTls || traffic_ == Traffic::kTcp;
    name += policy::ApplyToCluster(*effective, stream, cluster);
  }
  resource.set_name(name);
  output_.AddOnce(std::move(resource));
  return name;
}

}  // namespace cuttle::translate
