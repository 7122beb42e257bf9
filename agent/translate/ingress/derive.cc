#include <algorithm>
#include <utility>

#include "agent/translate/ingress/claims.h"
#include "agent/translate/ingress/common/server.h"
#include "agent/translate/ingress/hosts.h"
#include "agent/translate/ingress/ingress.h"

namespace cuttle::translate::ingress {
namespace {

using model::Kind;
using Derived = std::optional<std::vector<model::Object>>;

Derived DeriveOneHost(const std::string& hostname, View& view) {
  const bool is_default = hostname == model::kDefaultHost;
  const View::Objects ingresses = is_default ? view.AllIngresses() : view.IngressesNaming(hostname);
  if (ingresses.empty()) return std::nullopt;
  // The ports are opened for the first Ingress, so that other installations leave them free.
  const bool always = is_default && std::ranges::any_of(ingresses, [&](const auto& ingress) {
                        return IsServed(*ingress, view);
                      });
  std::vector<model::Object> objects;
  if (auto host = DeriveHost(hostname, always, view)) objects.push_back(*std::move(host));
  return objects;
}

}  // namespace

std::vector<model::ObjectKey> DerivationsFor(const model::Object* object) {
  if (object == nullptr) return {{Kind::kControllerRoute}};
  if (object->key == model::IngressHostKey(model::kDefaultHost)) {
    return {{Kind::kControllerRoute}, {Kind::kHostClaim}};
  }
  const auto* ingress = object->if_is<model::Ingress>();
  if (ingress == nullptr) return {};
  std::vector<model::ObjectKey> tasks = {model::IngressHostKey(model::kDefaultHost)};
  for (const std::string& host : ingress->NamedHosts())
    tasks.push_back(model::IngressHostKey(host));
  return tasks;
}

Derived Derive(const model::ObjectKey& task, View& view) {
  if (task.kind == Kind::kIngressHost) return DeriveOneHost(task.name, view);
  const bool has_hosts = view.Get(model::IngressHostKey(model::kDefaultHost)) != nullptr;
  if (task.kind == Kind::kHostClaim) return has_hosts ? Derived(DeriveClaims(view)) : std::nullopt;
  std::vector<model::Object> objects = DeriveControllerObjects(has_hosts, view);
  return objects.empty() && !has_hosts ? std::nullopt : Derived(std::move(objects));
}

}  // namespace cuttle::translate::ingress
