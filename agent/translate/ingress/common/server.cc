#include "agent/translate/ingress/common/server.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"

namespace cuttle::translate::ingress {

bool IsServed(const model::Object& ingress, View& view) {
  const model::IngressConfig& config = view.config().ingress;
  const std::vector<std::string>& flags = view.options().ingress_classes;
  const std::vector<std::string>& classes = flags.empty() ? config.classes : flags;
  const std::string& name = ingress.as<model::Ingress>().class_name;
  if (!name.empty()) return std::ranges::count(classes, name) > 0;
  return config.watch_without_class || std::ranges::any_of(classes, [&](const std::string& ours) {
           const model::Object* found = view.Get({model::Kind::kIngressClass, "", ours});
           return found != nullptr && found->as<model::IngressClass>().is_default;
         });
}

bool IsOlder(const model::Object& a, const model::Object& b) {
  return a.created != b.created ? a.created < b.created : model::Precedes(b, a);
}

OptionReader ReadControllerConfig(View& view, std::vector<Note>& notes) {
  const auto& [ns, name] = view.config().ingress.config_map;
  if (name.empty()) return {nullptr, view, notes};
  const model::ObjectKey key{model::Kind::kConfigMap, ns, name};
  const model::Object* found = view.Fetch(key);
  if (found == nullptr) {
    const std::string_view refusal = view.Refusal(key);
    notes.push_back(
        {key,
         {"ConfigInvalid",
          absl::StrCat("data: it ", refusal.empty() ? "does not exist" : "cannot be read",
                       " and may hold guards, so Ingresses answer 500. Restore it, or "
                       "remove kubernetes.ingress.config_map.")},
         /*closes=*/true});
  }
  return {found, view, notes};
}

Server::Server(const model::Object& object, View& view)
    : view(view),
      hostname(object.key.name),
      host(object.as<model::IngressHost>()),
      config(ReadControllerConfig(view, notes)) {}

OptionReader Server::HostWide(std::string_view annotation) {
  const auto found = host.annotated_by.find(annotation);
  return AnnotationsOf(found == host.annotated_by.end() ? nullptr : view.Get(found->second));
}

}  // namespace cuttle::translate::ingress
