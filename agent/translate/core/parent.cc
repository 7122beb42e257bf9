#include "agent/translate/core/parent.h"

#include <algorithm>

#include "agent/translate/core/references.h"

namespace cuttle::translate {

const model::ObjectKey& EdgeKey() {
  // No Gateway is without a namespace.
  static const auto* const kKey = new model::ObjectKey{model::Kind::kGateway, "", "gateway.listen"};
  return *kKey;
}

bool Admits(const ParentListener& listener, const model::Object& route, View& view) {
  return listener.owner == EdgeKey() ||
         (std::ranges::count(listener.kinds, route.key.kind) > 0 &&
          Allows(listener.namespaces, listener.owner.ns, route.key.ns, view));
}

std::vector<std::string> Intersect(const std::vector<std::string>& hostnames,
                                   const ParentListener& listener) {
  if (hostnames.empty()) return {""};
  std::vector<std::string> common;
  for (const std::string& hostname : hostnames) {
    if (Covers(listener.hostname, hostname) || Covers(hostname, listener.hostname)) {
      common.push_back(hostname);
    }
  }
  SortDistinct(common);
  return common;
}

bool Covers(std::string_view pattern, std::string_view name) {
  return pattern.empty() || pattern == name ||
         (pattern.starts_with("*.") && name.ends_with(pattern.substr(1)));
}

std::vector<std::string> WiderHostnames(const std::string& hostname) {
  std::vector<std::string> wider;
  if (hostname.empty()) return wider;
  for (size_t dot = hostname.find('.', hostname.starts_with('*') ? 2 : 0); dot != std::string::npos;
       dot = hostname.find('.', dot + 1)) {
    wider.push_back("*" + hostname.substr(dot));
  }
  wider.emplace_back();
  return wider;
}

}  // namespace cuttle::translate
