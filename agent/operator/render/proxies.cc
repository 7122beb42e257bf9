#include "agent/operator/render/proxies.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/model/contract.h"
#include "agent/model/gateway_parameters.h"
#include "agent/operator/render/load_balancer.h"
#include "agent/operator/render/overrides.h"
#include "agent/operator/render/udp_service.h"

namespace cuttle::lifecycle {
namespace {

using model::InfoOf;
using model::Kind;

constexpr int kAdminPort = 9904;
constexpr int kDefaultCpuTarget = 70;

// It has no containerPort for a listener, so that changing one restarts no pod.
constexpr std::string_view kPod = R"(
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
)";

constexpr std::string_view kContainer = R"(
name: proxy
command: [cuttle-proxy]
args:
  - --tls-dir=/run/cuttle
  - --token-file=/run/cuttle/token
  - --metrics-token-file=/run/cuttle/metrics-token
  - --filter-dir=/usr/lib/cuttle/filters
env:
  - {name: CUTTLE_MEMORY_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: "1"}}}
  - {name: CUTTLE_NODE_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
  - name: CUTTLE_ZONE
    valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}
readinessProbe: {httpGet: {path: /readyz, port: admin}, periodSeconds: 1, timeoutSeconds: 3}
livenessProbe: {httpGet: {path: /livez, port: admin}, timeoutSeconds: 5, failureThreshold: 6}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts: [{name: credentials, mountPath: /run/cuttle, readOnly: true}]
)";

// The Gateway's owner may create it. Until then, only admin.allowed_ips opens the metrics.
constexpr std::string_view kMetricsToken = R"(
secret: {name: cuttle-metrics, optional: true, items: [{key: token, path: metrics-token}]}
)";

std::string TextOr(const Node& node, std::string_view fallback) {
  return node.is_null() ? std::string(fallback) : node.text;
}

class Renderer {
 public:
  Renderer(const SurveyedGateway& gateway, const Inputs& inputs, std::vector<std::string>& faults)
      : gateway_(gateway),
        inputs_(inputs),
        installation_(inputs.installation["spec"]),
        infrastructure_((*gateway.document)["spec"]["infrastructure"]),
        name_(model::DedicatedName(gateway.object->key)),
        faults_(faults) {}

  std::vector<Node> Render() {
    MergeParameters();
    Draft draft{.service_account = New(kServiceAccount),
                .trust = Trust(),
                .service = Service(),
                .deployment = Deployment()};
    if (gateway_.object->key.kind == Kind::kOctopusGateway && !gateway_.parameters.empty()) {
      Put(draft.deployment, {"metadata", "annotations", kClassParametersAnnotation},
          String(Describe(*gateway_.parameters.front())));
    }
    // A cloud gives an identity to the account that has its annotation, which has a prefix.
    if (!draft.service_account["metadata"]["annotations"].is_null()) {
      std::erase_if(At(draft.service_account, {"metadata", "annotations"}).children,
                    [](const Node& annotation) { return absl::StrContains(annotation.key, '/'); });
    }
    Patch(draft.service_account, Yaml("automountServiceAccountToken: false"));
    return Derive(Overridden(std::move(draft), *inputs_.variant, gateway_.parameters,
                             inputs_.settings, faults_));
  }

  Node Trust() {
    Node trust = New(InfoOf(Kind::kConfigMap));
    Put(trust, {"data"},
        inputs_.objects.Get("ConfigMap", inputs_.settings.ns, model::kTrustConfigMap)["data"]);
    return trust;
  }

 private:
  void Fail(std::string fault) {
    if (std::ranges::count(faults_, fault) == 0) faults_.push_back(std::move(fault));
  }

  void MergeParameters() {
    Put(parameters_, {"pod"}, installation_["pod"]);
    for (const Node* source : gateway_.parameters) {
      const Node& spec = (*source)["spec"];
      const Node& scaling = spec["autoscaling"];
      if (!spec["replicas"].is_null() && !scaling.is_null()) {
        Fail(Describe(*source) +
             ": spec.replicas and spec.autoscaling both set the number of pods. Remove one.");
      } else if (scaling["minReplicas"].integer() > scaling["maxReplicas"].integer()) {
        Fail(Describe(*source) + ": spec.autoscaling: minReplicas is above maxReplicas.");
      }
      if (!spec["replicas"].is_null() || !scaling.is_null()) {
        Erase(parameters_, "replicas");
        Erase(parameters_, "autoscaling");
      }
      Patch(parameters_, spec);
    }
  }

  // Adds a user's labels or annotations.
  void AddKeys(const Node& from, std::string_view field, std::string_view map, Node& metadata) {
    for (const Node& member : from.children) {
      if (IsReservedKey(member.key)) {
        Fail(absl::StrCat(field, ": only the operator sets ", member.key, ". Remove it."));
      } else {
        Put(metadata, {map, member.key}, member);
      }
    }
  }

  Node Metadata() {
    const model::ObjectKey& key = gateway_.object->key;
    Node metadata = Yaml(
        "labels: {app.kubernetes.io/name: cuttle-proxy, app.kubernetes.io/managed-by: cuttle}");
    Put(metadata,
        {"labels", key.kind == Kind::kGateway ? "gateway.networking.k8s.io/gateway-name"
                                              : "gateway.octopus.io/dedicated-for"},
        String(model::FitLabel(key.name)));
    Put(metadata, {"labels", model::kProxiesLabel}, String(name_));
    AddKeys(infrastructure_["labels"], "spec.infrastructure.labels", "labels", metadata);
    AddKeys(infrastructure_["annotations"], "spec.infrastructure.annotations", "annotations",
            metadata);
    return metadata;
  }

  Node New(const KindInfo& kind) {
    Node object = NewObject(kind, gateway_.object->key.ns, name_);
    Patch(At(object, {"metadata"}), Metadata());
    return object;
  }

  [[nodiscard]] Node Selector() const { return Map({{model::kProxiesLabel, String(name_)}}); }

  Node Service() {
    const Node& wanted = parameters_["service"];
    Node service = New(InfoOf(Kind::kService));
    for (const Node& member : wanted["annotations"].children) {
      const Node& other = infrastructure_["annotations"][member.key];
      if (other.is_null() || other.text == member.text) continue;
      Fail(
          absl::StrCat("spec.infrastructure.annotations and the parameters' service.annotations "
                       "give ",
                       member.key, " different values. Remove one."));
    }
    AddKeys(wanted["annotations"], "The parameters' service.annotations", "annotations",
            At(service, {"metadata"}));

    Node spec = wanted;
    Erase(spec, "annotations");
    Put(spec, {"type"}, String(TextOr(wanted["type"], "LoadBalancer")));
    RequestAddress(spec);
    const size_t families = spec["ipFamilies"].children.size();
    Put(spec, {"ipFamilyPolicy"},
        String(families == 0   ? "PreferDualStack"
               : families == 1 ? "SingleStack"
                               : "RequireDualStack"));
    Put(spec, {"selector"}, Selector());
    for (const ListenerPort& port : gateway_.ports) Append(spec, {"ports"}, port.ToServicePort(""));
    for (const int number : gateway_.http3_ports) {
      const ListenerPort port{number, /*udp=*/true};
      if (!gateway_.ports.contains(port)) Append(spec, {"ports"}, port.ToServicePort(""));
    }
    Put(service, {"spec"}, std::move(spec));
    return service;
  }

  // The class's parameters may describe a load balancer, whose fields a ClusterIP cannot have.
  static void KeepInCluster(Node& spec) {
    Put(spec, {"type"}, String("ClusterIP"));
    for (const std::string_view field :
         {"allocateLoadBalancerNodePorts", "externalIPs", "loadBalancerClass", "loadBalancerIP",
          "loadBalancerSourceRanges"}) {
      Erase(spec, field);
    }
  }

  // A Service can ask for one cluster IP, and for one address of its load balancer. The agent
  // reports those that it is not given.
  void RequestAddress(Node& spec) {
    const auto* gateway = gateway_.object->if_is<model::Gateway>();
    if (gateway == nullptr) return;
    std::set<std::string_view> requested;
    if (model::WantsOnlyClusterIps(*gateway)) KeepInCluster(spec);
    for (const model::Address& address : gateway->addresses) {
      const std::optional<std::string> ip = model::CanonicalIp(address.value);
      const bool balanced =
          spec["type"].text == "LoadBalancer" && address.routability != model::kClusterRoutability;
      const std::string_view field = balanced ? "loadBalancerIP" : "clusterIP";
      if (address.type != "IPAddress" || !ip || !requested.insert(field).second) continue;
      Put(spec, {field}, String(*ip));
      const Node family = String(absl::StrContains(*ip, ':') ? "IPv6" : "IPv4");
      if (!spec["ipFamilies"].is_null() && !Contains(spec["ipFamilies"], List({family}))) {
        Fail(
            absl::Substitute("spec.addresses has the $0 address $1, and the parameters' "
                             "service.ipFamilies lacks that family. Change one of the two.",
                             family.text, *ip));
      }
    }
  }

  [[nodiscard]] Node Container() const {
    const Settings& settings = inputs_.settings;
    const Node& pod = parameters_["pod"];
    int admin_port = kAdminPort;
    while (gateway_.ports.contains({admin_port})) ++admin_port;

    Node container = Yaml(kContainer);
    const auto flag = [&container](std::string_view name, std::string_view value) {
      if (!value.empty()) Append(container, {"args"}, String(absl::StrCat("--", name, "=", value)));
    };
    flag("agent", settings.agent.empty() ? absl::StrCat(model::kAgentName, ".", settings.ns,
                                                        ".svc:", model::kDedicatedPort)
                                         : settings.agent);
    flag("admin", absl::StrCat(":", admin_port));
    flag("workers", pod["workers"].text);
    flag("log-level", pod["logLevel"].text);
    Put(container, {"image"},
        String(absl::StrCat(TextOr(installation_["registry"], settings.registry), "/",
                            TextOr(installation_["imagePath"], settings.image_path), ":",
                            TextOr(installation_["imageTag"], settings.image_tag))));
    Put(container, {"imagePullPolicy"},
        String(TextOr(installation_["imagePullPolicy"], "IfNotPresent")));
    Append(container, {"ports"},
           Map({{"name", String("admin")},
                {"containerPort", Integer(admin_port)},
                {"protocol", String("TCP")}}));
    Put(container, {"resources"},
        pod["resources"].is_null() ? Yaml("requests: {memory: 64Mi}") : pod["resources"]);
    return container;
  }

  Node Deployment() {
    Node pod = Yaml(kPod);
    Node container = Container();
    Put(pod, {"serviceAccountName"}, String(name_));
    for (const char* key :
         {"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"}) {
      Put(pod, {key}, parameters_["pod"][key]);
    }
    for (const Node& secret : installation_["imagePullSecrets"].children) {
      Append(pod, {"imagePullSecrets"}, Map({{"name", String(CopyName(secret))}}));
    }

    Node credentials = Map({{"name", String("credentials")}});
    Put(credentials, {"projected", "sources"},
        List({Map({{"configMap", Map({{"name", String(name_)}})}}),
              Map({{"serviceAccountToken", Map({{"audience", String(model::kTokenAudience)},
                                                {"path", String("token")}})}}),
              Yaml(kMetricsToken)}));
    Append(pod, {"volumes"}, std::move(credentials));
    for (const Node& mount : installation_["mounts"].children) {
      const Node name = String(absl::StrCat("mount-", pod["volumes"].children.size()));
      const bool secret = mount["kind"].text == "Secret";
      Node volume = Map({{"name", name}});
      Put(volume, {secret ? "secret" : "configMap", secret ? "secretName" : "name"},
          String(CopyName(mount)));
      Append(pod, {"volumes"}, std::move(volume));
      Append(container, {"volumeMounts"}, Map({{"name", name}, {"mountPath", mount["path"]}}));
    }
    Append(pod, {"containers"}, std::move(container));

    Node deployment = New(kDeployment);
    Put(deployment, {"spec", "replicas"}, parameters_["replicas"]);
    Put(deployment, {"spec", "selector", "matchLabels"}, Selector());
    Put(deployment, {"spec", "template"}, Map({{"metadata", Metadata()}, {"spec", pod}}));
    return deployment;
  }

  // A dot is in no gateway's DedicatedName, so no two copies can have the same name.
  [[nodiscard]] std::string CopyName(const Node& reference) const {
    return absl::StrCat(name_, ".", reference["name"].text);
  }

  std::vector<Node> Derive(const Overridden& objects) {
    std::vector<Node> all = {objects->service_account, objects->trust};
    const Node& pod = objects->deployment["spec"]["template"]["spec"];
    std::set<std::string> copied;
    const auto copy = [&](const std::string& kind, const Node& reference, std::string_view field) {
      // An override may have removed the only use of it.
      if (absl::StrContains(model::ToJson(pod), model::ToJson(String(CopyName(reference)))) &&
          copied.insert(kind + CopyName(reference)).second) {
        all.push_back(Copy(kind, reference, field));
      }
    };
    for (const Node& secret : installation_["imagePullSecrets"].children) {
      copy("Secret", secret, "imagePullSecrets");
    }
    for (const Node& mount : installation_["mounts"].children) {
      copy(mount["kind"].text, mount, "mounts");
    }
    Node service = objects->service;
    Node deployment = objects->deployment;
    PrepareForTraffic(inputs_, service, deployment);
    const Node http3_service = PlaceHttp3(service);
    const Node udp_service = SplitOffUdp(service);
    // These are last, so that a quota on load balancers does not keep the pods from being updated.
    all.insert(all.end(), {objects->network_policy, service, deployment, objects->disruption_budget,
                           Autoscaler(pod), udp_service, http3_service});
    std::erase_if(all, [](const Node& object) { return object.is_null(); });
    return all;
  }

  // Moves the ports of HTTP/3 to a Service of their own, if they cannot stay. Returns that, unless
  // it has no address to ask for.
  Node PlaceHttp3(Node& service) const {
    const auto is_http3 = [this](const Node& port) {
      const int number = static_cast<int>(port["port"].integer());
      return port["protocol"].text == "UDP" && gateway_.http3_ports.contains(number) &&
             !gateway_.ports.contains({number, /*udp=*/true});
    };
    const Node& live = inputs_.objects.Get("Service", NamespaceOf(service), name_);
    std::vector<Node>& ports = At(service, {"spec", "ports"}).children;
    if (!SeparatesUdp(service, inputs_.installation)) {
      for (Node& port : ports) {
        if (!is_http3(port)) continue;
        // An override's comes before the one that the API server has chosen.
        ShareNodePort(service, port);
        if (service["spec"]["type"].text == live["spec"]["type"].text) ShareNodePort(live, port);
      }
      return {};
    }
    Node http3 = NewHttp3Service(service, live);
    Put(http3, {"metadata", "labels"}, service["metadata"]["labels"]);
    for (const Node& port : ports) {
      if (is_http3(port)) Append(http3, {"spec", "ports"}, port);
    }
    const bool needed = std::erase_if(ports, is_http3) > 0;
    return needed && !http3["spec"]["loadBalancerIP"].is_null() ? http3 : Node();
  }

  // Moves the UDP ports to a second Service, if there are others too.
  Node SplitOffUdp(Node& service) const {
    const auto is_udp = [](const Node& port) { return port["protocol"].text == "UDP"; };
    const std::vector<Node>& ports = service["spec"]["ports"].children;
    if (!SeparatesUdp(service, inputs_.installation) || std::ranges::all_of(ports, is_udp) ||
        std::ranges::none_of(ports, is_udp)) {
      return {};
    }
    Node udp = NewUdpService(service);
    Put(udp, {"metadata", "labels"}, service["metadata"]["labels"]);
    // A Gateway that asks for an address wants all of its listeners there.
    Put(udp, {"spec", "loadBalancerIP"}, service["spec"]["loadBalancerIP"]);
    for (const Node& port : ports) {
      if (is_udp(port)) Append(udp, {"spec", "ports"}, port);
    }
    std::erase_if(At(service, {"spec", "ports"}).children, is_udp);
    return udp;
  }

  Node Copy(const std::string& kind, const Node& reference, std::string_view field) {
    const std::string& name = reference["name"].text;
    const Node& original = inputs_.objects.Get(kind, inputs_.settings.ns, name);
    if (original.is_null()) {
      Fail(absl::Substitute("$0: spec.$1: $2 $3/$4 does not exist. Create it, or correct the name.",
                            Describe(inputs_.installation), field, kind, inputs_.settings.ns,
                            name));
    }
    // Without the tenant's annotations, which might ask another controller to fill it.
    Node copy = NewObject(*FindKind(kind), gateway_.object->key.ns, CopyName(reference));
    Put(copy, {"metadata", "labels"}, Metadata()["labels"]);
    if (original["type"].text.starts_with("kubernetes.io/docker")) {
      Put(copy, {"type"}, original["type"]);
    }
    for (const char* key : {"data", "binaryData"}) Put(copy, {key}, original[key]);
    return copy;
  }

  Node Autoscaler(const Node& pod) {
    const Node& wanted = parameters_["autoscaling"];
    if (wanted.is_null()) return {};
    const Node& resources = pod["containers"].Item("name", "proxy")["resources"];
    if (resources["requests"]["cpu"].is_null() && resources["limits"]["cpu"].is_null()) {
      Fail(
          "The parameters' autoscaling goes by the CPU request, and pod.resources has none. Set "
          "requests.cpu.");
    }
    Node autoscaler = New(kAutoscaler);
    Put(autoscaler, {"spec", "scaleTargetRef"},
        Map({{"apiVersion", String(ApiVersion(kDeployment))},
             {"kind", String(kDeployment.name)},
             {"name", String(name_)}}));
    for (const char* key : {"minReplicas", "maxReplicas"}) {
      Put(autoscaler, {"spec", key}, wanted[key]);
    }
    Node metric = Yaml(
        "{type: ContainerResource, containerResource: {name: cpu, container: proxy, target: "
        "{type: Utilization}}}");
    const Node& target = wanted["targetCPUUtilizationPercentage"];
    Put(metric, {"containerResource", "target", "averageUtilization"},
        target.is_null() ? Integer(kDefaultCpuTarget) : target);
    Append(autoscaler, {"spec", "metrics"}, std::move(metric));
    return autoscaler;
  }

  const SurveyedGateway& gateway_;
  const Inputs& inputs_;
  const Node& installation_;
  const Node& infrastructure_;
  const std::string name_;
  std::vector<std::string>& faults_;
  // The Installation's `pod` and the spec of each GatewayParameters, merged.
  Node parameters_;
};

}  // namespace

Node RenderTrust(const SurveyedGateway& gateway, const Inputs& inputs) {
  std::vector<std::string> reported_elsewhere;
  return Renderer(gateway, inputs, reported_elsewhere).Trust();
}

std::vector<Node> RenderProxies(const SurveyedGateway& gateway, const Inputs& inputs,
                                std::vector<std::string>& faults) {
  return Renderer(gateway, inputs, faults).Render();
}

}  // namespace cuttle::lifecycle
