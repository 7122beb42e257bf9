#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/store/inputs.h"
#include "agent/store/scheduler.h"
#include "agent/store/store.h"
#include "agent/translate/core/parent.h"
#include "agent/translate/core/view.h"
#include "agent/translate/translators.h"

namespace cuttle::store {

// One task's view of the store, which records all that the task reads. It lives for that one run.
class Lookups final : public translate::View {
 public:
  Lookups(Store& store, Scheduler& scheduler, const Task& task)
      : store_(store), scheduler_(scheduler), task_(task) {}

  // Tells the scheduler what was read. Returns false if a Secret or ConfigMap is still awaited:
  // then the previous result stands, with all that it needs, until the task runs again. A tenant
  // can make that wait last for ever, so after a revocation the new result counts, and fails
  // closed.
  bool Finish() {
    for (const Input unread : scheduler_.Record(task_, std::move(inputs_), /*keep=*/incomplete_)) {
      store_.filters.Erase(unread);
    }
    store_.references.Record(task_, std::move(wanted_), /*keep=*/incomplete_);
    return !incomplete_ || scheduler_.IsRevoked(task_);
  }

  [[nodiscard]] const translate::Options& options() const override { return store_.options; }

  const model::StaticConfig& config() override {
    inputs_.push_back(ConfigInput());
    return *store_.config;
  }

  const model::Object* Get(const model::ObjectKey& key) override {
    inputs_.push_back(ObjectInput(key));
    return store_.objects.Get(key).get();
  }

  const model::Object* Fetch(const model::ObjectKey& key) override {
    incomplete_ |= IsAwaited(key);
    const model::Object* object = Get(key);
    // What the cluster has long refused us may have been revoked meanwhile.
    const bool expired =
        object != nullptr && object->origin == model::Origin::kCluster && !Refusal(key).empty();
    return expired ? nullptr : object;
  }

  bool IsAwaited(const model::ObjectKey& key) override {
    const model::Object* object = Get(key);
    if (!store_.has_cluster || (object != nullptr && object->origin == model::Origin::kFile))
      return false;
    if (std::ranges::find(wanted_, key) == wanted_.end()) wanted_.push_back(key);
    return !store_.references.answered(key);
  }

  void Await(const model::ObjectKey& key) override {
    if (!store_.has_cluster) return;
    if (!store_.references.answered(key)) {
      Fetch(key);
    } else if (std::ranges::find(wanted_, key) == wanted_.end()) {
      wanted_.push_back(key);
    }
  }

  std::string_view Refusal(const model::ObjectKey& key) override {
    inputs_.push_back(ObjectInput(key));
    return store_.objects.Refusal(key);
  }

  Objects VirtualGatewaysFor(const std::string& ns, const std::string& hostname) override {
    // A route asks this for every wildcard over its hostnames, and most namespaces have none at
    // all.
    const ListKey all{ListKey::kVirtualGateways, ns};
    if (store_.objects.Members(all).empty()) return Members(all);
    return Members({ListKey::kVirtualGatewaysFor, ns, hostname});
  }

  const translate::Parent* FindParent(const model::ObjectKey& key) override {
    inputs_.push_back(TranslationInput(key));
    if (key == translate::EdgeKey()) return store_.results.edge ? &*store_.results.edge : nullptr;
    const auto found = store_.results.groups.find(key);
    return found != store_.results.groups.end() && found->second.parent ? &*found->second.parent
                                                                        : nullptr;
  }

  const translate::BackendTls* FindBackendTls(const model::ObjectKey& policy) override {
    return FindBackendForm<translate::BackendTls>(policy);
  }

  const translate::BackendObject* FindBackend(const model::ObjectKey& key) override {
    return FindBackendForm<translate::BackendObject>(key);
  }

  std::vector<policy::Layer> LayersOf(const model::Object& object) override {
    using translate::TranslatorFor;
    return translate::HasGatewayDefaults(object.key.kind)
               ? TranslatorFor<translate::GatewayTranslator>(object.key).layers(object)
               : TranslatorFor<translate::PolicyTranslator>(object.key).layers(object);
  }

  std::vector<const translate::Policy*> PoliciesOn(const model::ObjectKey& target) override {
    inputs_.push_back(PoliciesInput(target));
    std::vector<const translate::Policy*> policies;
    const ListKey list{ListKey::kPolicies, target.ns, target.name, target.kind};
    for (const auto& object : store_.objects.Members(list)) {
      policies.push_back(&store_.results.policies.at(object->key).policy);
    }
    return policies;
  }

  const translate::Policy* FindOverlayPolicy(const model::ObjectKey& policy) override {
    inputs_.push_back(TranslationInput(policy));
    const auto found = store_.results.policies.find(policy);
    return found == store_.results.policies.end() ? nullptr : &found->second.policy;
  }

  const translate::SharedFilters& ShareFilters(
      translate::FilterKey key, absl::FunctionRef<std::vector<v1::Resource>()> make) override {
    inputs_.push_back(ConfigInput());
    inputs_.push_back(FiltersInput(key));
    return store_.filters.Get(inputs_.back(), std::move(key), make);
  }

  const translate::FilterFailure* FailureOf(const std::string& filter) override {
    inputs_.push_back(FailureInput(filter));
    return store_.filter_failures.Find(filter);
  }

  const model::Object* FirstClaimant(const translate::Claim& claim) override {
    inputs_.push_back(ClaimInput(claim));
    return store_.results.links.FirstClaimant(claim);
  }

 private:
  Objects Members(const ListKey& list) override {
    inputs_.push_back(ListInput(list));
    return store_.objects.Members(list);
  }

  template <typename Form>
  const Form* FindBackendForm(const model::ObjectKey& key) {
    inputs_.push_back(TranslationInput(key));
    const auto found = store_.results.backends.find(key);
    if (found != store_.results.backends.end()) return &std::get<Form>(found->second.form);
    incomplete_ = true;
    return nullptr;
  }

  Store& store_;
  Scheduler& scheduler_;
  const Task& task_;
  std::vector<Input> inputs_;
  std::vector<model::ObjectKey> wanted_;
  bool incomplete_ = false;
};

}  // namespace cuttle::store
