#include "agent/operator/render/survey.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "agent/model/contract.h"
#include "agent/model/decode.h"
#include "agent/model/gateway_parameters.h"

namespace cuttle::lifecycle {
namespace {

using model::Kind;
using Isolation = SurveyedGateway::Isolation;

// An object from a file has no status to go by.
bool IsAccepted(const Node& object, const Node& status) {
  return UidOf(object).empty() ||
         status["conditions"].Item("type", "Accepted")["status"].text == "True";
}

void AddPorts(const Node& owner, bool only_accepted, SurveyedGateway& gateway) {
  for (const Node& listener : owner["spec"]["listeners"].children) {
    const std::string& protocol = listener["protocol"].text;
    const bool known = protocol == "HTTP" || protocol == "HTTPS" || protocol == "TLS" ||
                       protocol == "TCP" || protocol == "UDP";
    const Node& status = owner["status"]["listeners"].Item("name", listener["name"].text);
    if (!known || (only_accepted && !IsAccepted(owner, status))) continue;
    const int port = static_cast<int>(listener["port"].integer());
    gateway.ports.insert({port, protocol == "UDP"});
    if (protocol == "HTTPS" &&
        !status["conditions"].Item("type", model::kHttp3Condition).is_null()) {
      gateway.http3_ports.insert(port);
    }
  }
}

class Surveyor {
 public:
  explicit Surveyor(const Inputs& inputs) : inputs_(inputs) {
    for (const auto& [id, set] : inputs.objects.All("ListenerSet")) {
      const model::ObjectPtr object = model::Decode(Kind::kListenerSet, *set);
      const auto parent = object->as<model::ListenerSet>().parent.Resolve(id.first);
      // Only the agent knows whether the Gateway allows it.
      if (parent && IsAccepted(*set, (*set)["status"])) listener_sets_.emplace(*parent, set.get());
    }
  }

  SurveyedGateway Look(Kind kind, const Node& document) {
    SurveyedGateway gateway{.document = &document, .object = model::Decode(kind, document)};
    gateway.isolation = Classify(gateway);
    const bool shared = gateway.isolation == Isolation::kShared;
    if (kind == Kind::kOctopusGateway) {
      const int port = model::DedicatedPort(gateway.object->as<model::OctopusGateway>());
      if (!shared) gateway.ports = {{port}};
    } else if (!shared || IsAccepted(document, document["status"])) {
      AddPorts(document, shared, gateway);
      for (auto [set, end] = listener_sets_.equal_range(gateway.object->key); set != end; ++set) {
        AddPorts(*set->second, shared, gateway);
      }
    }
    return gateway;
  }

 private:
  Isolation Classify(SurveyedGateway& gateway) {
    const std::string& class_name = inputs_.settings.gateway_class;
    const model::Object* gateway_class = Find({Kind::kGatewayClass, "", class_name});
    const bool ours = gateway_class != nullptr &&
                      gateway_class->as<model::GatewayClass>().controller == model::kControllerName;
    if (const auto* spec = gateway.object->if_is<model::Gateway>()) {
      if (spec->class_name != class_name) return Isolation::kNone;
      if (!ours) return Isolation::kUnknown;
    }
    if (!(*gateway.document)["metadata"]["deletionTimestamp"].is_null()) return Isolation::kUnknown;

    model::ResolvedParameters parameters =
        model::ResolveParameters(*gateway.object, ours ? gateway_class : nullptr,
                                 [this](const model::ObjectKey& key) { return Find(key); });
    for (const model::ObjectKey& key : parameters.sources) {
      gateway.parameters.push_back(&DocumentOf(key));
    }
    gateway.faults = std::move(parameters.faults);
    if (!gateway.faults.empty()) return Isolation::kUnknown;
    return parameters.dedicated ? Isolation::kDedicated : Isolation::kShared;
  }

  [[nodiscard]] const Node& DocumentOf(const model::ObjectKey& key) const {
    return inputs_.objects.Get(model::InfoOf(key.kind).name, key.ns, key.name);
  }

  const model::Object* Find(const model::ObjectKey& key) {
    const Node& document = DocumentOf(key);
    model::ObjectPtr& object = decoded_[key];
    if (!object && !document.is_null()) object = model::Decode(key.kind, document);
    return object.get();
  }

  const Inputs& inputs_;
  std::multimap<model::ObjectKey, const Node*> listener_sets_;
  std::map<model::ObjectKey, model::ObjectPtr> decoded_;
};

}  // namespace

Node ListenerPort::ToServicePort(std::string_view prefix) const {
  return Map({{"name", String(absl::StrCat(prefix, udp ? "udp-" : "tcp-", number))},
              {"port", Integer(number)},
              {"protocol", String(udp ? "UDP" : "TCP")}});
}

std::vector<std::string_view> SurveyedKinds() {
  return {"GatewayClass", "Gateway", "ListenerSet", "OctopusGateway", "GatewayParameters"};
}

std::vector<SurveyedGateway> Survey(const Inputs& inputs) {
  Surveyor surveyor(inputs);
  std::vector<SurveyedGateway> gateways;
  for (const Kind kind : {Kind::kGateway, Kind::kOctopusGateway}) {
    for (const auto& [id, document] : inputs.objects.All(model::InfoOf(kind).name)) {
      gateways.push_back(surveyor.Look(kind, *document));
    }
  }
  return gateways;
}

}  // namespace cuttle::lifecycle
