#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/store/inputs.h"
#include "agent/store/state.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/view.h"

namespace cuttle::store {

// The view of one translation, which notes all that it is asked.
class State::Lookups final : public translate::View {
 public:
  Lookups(State& state, const model::ObjectKey& reader) : state_(state), reader_(reader) {
    ++state_.translations_;
  }

  // Files what was read. Returns false if an answer was missing: then the previous translation
  // stands, with all that it needs, until this one is run again. But a tenant can keep answers
  // missing for ever, so after a revocation this one counts, and fails closed where it lacks them.
  bool Finish() {
    for (const Input unread :
         state_.dependencies_.Record(reader_, std::move(inputs_), /*keep=*/incomplete_)) {
      state_.filters_.Erase(unread);
    }
    state_.references_.Record(reader_, std::move(wanted_), /*keep=*/incomplete_);
    return !incomplete_ || state_.revoked_.contains(reader_);
  }

  [[nodiscard]] const translate::Options& options() const override { return state_.options_; }

  const model::StaticConfig& config() override {
    inputs_.push_back(ConfigInput());
    return *state_.config_;
  }

  const model::Object* Get(const model::ObjectKey& key) override {
    inputs_.push_back(ObjectInput(key));
    return state_.objects_.Get(key).get();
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
    if (!state_.cluster_ || (object != nullptr && object->origin == model::Origin::kFile))
      return false;
    if (std::ranges::find(wanted_, key) == wanted_.end()) wanted_.push_back(key);
    return !state_.references_.answered(key);
  }

  std::string_view Refusal(const model::ObjectKey& key) override {
    inputs_.push_back(ObjectInput(key));
    return state_.objects_.Refusal(key);
  }

  Objects GrantsIn(const std::string& ns) override {
    return Members({model::Kind::kReferenceGrant, ns, ""});
  }
  Objects SlicesOf(const model::ObjectKey& service) override {
    return Members({model::Kind::kEndpointSlice, service.ns, service.name});
  }
  Objects GrantsFrom(const std::string& ns) override {
    return Members(ObjectStore::List::GrantsFrom(ns));
  }
  Objects HandWrittenSlicesOf(const model::ObjectKey& service) override {
    return Members(ObjectStore::List::HandWrittenSlicesOf(service.ns, service.name));
  }
  Objects IndirectBackends() override { return Members(ObjectStore::List::IndirectBackends()); }
  Objects HoldersOf(const std::string& address) override {
    return Members(ObjectStore::List::HoldersOf(address));
  }
  Objects PoliciesOf(const model::ObjectKey& service) override {
    return Members({model::Kind::kBackendTlsPolicy, service.ns, service.name});
  }
  Objects PolicyObjectsOn(const model::ObjectKey& target) override {
    return Members(ObjectStore::List::PoliciesOn(target));
  }
  Objects Named(model::Kind kind, const std::string& name) override {
    return Members(ObjectStore::List::Named(kind, name));
  }
  Objects VirtualGatewaysFor(const std::string& ns, const std::string& hostname) override {
    // A route asks this for every wildcard over its hostnames, and most namespaces have none at
    // all.
    const ObjectStore::List all = ObjectStore::List::VirtualGatewaysIn(ns);
    if (state_.objects_.Members(all).empty()) return Members(all);
    return Members(ObjectStore::List::VirtualGatewaysFor(ns, hostname));
  }

  const translate::Parent* FindParent(const model::ObjectKey& key) override {
    inputs_.push_back(TranslationInput(key));
    if (key == translate::EdgeKey()) return state_.results_.edge ? &*state_.results_.edge : nullptr;
    const auto found = state_.results_.groups.find(key);
    return found != state_.results_.groups.end() && found->second.parent ? &*found->second.parent
                                                                         : nullptr;
  }

  const translate::BackendTls* FindBackendTls(const model::ObjectKey& policy) override {
    inputs_.push_back(TranslationInput(policy));
    const auto found = state_.results_.policies.find(policy);
    if (found != state_.results_.policies.end()) return &found->second.tls;
    incomplete_ = true;
    return nullptr;
  }

  std::vector<const translate::Policy*> PoliciesOn(const model::ObjectKey& target) override {
    inputs_.push_back(PoliciesInput(target));
    std::vector<const translate::Policy*> policies;
    for (const auto& object : state_.objects_.Members(ObjectStore::List::PoliciesOn(target))) {
      policies.push_back(&state_.results_.overlay_policies.at(object->key).policy);
    }
    return policies;
  }

  const translate::Policy* FindOverlayPolicy(const model::ObjectKey& policy) override {
    inputs_.push_back(TranslationInput(policy));
    const auto found = state_.results_.overlay_policies.find(policy);
    return found == state_.results_.overlay_policies.end() ? nullptr : &found->second.policy;
  }

  const translate::SharedFilters& ShareFilters(
      translate::FilterKey key, absl::FunctionRef<std::vector<v1::Resource>()> make) override {
    inputs_.push_back(ConfigInput());
    inputs_.push_back(FiltersInput(key));
    return state_.filters_.Get(inputs_.back(), std::move(key), make);
  }

  const translate::FilterFailure* FailureOf(const std::string& filter) override {
    inputs_.push_back(FailureInput(filter));
    return state_.filter_failures_.Find(filter);
  }

  const model::Object* FirstClaimant(translate::Claim claim) override {
    inputs_.push_back(ClaimInput(claim));
    return state_.results_.links.FirstClaimant(claim);
  }

 private:
  Objects Members(const ObjectStore::List& list) {
    inputs_.push_back(ListInput(list));
    return state_.objects_.Members(list);
  }

  State& state_;
  const model::ObjectKey& reader_;
  std::vector<Input> inputs_;
  std::vector<model::ObjectKey> wanted_;
  bool incomplete_ = false;
};

}  // namespace cuttle::store
