#include "agent/translate/ingress/common/service.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/translate/core/references.h"

namespace cuttle::translate::ingress {
namespace {

// Zero if there is none.
int FindServicePort(const model::Service& service, std::string_view wanted,
                    std::string_view protocol) {
  int by_target = 0;
  for (const model::Port& port : service.ports) {
    if (port.protocol != protocol) continue;
    if (wanted.empty() || wanted == port.name || wanted == absl::StrCat(port.number)) {
      return port.number;
    }
    if (by_target == 0 && wanted == port.target) by_target = port.number;
  }
  // An ExternalName need not list its ports.
  const bool any_port = !service.external_name.empty() && service.ports.empty();
  int number = 0;
  return any_port && absl::SimpleAtoi(wanted, &number) ? number : by_target;
}

}  // namespace

BackendForm ServiceBackend(const Referrer& from, const model::ObjectKey& service,
                           std::string_view port, View& view, Problems& unresolved,
                           std::string_view protocol) {
  BackendForm form;
  form.backend.set_weight(1);
  const model::Object* object = view.Get(service);
  if (service.name.empty()) {
    unresolved.push_back(from.Fail("InvalidKind", "its backend is a resource", "Name a Service."));
  } else if (std::optional<Problem> refused = CheckGrant(from, service, view)) {
    unresolved.push_back(*std::move(refused));
  } else if (object == nullptr) {
    unresolved.push_back(from.NotFound("BackendNotFound", service));
  } else if (const int number = FindServicePort(object->as<model::Service>(), port, protocol)) {
    form.target.emplace<BackendRef>(from, model::Ref{"", "Service", service.ns, service.name},
                                    number);
    return form;
  } else {
    unresolved.push_back(from.Fail(
        "BackendNotFound", absl::StrCat(service.ToString(), " has no ", protocol, " port ", port),
        "Give the number or the name of one of its ports."));
  }
  form.target = StaticCluster{.name = "Ingresses/no-endpoints"};
  return form;
}

}  // namespace cuttle::translate::ingress
