#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/model/gateway_parameters.h"
#include "agent/operator/render/components.h"
#include "agent/operator/render/load_balancer.h"
#include "agent/operator/render/proxies.h"

namespace cuttle::lifecycle {
namespace {

using Isolation = SurveyedGateway::Isolation;

void AssessWorkload(const Objects& objects, const model::ObjectKey& gateway, Unit& unit) {
  const std::string name = model::DedicatedName(gateway);
  const Node& deployment = objects.Get("Deployment", gateway.ns, name);
  const Node& status = deployment["status"];
  const int64_t wanted = deployment["spec"]["replicas"].integer();
  const int64_t available = status["availableReplicas"].integer();
  unit.available = !deployment.is_null() && (available > 0 || wanted == 0);
  if (ConditionOf(deployment, "ReplicaFailure")["status"].text == "True" ||
      ConditionOf(deployment, "Progressing")["status"].text == "False") {
    unit.faults.push_back(absl::Substitute(
        "The pods of Deployment $0 do not start. `kubectl get events --namespace $1` says why.",
        name, gateway.ns));
    if (deployment["spec"]["template"]["spec"]["imagePullSecrets"].is_null()) {
      unit.faults.back() +=
          " If the image cannot be pulled, the administrator must list a pull secret in the "
          "Installation's spec.imagePullSecrets: the chart's own are not copied.";
    }
  } else if (deployment.is_null() || available < wanted ||
             status["updatedReplicas"].integer() < wanted ||
             status["observedGeneration"].integer() <
                 deployment["metadata"]["generation"].integer()) {
    unit.waits.push_back(absl::StrCat("Waiting for the pods of Deployment ", name, "."));
  }

  AssessLoadBalancer(objects.Get("Service", gateway.ns, name), unit);
  AssessLoadBalancer(objects.Get("Service", gateway.ns, model::UdpServiceName(name)), unit);
}

// An OctopusGateway needs no class, so only its Deployment tells whether it has lost one.
bool HasLostItsClass(const model::ObjectKey& gateway, const Inputs& inputs) {
  const Node& live = inputs.objects.Get("Deployment", gateway.ns, model::DedicatedName(gateway));
  return !live["metadata"]["annotations"][kClassParametersAnnotation].is_null() &&
         inputs.objects.Get("GatewayClass", "", inputs.settings.gateway_class).is_null();
}

Unit RenderUnit(const SurveyedGateway& gateway, const Inputs& inputs) {
  Unit unit{.owner = gateway.document};
  if (gateway.isolation == Isolation::kShared || gateway.isolation == Isolation::kNone) return unit;

  const bool dedicated = gateway.isolation == Isolation::kDedicated;
  if (dedicated && inputs.variant == nullptr) {
    unit.faults = {UnknownVariant(inputs.installation)};
  } else if (dedicated && HasLostItsClass(gateway.object->key, inputs)) {
    unit.faults = {absl::StrCat(
        "GatewayClass ", inputs.settings.gateway_class,
        " does not exist, so the pods keep the parameters that it gave them. Create it again.")};
  } else if (dedicated && !gateway.ports.empty()) {
    unit.objects = RenderProxies(gateway, inputs, unit.faults);
    unit.partial = !unit.faults.empty();
  }

  Node trust = RenderTrust(gateway, inputs);
  const Node& live_trust = inputs.objects.Get("ConfigMap", NamespaceOf(trust), NameOf(trust));
  const bool running = IsOwnedBy(live_trust, *gateway.document);
  // The operator's own bundle is missing only until it has been made.
  const bool trust_known = !trust["data"].is_null();
  if (unit.partial || unit.objects.empty() || !trust_known) {
    unit.partial = true;
    unit.objects.clear();
    // Pods that are left alone must still follow a change of CA.
    if (running && trust_known) unit.objects.push_back(std::move(trust));
  }
  if (!dedicated) (running ? unit.faults : unit.refusals) = gateway.faults;
  if (running || (dedicated && !gateway.ports.empty())) {
    AssessWorkload(inputs.objects, gateway.object->key, unit);
  }
  return unit;
}

Plan PlanDedicatedGateways(const Inputs& inputs) {
  Plan plan;
  for (const SurveyedGateway& gateway : Survey(inputs)) {
    plan.units.push_back(RenderUnit(gateway, inputs));
  }
  if (inputs.variant == nullptr) {
    plan.units.push_back(
        {.owner = &inputs.installation, .faults = {UnknownVariant(inputs.installation)}});
  }
  return plan;
}

}  // namespace

Component DedicatedGateways() {
  return {.name = "dedicated-gateways",
          .reads = SurveyedKinds(),
          .writes = {"ServiceAccount", "ConfigMap", "Secret", "Service", "Deployment",
                     "HorizontalPodAutoscaler", "PodDisruptionBudget", "NetworkPolicy"},
          .render = PlanDedicatedGateways};
}

}  // namespace cuttle::lifecycle
