#include "agent/source/pod_source.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/kube/reflector.h"
#include "agent/model/decode.h"
#include "agent/model/object.h"

namespace cuttle::source {

// Only the reflector's thread touches its members.
class PodSource::Watch {
 public:
  Watch(PodSource& source, const std::string& ns)
      : source_(source),
        key_(model::PodsKey(ns)),
        reflector_(source.cluster_, source.catalog_,
                   {.kind = model::InfoOf(model::Kind::kPod),
                    .ns = ns,
                    .field_selector = "status.phase=Running",
                    .on_change = std::bind_front(&Watch::OnChange, this),
                    .on_list = std::bind_front(&Watch::OnList, this),
                    .on_progress = [this](const kube::Reflector::Progress&) { Post(); }}) {}

 private:
  void OnChange(const model::ObjectKey& key, const model::Node* document) {
    std::shared_ptr<const model::Pod> pod;
    if (document != nullptr) {
      const model::ObjectPtr object = model::Decode(model::Kind::kPod, *document);
      if (const auto& ready = object->as<model::Pods>().ready; !ready.empty()) pod = ready.front();
    }
    // Most changes of a pod are of no interest.
    if (pod == nullptr) {
      changed_ |= ready_.erase(key.name) > 0;
    } else if (auto& known = ready_[key.name]; known == nullptr || *known != *pod) {
      known = std::move(pod);
      changed_ = true;
    }
  }

  // A watch that fails later leaves the pods as they were, as one of EndpointSlices does. But the
  // first snapshot must not wait for ever for a list that the server refuses, or cannot deliver.
  void OnList(const absl::Status& status) {
    if (absl::IsUnavailable(status)) return;
    if (listed_) return source_.SetRefusal(key_.ns, status.message());
    source_.sink_.Post(model::Origin::kCluster,
                       {{.key = key_, .refusal = std::string(status.message())}});
  }

  void Post() {
    if (!std::exchange(changed_, false)) return;
    listed_ = true;
    model::Pods pods;
    pods.ready.reserve(ready_.size());
    for (const auto& [name, pod] : ready_) pods.ready.push_back(pod);
    auto object = std::make_shared<const model::Object>(
        model::Object{.key = key_, .origin = model::Origin::kCluster, .spec = std::move(pods)});
    source_.sink_.Post(model::Origin::kCluster, {{key_, std::move(object)}});
  }

  PodSource& source_;
  const model::ObjectKey key_;
  std::map<std::string, std::shared_ptr<const model::Pod>> ready_;
  // Even an empty first list is posted.
  bool changed_ = true;
  bool listed_ = false;
  kube::Reflector reflector_;
};

PodSource::PodSource(kube::Cluster& cluster, kube::Catalog& catalog, EventSink& sink,
                     std::vector<std::string> namespaces)
    : cluster_(cluster),
      catalog_(catalog),
      sink_(sink),
      namespaces_(std::move(namespaces)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

PodSource::~PodSource() = default;

void PodSource::Add(const std::string& ns) {
  const std::lock_guard lock(mutex_);
  due_[ns] = true;
  changed_.notify_one();
}

void PodSource::Remove(const std::string& ns) {
  const std::lock_guard lock(mutex_);
  due_[ns] = false;
  changed_.notify_one();
}

std::map<std::string, std::string> PodSource::Refusals() const {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

void PodSource::SetRefusal(const std::string& ns, std::string_view refusal) {
  const std::lock_guard lock(mutex_);
  refusals_.erase(ns);
  if (!refusal.empty()) refusals_[ns] = refusal;
}

void PodSource::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !due_.empty(); })) {
    const std::map<std::string, bool> due = std::exchange(due_, {});
    lock.unlock();
    for (const auto& [ns, wanted] : due) {
      watches_.erase(ns);
      SetRefusal(ns, "");
      if (!wanted) continue;
      if (namespaces_.empty() || std::ranges::count(namespaces_, ns) > 0) {
        watches_[ns] = std::make_unique<Watch>(*this, ns);
        continue;
      }
      sink_.Post(
          model::Origin::kCluster,
          {{.key = model::PodsKey(ns),
            .refusal = absl::StrCat("namespace ", ns, " is not in kubernetes.watch_namespaces")}});
    }
    lock.lock();
  }
}

}  // namespace cuttle::source
