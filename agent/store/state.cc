#include "agent/store/state.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/store/inputs.h"
#include "agent/store/lookups.h"

namespace cuttle::store {
namespace {

using model::ObjectKey;

// The config file's routes as objects. Each is named "UPSTREAM:METHODS:PATH", so that it keeps its
// rate bucket when others come and go, and a tie goes to the smaller upstream name.
std::map<ObjectKey, model::ObjectPtr> AsObjects(const std::vector<model::StaticRoute>& routes) {
  std::map<ObjectKey, model::ObjectPtr> objects;
  for (const auto& [route, place] : routes) {
    const std::string name =
        absl::StrCat(route.upstream, ":", absl::StrJoin(route.methods, ","), ":", route.path);
    ObjectKey key{model::Kind::kStaticRoute, "", name};
    for (int copy = 2; objects.contains(key); ++copy) key.name = absl::StrCat(name, ":", copy);
    objects[key] = std::make_shared<const model::Object>(
        model::Object{.key = key, .generation = 1, .spec = model::OctopusRoute{.route = route}});
  }
  return objects;
}

}  // namespace

State::State(translate::Options options, bool cluster, std::function<void()> on_verdict)
    : store_{.options = std::move(options),
             .has_cluster = cluster,
             .on_verdict = std::move(on_verdict)} {}

void State::Set(model::Origin origin, const ObjectKey& key, model::ObjectPtr object,
                std::string refusal) {
  if (origin == model::Origin::kCluster && model::InfoOf(key.kind).on_demand) {
    const bool awaited = !store_.references.answered(key);
    if (!store_.references.Answer(key)) return;
    // Even "absent", which changes no object, ends the wait.
    if (awaited) scheduler_.Invalidate(ObjectInput(key));
  }
  stages_.SetObject(origin, key, std::move(object), std::move(refusal));
}

void State::SetConfig(const model::ConfigPtr& config) {
  auto settings = std::make_shared<model::StaticConfig>(*config);
  const std::map<ObjectKey, model::ObjectPtr> routes =
      AsObjects(std::exchange(settings->routes, {}));
  for (const ObjectKey& key : std::exchange(static_routes_, {})) {
    if (!routes.contains(key)) Set(model::Origin::kFile, key, nullptr);
  }
  for (const auto& [key, route] : routes)
    Set(model::Origin::kFile, static_routes_.emplace_back(key), route);

  if (*settings == *store_.config) return;
  store_.config = std::move(settings);
  store_.filters.Clear();
  scheduler_.Invalidate(ConfigInput(), /*revoke=*/true);
  stages_.OnConfigChanged();
}

void State::SetAck(uint64_t proxy, ProxyAck ack) {
  if (ack.gone) ack.filters.clear();
  for (const std::string& filter :
       store_.filter_failures.Set(proxy, std::exchange(ack.filters, {}))) {
    scheduler_.Invalidate(FailureInput(filter));
  }
  store_.statuses.SetAck(proxy, std::move(ack));
}

bool State::IsUsed(const ObjectKey& key) const { return scheduler_.HasReaders(ObjectInput(key)); }

void State::Read(absl::FunctionRef<void(translate::View&)> reader) {
  const Task none{model::Stage::kNone};
  Lookups view(store_, scheduler_, none);
  reader(view);
}

ReferenceChanges State::PlanListeners() {
  stages_.PlanListeners();
  return TakeReferenceChanges();
}

ReferenceChanges State::Translate() {
  for (const Input filters : store_.filters.TakeSettled()) scheduler_.Invalidate(filters);
  stages_.RunAll();
  return TakeReferenceChanges();
}

ReferenceChanges State::TakeReferenceChanges() {
  ReferenceChanges changes = store_.references.TakeChanges();
  for (const ObjectKey& key : changes.removed) {
    store_.objects.Set(model::Origin::kCluster, key, nullptr, "");
  }
  return changes;
}

bool State::empty() const {
  return store_.objects.empty() && store_.results.empty() && store_.filters.empty() &&
         store_.resources.empty() && store_.statuses.empty() && scheduler_.empty() &&
         stages_.empty();
}

}  // namespace cuttle::store
