#include "agent/store/static_routes.h"

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace cuttle::store {

std::map<model::ObjectKey, model::ObjectPtr> AsObjects(
    const std::vector<model::StaticRoute>& routes) {
  std::map<model::ObjectKey, model::ObjectPtr> objects;
  for (const auto& [route, place] : routes) {
    const std::string name =
        absl::StrCat(route.upstream, ":", absl::StrJoin(route.methods, ","), ":", route.path);
    model::ObjectKey key{model::Kind::kStaticRoute, "", name};
    for (int copy = 2; objects.contains(key); ++copy) key.name = absl::StrCat(name, ":", copy);
    objects[key] = std::make_shared<const model::Object>(
        model::Object{.key = key, .generation = 1, .spec = model::OctopusRoute{.route = route}});
  }
  return objects;
}

}  // namespace cuttle::store
