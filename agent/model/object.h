#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/model/backends.h"
#include "agent/model/box.h"
#include "agent/model/document.h"
#include "agent/model/ingress.h"
#include "agent/model/kind.h"
#include "agent/model/octopus.h"
#include "agent/model/ref.h"
#include "agent/model/status.h"
#include "agent/model/telemetry.h"

// The objects that the agent reads, with defaults applied. They hold only what translation uses,
// so two are equal when nothing that matters differs. Lists keep the user's order, so that a
// message can name an item by its index.
namespace cuttle::model {

// Every Namespace has its name under this label.
inline constexpr std::string_view kNamespaceNameLabel = "kubernetes.io/metadata.name";

struct LabelRequirement {
  bool operator==(const LabelRequirement&) const = default;
  [[nodiscard]] bool IsMetBy(const StringMap& labels) const;

  std::string key;
  // An unknown one counts as "In".
  std::string op;
  std::vector<std::string> values;
};

// All that a Kubernetes label selector asks for. It checks nothing.
std::vector<LabelRequirement> ReadSelector(const Node& selector);

// Whence routes or ListenerSets may attach.
struct AllowedNamespaces {
  enum class From : uint8_t { kSame, kAll, kSelector, kNone };

  bool operator==(const AllowedNamespaces&) const = default;

  From from = From::kSame;
  std::vector<LabelRequirement> selector;
};

struct GatewayClass {
  bool operator==(const GatewayClass&) const = default;

  std::string controller;
  std::optional<Ref> parameters;
};

struct ExternalAuth {
  bool operator==(const ExternalAuth&) const = default;

  Ref target;
  int port = 0;
  bool grpc = false;
  std::string path;
  std::vector<std::string> request_headers;
  std::vector<std::string> response_headers;
  int max_body_bytes = 0;
};

// A Ref is an ExtensionRef. One that is empty is listed in its object's `unsupported`.
using ListenerFilter = std::variant<std::monostate, ExternalAuth, Ref>;

struct Listener {
  bool operator==(const Listener&) const = default;

  std::string name;
  std::string hostname;
  int port = 0;
  std::string protocol;
  bool passthrough = false;
  std::vector<Ref> certificates;
  StringMap tls_options;
  AllowedNamespaces namespaces;
  // Only `group` and `kind` are set.
  std::vector<Ref> kinds;
  std::vector<ListenerFilter> filters;
};

// What a listener's status says that it has been given. See ListenerStatus::claim.
struct RecordedClaim {
  bool operator==(const RecordedClaim&) const = default;

  std::string listener;
  std::string text;
  // Seconds since the Unix epoch.
  int64_t since = 0;
};

// How HTTPS listeners check their clients. With no `cas`, they do not.
struct ClientValidation {
  bool operator==(const ClientValidation&) const = default;

  // Zero for the default.
  int port = 0;
  std::vector<Ref> cas;
  bool insecure_fallback = false;
};

struct Gateway {
  bool operator==(const Gateway&) const = default;

  std::string class_name;
  std::vector<Listener> listeners;
  std::vector<Address> addresses;
  std::optional<Ref> parameters;
  AllowedNamespaces listener_sets;
  ClientValidation default_validation;
  std::vector<ClientValidation> port_validations;
  std::optional<Ref> client_certificate;
  // It takes the routes that ask for a default Gateway.
  bool is_default = false;
  // Those of `infrastructure.labels` and `annotations` that it sets, as paths.
  std::vector<std::string> infrastructure_fields;
  std::vector<RecordedClaim> recorded_claims;
};

struct ListenerSet {
  bool operator==(const ListenerSet&) const = default;

  Ref parent;
  std::vector<Listener> listeners;
  std::vector<RecordedClaim> recorded_claims;
};

struct ValueMatch {
  bool operator==(const ValueMatch&) const = default;

  std::string name;
  std::string value;
  bool regex = false;
};

struct Match {
  enum class Type : uint8_t { kPrefix, kExact, kRegex, kGrpc, kGrpcRegex };

  bool operator==(const Match&) const = default;

  Type type = Type::kPrefix;
  // For gRPC: the service and its method.
  std::string path = "/";
  std::string method;
  std::vector<ValueMatch> headers;
  std::vector<ValueMatch> query;
};

struct Header {
  bool operator==(const Header&) const = default;

  std::string name;
  std::string value;
};

struct HeaderModifier {
  bool operator==(const HeaderModifier&) const = default;

  bool response = false;
  std::vector<Header> set;
  std::vector<Header> add;
  std::vector<std::string> remove;
};

struct PathModifier {
  bool operator==(const PathModifier&) const = default;

  bool prefix = false;
  std::string value;
};

struct Redirect {
  bool operator==(const Redirect&) const = default;

  std::string scheme;
  std::string hostname;
  std::optional<PathModifier> path;
  int port = 0;
  int status = 0;
};

struct Rewrite {
  bool operator==(const Rewrite&) const = default;

  std::string hostname;
  std::optional<PathModifier> path;
};

struct Mirror {
  bool operator==(const Mirror&) const = default;

  Ref target;
  int port = 0;
  int numerator = 1;
  int denominator = 1;
};

// A Ref is an ExtensionRef. One that is empty is listed in its object's `unsupported`.
using Filter = std::variant<std::monostate, HeaderModifier, Redirect, Rewrite, Mirror, Cors,
                            ExternalAuth, Ref>;

struct Backend {
  bool operator==(const Backend&) const = default;

  Ref target;
  int port = 0;
  int weight = 1;
  std::vector<Filter> filters;
};

struct Retry {
  bool operator==(const Retry&) const = default;

  int attempts = 1;
  std::vector<int> codes;
  std::optional<Duration> backoff;
};

struct Rule {
  bool operator==(const Rule&) const = default;

  std::string name;
  std::vector<Match> matches;
  std::vector<Filter> filters;
  std::vector<Backend> backends;
  // Zero: none.
  Duration request_timeout{};
  Duration backend_timeout{};
  std::optional<Retry> retry;
  std::optional<SessionPersistence> session;
};

// The `octopus.io/` annotations of an HTTPRoute, which mean what they do in a PathRoute.
struct RouteAnnotations {
  bool operator==(const RouteAnnotations&) const = default;

  std::string upstream_origin;
  bool tls_verify = true;
  bool passthrough = false;
  bool rewrite_redirects = false;
  bool rewrite_cookie_path = false;
};

// Of any of Gateway API's kinds.
struct Route {
  bool operator==(const Route&) const = default;

  std::vector<ParentRef> parents;
  bool use_default_gateways = false;
  std::vector<std::string> hostnames;
  std::vector<Rule> rules;
  RouteAnnotations annotations;
};

struct ReferenceGrant {
  bool operator==(const ReferenceGrant&) const = default;

  // Without names.
  std::vector<Ref> from;
  // Without namespaces. An empty name is any.
  std::vector<Ref> to;
};

struct TrafficPolicy {
  bool operator==(const TrafficPolicy&) const = default;

  std::vector<PolicyTarget> targets;
  // As written, and checked against the CRD's schema. They are merged as trees, and most of what
  // comes out is the config of a filter, which only that filter understands.
  Node defaults;
  Node overrides;
  // Those in its status under our controllerName.
  std::vector<ParentRef> recorded_ancestors;
};

struct OctopusPolicy {
  bool operator==(const OctopusPolicy&) const = default;

  // Exactly one.
  std::vector<PolicyTarget> targets;
  std::string auth_provider;
  std::optional<RateLimit> rate_limit;
  std::vector<std::string> plugins;
  // A ConfigMap.
  std::string script_ref;
  bool overrides = false;
};

// The rest of it is for `cuttle operator`.
struct GatewayParameters {
  bool operator==(const GatewayParameters&) const = default;

  // Empty if unset.
  std::string isolation;
  // The names of its other fields, which describe dedicated proxies.
  std::vector<std::string> dedicated_fields;
};

struct Port {
  bool operator==(const Port&) const = default;

  std::string name;
  int number = 0;
  std::string protocol;
  std::string app_protocol;
  // A Service's targetPort: a number, a name, or empty.
  std::string target;
};

// What a load balancer's controller has reported in a Service's status.
struct ServiceError {
  bool operator==(const ServiceError&) const = default;

  std::string text;
  // Zero if it concerns every port.
  int port = 0;
  std::string protocol;
};

struct Service {
  bool operator==(const Service&) const = default;

  std::vector<Port> ports;
  // Set only for that type of Service.
  std::string external_name;
  // Kubernetes keeps its EndpointSlices: it has a selector, and is no ExternalName.
  bool selects_pods = false;
  std::vector<std::string> cluster_ips;
  // From trafficDistribution. A preference for the node falls back to the zone.
  bool prefers_zone = false;
  bool prefers_node = false;
  // sessionAffinity is ClientIP.
  bool client_affinity = false;

  // The rest matters for a Service that leads to proxies.
  std::string type;
  std::vector<std::string> external_ips;
  // Of its controller.
  std::string owner_uid;
  // The annotation cuttle.dev/min-tls-version.
  std::string min_tls_version;
  // Its load balancer's, or for another type its cluster IPs.
  std::vector<Address> addresses;
  std::vector<ServiceError> errors;
};

struct Endpoint {
  bool operator==(const Endpoint&) const = default;

  std::string address;
  // Names the pod, which has an endpoint in each address family. It may be empty.
  std::string owner;
  bool ready = true;
  // Terminating, and still able to answer.
  bool draining = false;
  // Where it runs, and its topology hints. Each may be empty.
  std::string node;
  std::string zone;
  std::vector<std::string> for_nodes;
  std::vector<std::string> for_zones;
};

struct EndpointSlice {
  bool operator==(const EndpointSlice&) const = default;

  std::string service;
  // The addresses are DNS names.
  bool names = false;
  // It bears the label of Kubernetes' EndpointSlice controller, and is not being deleted.
  bool managed = false;
  // It is `managed`, and has the label of a dedicated gateway's Service.
  bool of_proxies = false;
  std::vector<Port> ports;
  std::vector<Endpoint> endpoints;
};

struct Namespace {
  bool operator==(const Namespace&) const = default;

  StringMap labels;
};

// Of a CustomResourceDefinition.
struct Crd {
  bool operator==(const Crd&) const = default;

  // The release of Gateway API that it came with. Empty if it does not say.
  std::string bundle_version;
};

// A Secret or a ConfigMap. A ClusterTrustBundle is one too, with the single entry "ca.crt".
struct Data {
  bool operator==(const Data&) const = default;

  StringMap entries;
};

// A field that the API server accepts and we cannot honour.
struct Unsupported {
  bool operator==(const Unsupported&) const = default;

  std::string field;
  std::string message;
};

struct Object {
  template <typename... T>
  using OneOf = std::variant<Box<T>...>;
  using Spec = OneOf<GatewayClass, Gateway, ListenerSet, Route, OctopusRoute, ReferenceGrant,
                     BackendTlsPolicy, TrafficPolicy, OctopusPolicy, OctopusGateway, Upstream,
                     GatewayParameters, Service, EndpointSlice, Namespace, Data, XBackend,
                     BackendTrafficPolicy, TelemetryPolicy, InferencePool, Pods, Crd, Ingress,
                     IngressClass, IngressHost, HostClaim, NoSpec>;

  bool operator==(const Object&) const;

  template <typename T>
  [[nodiscard]] const T& as() const {
    return *std::get<Box<T>>(spec);
  }

  // Null if it is of another kind.
  template <typename T>
  [[nodiscard]] const T* if_is() const {
    return std::holds_alternative<Box<T>>(spec) ? &as<T>() : nullptr;
  }

  // With nothing to say yet.
  [[nodiscard]] Status EmptyStatus() const;

  ObjectKey key;
  Origin origin = Origin::kFile;
  std::string uid;
  int64_t generation = 0;
  // Seconds since the Unix epoch. Zero for a manifest that does not say.
  int64_t created = 0;
  Spec spec;
  std::vector<Unsupported> unsupported;
};

using ObjectPtr = std::shared_ptr<const Object>;

// As written. Empty for null, and for what is no policy.
std::span<const PolicyTarget> PolicyTargetsOf(const Object* object);

// Gateway API's order of precedence: by age, and then by "namespace/name".
bool Precedes(const Object& a, const Object& b);

// The order of routes with the same match: by priority, then by the rank of their kinds, and then
// as Precedes has it.
bool Outranks(const Object& a, const Object& b);

// The usual spelling of an IP address, or nothing if `text` is not one.
std::optional<std::string> CanonicalIp(std::string_view text);

}  // namespace cuttle::model
