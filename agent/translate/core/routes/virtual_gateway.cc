#include "agent/translate/core/routes/virtual_gateway.h"

#include "agent/model/static_config.h"
#include "agent/translate/core/parent.h"

namespace cuttle::translate {
namespace {

const model::Object* FindExactly(const model::Object& route, const std::string& hostname,
                                 View& view) {
  if (!route.key.ns.empty()) {
    if (const View::Objects own = view.VirtualGatewaysFor(route.key.ns, hostname); !own.empty()) {
      return own.front().get();
    }
  }
  const model::Object* oldest = nullptr;
  const auto consider = [&](const std::string& ns) {
    const View::Objects found = view.VirtualGatewaysFor(ns, hostname);
    if (!found.empty() && (oldest == nullptr || model::Precedes(*found.front(), *oldest))) {
      oldest = found.front().get();
    }
  };
  consider("");
  if (!view.options().own_namespace.empty()) consider(view.options().own_namespace);
  for (const std::string& ns : view.config().trust.trusted_namespaces) consider(ns);
  return oldest;
}

}  // namespace

const model::Object* FindVirtualGateway(const model::Object& route, const std::string& hostname,
                                        View& view) {
  if (const model::Object* found = FindExactly(route, hostname, view)) return found;
  for (const std::string& wider : WiderHostnames(hostname)) {
    if (const model::Object* found = FindExactly(route, wider, view)) return found;
  }
  return nullptr;
}

}  // namespace cuttle::translate
