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

BackendForm WithoutEndpoints(Problem why, Problems& unresolved) {
  unresolved.push_back(std::move(why));
  BackendForm form{.target = StaticCluster{.name = "Ingresses/no-endpoints"}};
  form.backend.set_weight(1);
  return form;
}

}  // namespace

BackendForm ServiceBackend(const Referrer& from, const model::ObjectKey& service,
                           std::string_view port, View& view, Problems& unresolved,
                           std::string_view protocol) {
  if (std::optional<Problem> refused = CheckGrant(from, service, view)) {
    return WithoutEndpoints(*std::move(refused), unresolved);
  }
  return TrustedServiceBackend(from, service, port, view, unresolved, protocol);
}

BackendForm TrustedServiceBackend(const Referrer& from, const model::ObjectKey& service,
                                  std::string_view port, View& view, Problems& unresolved,
                                  std::string_view protocol) {
  if (service.name.empty()) {
    return WithoutEndpoints(
        from.Fail("InvalidKind", "its backend is a resource", "Name a Service."), unresolved);
  }
  const model::Object* object = view.Get(service);
  if (object == nullptr)
    return WithoutEndpoints(from.NotFound("BackendNotFound", service), unresolved);
  const int number = FindServicePort(object->as<model::Service>(), port, protocol);
  if (number == 0) {
    return WithoutEndpoints(
        from.Fail("BackendNotFound",
                  absl::StrCat(service.ToString(), " has no ", protocol, " port ", port),
                  "Give the number or the name of one of its ports."),
        unresolved);
  }
  BackendForm form{.target = BackendRef{.from = from,
                                        .ref = {"", "Service", service.ns, service.name},
                                        .port = number,
                                        .permitted = true}};
  form.backend.set_weight(1);
  return form;
}

}  // namespace cuttle::translate::ingress
