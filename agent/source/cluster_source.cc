#include "agent/source/cluster_source.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "agent/model/decode.h"

namespace cuttle::source {

using model::Kind;

// Once the reflector runs, only its thread changes this.
struct ClusterSource::Watch {
  Kind kind;
  std::string ns;
  bool synced = false;
  // Our GatewayClass stands refused, and the sink has heard nothing of it since.
  bool class_refused = false;
  bool listed = false;
  // Why it can no longer be listed. Under `refusals_mutex_`.
  std::string refusal;
  std::optional<kube::Reflector> reflector;
};

ClusterSource::ClusterSource(kube::Cluster& cluster, kube::Catalog& catalog, EventSink& sink,
                             GuardChecker& checker, Options options)
    : sink_(sink), options_(std::move(options)) {
  for (const model::KindInfo& kind : model::AllKinds()) {
    if (kind.on_demand) continue;
    const bool scoped = kind.namespaced && !options_.namespaces.empty();
    for (const std::string& ns : scoped ? options_.namespaces : std::vector<std::string>{""}) {
      watches_.emplace_back(kind.kind, ns);
    }
  }
  if (const std::string& own = options_.own_namespace;
      !own.empty() && !options_.namespaces.empty() &&
      std::ranges::count(options_.namespaces, own) == 0) {
    for (const Kind kind : {Kind::kService, Kind::kGatewayParameters}) {
      watches_.emplace_back(kind, own);
    }
  }

  unsynced_ = watches_.size();
  for (Watch& watch : watches_) {
    watch.reflector.emplace(
        cluster, catalog,
        kube::Reflector::Options{
            .kind = model::InfoOf(watch.kind),
            .ns = watch.ns,
            .on_change = std::bind_front(&ClusterSource::OnChange, this, std::ref(watch)),
            .on_list = std::bind_front(&ClusterSource::OnList, this, std::ref(watch)),
            .on_progress =
                std::bind_front(&GuardChecker::OnProgress, &checker, watch.kind, watch.ns),
        });
  }
  crds_ = std::make_unique<kube::Reflector>(
      cluster, catalog,
      kube::Reflector::Options{
          .kind = model::InfoOf(Kind::kCrd),
          .changes_only = true,
          .on_change = [this](const model::ObjectKey& key,
                              const model::Node*) { OnCrdChange(key); },
          .on_list = [](const absl::Status&) {},
      });
}

ClusterSource::~ClusterSource() = default;

std::map<Kind, std::chrono::duration<double>> ClusterSource::Silences() const {
  std::map<Kind, std::chrono::duration<double>> silences;
  for (const Watch& watch : watches_) {
    auto& longest = silences[watch.kind];
    longest = std::max<std::chrono::duration<double>>(longest, watch.reflector->silence());
  }
  return silences;
}

std::map<Kind, std::string> ClusterSource::Refusals() const {
  const std::lock_guard lock(refusals_mutex_);
  std::map<Kind, std::string> refusals;
  for (const Watch& watch : watches_) {
    if (!watch.refusal.empty()) refusals[watch.kind] = watch.refusal;
  }
  return refusals;
}

void ClusterSource::OnChange(Watch& watch, const model::ObjectKey& key, const model::Node* object) {
  if (key.name == options_.gateway_class) watch.class_refused = false;
  if (model::InfoOf(key.kind).has_status()) options_.on_status(key, object);
  sink_.Post(
      model::Origin::kCluster,
      {{.key = key, .object = object != nullptr ? model::Decode(key.kind, *object) : nullptr}});
}

void ClusterSource::OnList(Watch& watch, const absl::Status& status) {
  watch.listed |= status.ok();
  if (watch.listed && !absl::IsUnavailable(status)) {
    const std::lock_guard lock(refusals_mutex_);
    watch.refusal = status.message();
  }
  if (status.ok()) {
    if (std::exchange(watch.class_refused, false)) {
      sink_.Post(model::Origin::kCluster,
                 {{.key = {Kind::kGatewayClass, "", options_.gateway_class}}});
    }
  } else {
    // Roles cannot grant what is outside namespaces, and a role from an earlier release lacks the
    // optional kinds. Any other failure is waited out, since going
    // on without a kind would take its objects for absent.
    const model::KindInfo& kind = model::InfoOf(watch.kind);
    const bool dispensable = absl::IsPermissionDenied(status) &&
                             (kind.optional || (!options_.namespaces.empty() && !kind.namespaced));
    if (watch.synced || !dispensable) return;
    DoWithout(watch.kind, status);
    watch.class_refused = watch.kind == Kind::kGatewayClass;
  }
  if (!std::exchange(watch.synced, true) && --unsynced_ == 0) sink_.Synced(model::Origin::kCluster);
}

void ClusterSource::OnCrdChange(const model::ObjectKey& crd) {
  for (Watch& watch : watches_) {
    const model::KindInfo& kind = model::InfoOf(watch.kind);
    if (crd.name == absl::StrCat(kind.plural, ".", kind.group)) watch.reflector->OnSchemaChange();
  }
}

void ClusterSource::DoWithout(Kind kind, const absl::Status& refusal) {
  if (kind == Kind::kGatewayClass) {
    LOG(WARNING) << "doing without GatewayClasses, which we may not list: Gateways of class "
                 << options_.gateway_class << " are served unchecked, and no class gets a status";
    sink_.Post(model::Origin::kCluster, {{.key = {kind, "", options_.gateway_class},
                                          .refusal = std::string(refusal.message())}});
  } else if (kind == Kind::kNamespace) {
    LOG(WARNING) << "doing without Namespaces, which we may not list: a namespace selector can "
                    "match only on the label kubernetes.io/metadata.name";
  }
}

}  // namespace cuttle::source
