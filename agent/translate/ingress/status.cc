#include "agent/translate/ingress/status.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/model/static_config.h"
#include "agent/translate/ingress/ingress.h"

namespace cuttle::translate::ingress {
namespace {

model::ObjectKey EdgeServiceKey(const View& view) {
  return {model::Kind::kService, view.options().own_namespace, view.options().edge_service};
}

const model::Service* FindEdgeService(View& view) {
  if (view.options().edge_service.empty()) return nullptr;
  const model::Object* object = view.Get(EdgeServiceKey(view));
  return object == nullptr ? nullptr : &object->as<model::Service>();
}

void AddNote(std::string note, model::Status& status) {
  if (std::ranges::count(status.notes, note) == 0) status.notes.push_back(std::move(note));
}

// The conditions name a Gateway's fields, and here the port comes from the config file. A conflict
// is left out: the default host is meant to yield to a Gateway, and each Ingress reports its own.
void NotePortFaults(const model::ListenerStatus& listener, model::Status& status) {
  constexpr std::string_view kReasons[] = {"PortUnavailable", "LoadBalancerError", kPending};
  for (const model::Condition& condition : listener.conditions) {
    if (condition.type != kProgrammed || condition.state != model::Condition::State::kFalse ||
        std::ranges::count(kReasons, condition.reason) == 0) {
      continue;
    }
    for (std::string_view line : absl::StrSplit(condition.message, '\n')) {
      if (line.starts_with("spec.")) line.remove_prefix(line.find(' ') + 1);
      AddNote(absl::StrCat("kubernetes.ingress.", listener.name, "_port: ", line), status);
    }
  }
}

}  // namespace

std::vector<model::Address> PublishedAddresses(View& view) {
  if (!view.config().ingress.publish_status) return {};
  std::vector<std::string> values = view.options().status_addresses;
  if (const model::Service* service = values.empty() ? FindEdgeService(view) : nullptr) {
    const bool balanced = service->type == "LoadBalancer";
    if (balanced || service->type == "NodePort") values = service->external_ips;
    if (balanced || values.empty()) {
      for (const model::Address& address : service->addresses) values.push_back(address.value);
    }
  }
  SortDistinct(values);
  std::vector<model::Address> addresses;
  for (const std::string& value : values) {
    const std::optional<std::string> ip = model::CanonicalIp(value);
    addresses.push_back({ip ? "IPAddress" : "Hostname", ip.value_or(value)});
  }
  return addresses;
}

void ApplyEdgeService(View& view, ListenerGroup& host) {
  if (view.options().edge_service.empty()) return;
  const model::Service* service = FindEdgeService(view);
  for (PlannedListener& listener : host.listeners) {
    if (service == nullptr || service->min_tls_version != "1.3" || !listener.terminates_tls)
      continue;
    listener.min_version = v1::ListenerTls::VERSION_1_3;
    listener.only_1_2 = false;
  }
  if (host.object->key.name != model::kDefaultHost) return;
  Exposure& exposure = host.settings.exposure;
  exposure.service = EdgeServiceKey(view).ToString();
  if (service == nullptr) return;
  exposure.fronts = {
      {.name = exposure.service, .ports = service->ports, .errors = service->errors}};
  // Clients of an Ingress know only 80 and 443, which may well lead to other ports.
  for (model::Port port : service->ports) {
    if (absl::SimpleAtoi(port.target, &port.number)) exposure.fronts.front().ports.push_back(port);
  }
}

model::Status HostStatus(const ListenerGroup& group, model::Status of_listeners) {
  model::Status status = group.object->EmptyStatus();
  status.conditions = group.conditions;
  const bool is_default = group.object->key.name == model::kDefaultHost;
  for (model::ListenerStatus& listener : of_listeners.listeners) {
    if (is_default) NotePortFaults(listener, status);
    // Both listeners have the same claim.
    if (listener.claim.empty() || !status.listeners.empty()) continue;
    status.listeners.push_back(
        {.name = std::move(listener.name), .claim = std::move(listener.claim)});
  }
  if (!is_default) return status;
  for (const PlannedListener& listener : group.listeners) {
    for (const Note& note : listener.notes) {
      if (note.about.kind == model::Kind::kIngress) continue;
      AddNote(absl::StrCat(note.about.ToString(), ": ", note.problem.message), status);
    }
  }
  return status;
}

}  // namespace cuttle::translate::ingress
