#include "agent/translate/core/backends/resolver.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/backend_tls.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/backends/traffic.h"
#include "agent/translate/core/references.h"
#include "common/digest.h"

namespace cuttle::translate {

using model::Kind;

std::string CalloutClusterOf(const model::Node& service) {
  return absl::StrCat(service["namespace"].text, "/", service["name"].text, ":",
                      service["port"].text, "/callout");
}

void BackendResolver::AddCalloutClusters(const model::Object& route,
                                         const policy::Effective& effective, Problems& unresolved) {
  if (!CarriesRequests(traffic_)) return;
  for (const policy::Merged& setting : effective.settings) {
    if (!policy::CallsService(setting.name()) || setting.FindBroken() != nullptr) continue;
    const model::Node value = setting.Value();
    const model::Node& service = value["service"];
    if (service.is_null()) continue;
    const std::string field =
        absl::StrCat("the ", setting.name(), " of ", setting.strongest().source.ToString());
    Resolve({.from = {route, field, "that Service is not asked"},
             .ref = {"", "Service", service["namespace"].text, service["name"].text},
             .port = static_cast<int>(service["port"].integer()),
             .permitted = true,
             .connection = BackendConnection()},
            {.fixed_name = CalloutClusterOf(service)}, nullptr, unresolved);
  }
}

ResolvedBackend BackendResolver::Resolve(const BackendRef& ref, const policy::Effective* effective,
                                         Problems& unresolved) {
  return Resolve(ref, {}, effective, unresolved);
}

ResolvedBackend BackendResolver::Resolve(const BackendRef& ref, Target target,
                                         const policy::Effective* effective, Problems& unresolved) {
  const Referrer& from = ref.from;
  target.port = {.number = ref.port, .protocol = traffic_ == Traffic::kUdp ? "UDP" : "TCP"};
  target.grpc = ref.grpc;
  target.tls_by_setting = effective != nullptr && effective->Find("backendTls") != nullptr;
  if (ref.connection) target.connection = &*ref.connection;
  std::optional<Problem> problem = Find(ref, /*of_rule=*/effective != nullptr, target);
  if (!problem) problem = ChooseTls(from, target);
  if (!problem) problem = ChooseProtocol(from, target);
  // Behind its own address, no endpoint can be left out.
  if (!problem && ref.connection && ref.connection->cluster_ip) {
    problem = CheckService(from, target.key, view_);
  }
  if (problem) {
    unresolved.push_back(*std::move(problem));
    return {};
  }
  const model::ObjectKey& key = target.key;
  const BackendObject* object = target.object;
  if (object == nullptr) {
    const Referrer partly{from.object, from.field, "that endpoint is not used"};
    if (auto refused = FindRefusedEndpoint(partly, key, view_)) unresolved.push_back(*refused);
  } else if (object->pods_unknown) {
    unresolved.push_back(Referrer{from.object, from.field, "it has no endpoints"}.Fail(
        "BackendNotFound", absl::StrCat("the pods of ", key.ToString(), " cannot be read"),
        "Its status says why."));
  }

  // Otherwise a rule that moves to this backend would have no endpoints for a moment.
  if (object != nullptr && object->hostname.empty()) view_.Await(model::PodsKey(key.ns));

  ResolvedBackend resolved;
  if (object != nullptr && object->picker) {
    AddPicker(target, resolved, unresolved);
    if (!resolved.picker && !object->picker->fail_open) return {};
  }
  const model::Object* policy = FindBackendTrafficPolicy(key, view_);
  const auto* traffic = policy != nullptr ? &policy->as<model::BackendTrafficPolicy>() : nullptr;
  resolved.cluster = AddCluster(target, traffic, effective);
  if (object != nullptr && object->session) {
    resolved.affinity = ToAffinity(*object->session, key);
  } else if (traffic != nullptr && traffic->session) {
    // A token names an address and a port, so two ports would replace each other's cookie.
    resolved.affinity = ToAffinity(*traffic->session, key, absl::StrCat(target.port.number));
  }
  const std::string host = target.tls != nullptr ? target.tls->hostname
                           : object != nullptr && !object->hostname.empty()
                               ? object->hostname
                               : absl::StrCat(key.name, ".", key.ns, ".svc");
  resolved.authority = absl::StrCat(host, ":", target.port.number);
  return resolved;
}

void BackendResolver::AddPicker(const Target& pool, ResolvedBackend& resolved,
                                Problems& unresolved) {
  const model::EndpointPicker& picker = *pool.object->picker;
  const Referrer from{*view_.Get(pool.key),
                      absl::StrCat("spec.endpointPickerRef of ", pool.key.ToString()),
                      picker.fail_open ? "Cuttle picks its endpoints" : "its requests get 500"};
  ResolvedBackend service = Resolve({from, picker.service, picker.port, /*grpc=*/true},
                                    {.picker = true}, nullptr, unresolved);
  if (service.cluster.empty()) return;
  resolved.picker = {pool.key, std::move(service.cluster), std::move(service.authority),
                     picker.fail_open};
}

std::optional<Problem> BackendResolver::Find(const BackendRef& ref, bool of_rule, Target& target) {
  const Referrer& from = ref.from;
  const std::optional<model::ObjectKey> key = ref.ref.Resolve(from.object.key.ns);
  const bool takes_pool = of_rule && CarriesRequests(traffic_);
  if (!key || (key->kind != Kind::kService && key->kind != Kind::kBackend &&
               (key->kind != Kind::kInferencePool || !takes_pool))) {
    return from.WrongKind("InvalidKind", ref.ref,
                          takes_pool ? "Name a Service, an XBackend or an InferencePool."
                                     : "Name a Service or an XBackend.");
  }
  if (key->kind == Kind::kBackend && key->ns != from.object.key.ns) {
    return from.Fail("RefNotPermitted", absl::StrCat(key->ToString(), " is in another namespace"),
                     "An XBackend serves only its own. Make a copy of it here.");
  }
  if (!ref.permitted) {
    if (std::optional<Problem> problem = CheckGrant(from, *key, view_)) return problem;
  }
  target.key = *key;
  for (const Kind kind : {Kind::kBackendTlsPolicy, Kind::kBackendTrafficPolicy}) {
    if (opaque_) break;
    for (const model::ObjectPtr& policy : view_.DirectPoliciesOn(*key, kind)) {
      used_.insert(policy->key);
    }
  }

  const model::Object* object = view_.Get(*key);
  if (object == nullptr) return from.NotFound("BackendNotFound", *key);
  if (key->kind == Kind::kService) return FindPort(from, *object, target);
  used_.insert(*key);
  target.object = view_.FindBackend(*key);
  return CheckObject(from, target);
}

std::optional<Problem> BackendResolver::CheckObject(const Referrer& from, Target& target) const {
  const BackendObject* object = target.object;
  const std::string name = target.key.ToString();
  if (object == nullptr || !object->usable) {
    return from.Fail("BackendNotFound", name + " is broken", "Its status says why.");
  }
  if (!object->is_pool && target.port.number != 0 && target.port.number != object->ports.front()) {
    return from.Fail("BackendNotFound", name + " has its own port, and not this one",
                     "Remove the port.");
  }
  target.port.number = object->ports.front();
  if (traffic_ == Traffic::kUdp ||
      (target.grpc && object->protocol == BackendObject::Protocol::kHttp1)) {
    return from.Fail("UnsupportedProtocol",
                     absl::StrCat(name, " does not speak ", target.grpc ? "HTTP/2" : "UDP"),
                     "Use a kind of route that fits its protocol.");
  }
  return std::nullopt;
}

std::optional<Problem> BackendResolver::FindPort(const Referrer& from, const model::Object& object,
                                                 Target& target) {
  const auto& service = object.as<model::Service>();
  const bool external = !service.external_name.empty();
  if (external && object.origin == model::Origin::kCluster &&
      !view_.options().allow_external_names) {
    return from.Fail("InvalidKind", absl::StrCat(object.key.ToString(), " is an ExternalName"),
                     "Ask the administrator to turn on kubernetes.allow_external_names.");
  }
  if (external) {
    if (std::optional<Problem> problem = CheckService(from, object.key, view_)) return problem;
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
                   absl::Substitute("$0 has no $1 port $2", object.key.ToString(),
                                    target.port.protocol, target.port.number),
                   number_found ? "Use a kind of route that fits the port's protocol."
                                : "Give the Service's port, not its targetPort.");
}

std::optional<Problem> BackendResolver::ChooseTls(const Referrer& from, Target& target) {
  if (target.object != nullptr && target.object->tls) {
    target.tls = &*target.object->tls;
    target.client_certificate = target.object->client_certificate;
    return std::nullopt;
  }
  if (opaque_) return std::nullopt;
  const model::Object* policy = FindTlsPolicy(target.key, target.port.name, view_);
  if (policy == nullptr) policy = FindTlsPolicy(target.key, "", view_);
  if (policy != nullptr) {
    target.tls = view_.FindBackendTls(policy->key);
    if (target.tls == nullptr || !target.tls->usable) {
      return from.Fail("UnsupportedProtocol", absl::StrCat(policy->key.ToString(), " is broken"),
                       "Its status says why.");
    }
    if (!target.fixed_name.empty()) return std::nullopt;
    if (parent_.client_certificate_broken) {
      return from.Fail(
          "UnsupportedProtocol",
          absl::StrCat("the client certificate of ", parent_.gateway.ToString(), " cannot be used"),
          "Its status says why.");
    }
    target.client_certificate = parent_.client_certificate;
  } else if (const model::Object* stray = FindStrayTlsPolicy(*view_.Get(target.key), view_)) {
    return from.Fail("UnsupportedProtocol",
                     absl::StrCat(stray->key.ToString(), " names a port that ",
                                  target.key.ToString(), " lacks, and may be meant for this one"),
                     "Correct its sectionName, or remove it.");
  }
  return std::nullopt;
}

std::optional<Problem> BackendResolver::ChooseProtocol(const Referrer& from, Target& target) const {
  if (!CarriesRequests(traffic_) || target.connection != nullptr) return std::nullopt;
  if (target.object != nullptr) {
    target.http2 = target.grpc || target.object->protocol == BackendObject::Protocol::kHttp2;
    return std::nullopt;
  }

  // Names without a prefix are free text, so only the customary ones mean anything.
  const std::string protocol = absl::AsciiStrToLower(target.port.app_protocol);
  const auto refuse = [&](std::string_view fix) {
    return from.Fail("UnsupportedProtocol",
                     absl::Substitute("port $0 of $1 has the appProtocol $2", target.port.number,
                                      target.key.ToString(), target.port.app_protocol),
                     fix);
  };
  const bool h2c = protocol == "kubernetes.io/h2c";
  const bool wss = protocol == "kubernetes.io/wss";
  const bool websocket = wss || protocol == "kubernetes.io/ws";
  if (protocol.starts_with("kubernetes.io/") && !h2c && (target.grpc || !websocket)) {
    return refuse("Use a protocol that this kind of route can carry.");
  }
  // Pickers serve TLS by default, with a certificate that they make up when they start.
  target.unverified = target.picker && target.tls == nullptr && !h2c && protocol != "h2c";
  if ((wss || protocol == "https") && target.tls == nullptr && !target.unverified &&
      !target.tls_by_setting) {
    return refuse("Add a BackendTLSPolicy for the Service.");
  }
  target.http2 =
      target.grpc || h2c || protocol == "h2c" || protocol == "http2" || protocol == "grpc";
  return std::nullopt;
}

std::string BackendResolver::AddEndpoints(const Target& target) {
  using Type = ResourceRef::Type;
  if (target.object != nullptr) return output_.Refer({target.key, Type::kOwnEndpoints});
  const ResourceRef pods{target.key,
                         target.port.protocol == "UDP" ? Type::kUdpEndpoints : Type::kTcpEndpoints,
                         target.port.number};
  const model::Object& service = *view_.Get(target.key);
  const std::vector<std::string>& addresses = service.as<model::Service>().cluster_ips;
  if (target.connection == nullptr || !target.connection->cluster_ip || addresses.empty()) {
    return output_.Refer(pods);
  }
  std::string name = pods.ResourceName() + "/cluster-ip";
  v1::Resource resource;
  resource.set_name(name);
  resource.mutable_endpoints()->set_refuse_local(service.origin == model::Origin::kCluster);
  v1::Endpoint& endpoint = *resource.mutable_endpoints()->add_endpoints();
  endpoint.set_port(target.port.number);
  endpoint.mutable_addresses()->Assign(addresses.begin(), addresses.end());
  output_.AddOnce(std::move(resource));
  return name;
}

std::string BackendResolver::SetConnection(const Target& target, v1::Cluster& cluster) {
  if (target.connection == nullptr) {
    if (target.object == nullptr && view_.Get(target.key)->as<model::Service>().client_affinity) {
      cluster.mutable_balancing()->set_policy(v1::Balancing::POLICY_IP_HASH);
    }
    if (target.http2) cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
    return target.http2 ? "/h2" : "";
  }
  const BackendConnection& connection = *target.connection;
  v1::Cluster own = connection.cluster;
  if (connection.ca && target.tls == nullptr) {
    own.mutable_tls()->add_cas(output_.Refer({*connection.ca, ResourceRef::Type::kCaBundle}));
  }
  if (const std::optional<model::ObjectKey>& secret = connection.client_certificate) {
    own.mutable_tls()->set_client_certificate(
        output_.Refer({*secret, ResourceRef::Type::kKeyPair}));
  }
  cluster.MergeFrom(own);
  // Tenants that share the Service must not be able to find settings with the name of another's.
  return absl::StrCat("/", HexDigest(own.SerializeAsString()).substr(0, 20));
}

std::string BackendResolver::SetTls(const Target& target, v1::Cluster& cluster) {
  using Type = ResourceRef::Type;
  if (target.unverified) {
    cluster.mutable_tls()->set_server_name(
        absl::StrCat(target.key.name, ".", target.key.ns, ".svc"));
    cluster.mutable_tls()->set_insecure(true);
    return "/unverified";
  }
  if (target.tls == nullptr) return "";
  v1::ClusterTls tls;
  tls.set_server_name(target.tls->hostname);
  for (const model::ObjectKey& ca : target.tls->cas) {
    tls.add_cas(output_.Refer({ca, Type::kCaBundle}));
  }
  for (const std::string& dns_name : target.tls->dns_names) tls.add_dns_names(dns_name);
  for (const std::string& uri : target.tls->uris) tls.add_uris(uri);
  std::string suffix = "/tls";
  tls.set_client_certificate(cluster.tls().client_certificate());
  if (target.client_certificate && tls.client_certificate().empty()) {
    absl::StrAppend(&suffix, "@", target.client_certificate->Path());
    tls.set_client_certificate(output_.Refer({*target.client_certificate, Type::kKeyPair}));
  }
  *cluster.mutable_tls() = std::move(tls);
  return suffix;
}

std::string BackendResolver::AddCluster(const Target& target,
                                        const model::BackendTrafficPolicy* traffic,
                                        const policy::Effective* effective) {
  v1::Resource resource;
  v1::Cluster& cluster = *resource.mutable_cluster();
  policy::SetSource(target.key, *cluster.mutable_source());
  cluster.set_endpoints(AddEndpoints(target));
  if (traffic != nullptr && traffic->retry_budget) {
    SetRetryBudget(*traffic->retry_budget, *cluster.mutable_retry_budget());
  }

  // The name holds everything that differs between routes, so that they can share the rest.
  std::string name = cluster.endpoints();
  name += SetConnection(target, cluster);
  name += SetTls(target, cluster);
  if (effective != nullptr) {
    const bool stream = traffic_ == Traffic::kTls || traffic_ == Traffic::kTcp;
    name += policy::ApplyToCluster(*effective, stream, cluster);
  }
  if (!target.fixed_name.empty()) name = target.fixed_name;
  resource.set_name(name);
  output_.AddOnce(std::move(resource));
  return name;
}

}  // namespace cuttle::translate
