#include "agent/migrate/rehearsal.h"

#include <algorithm>
#include <utility>

#include "agent/model/decode.h"
#include "agent/translate/core/parent.h"

namespace cuttle::migrate {

Rehearsal::Rehearsal(Estate& estate, const Plan& plan)
    : state_({.gateway_class = plan.gateway_class,
              .terminate_tls = true,
              .allow_external_names = plan.allow_external_names,
              .own_namespace = plan.ns,
              .dedicated_gateways = true},
             /*cluster=*/true) {
  constexpr model::Origin kCluster = model::Origin::kCluster;
  state_.SetConfig(
      std::make_shared<const model::StaticConfig>(model::StaticConfig{.ingress = plan.config}));
  for (const auto& [key, object] : estate.objects) state_.Set(kCluster, key, object);
  for (const model::Node& document : ReferenceGrants(plan.grants)) {
    // Under a name of its own, so that it does not replace one that an earlier run printed.
    model::Object grant = *model::Decode(model::Kind::kReferenceGrant, document);
    grant.key.name += "/planned";
    state_.Set(kCluster, grant.key, std::make_shared<const model::Object>(grant));
  }
  for (auto asked = state_.Translate().added; !asked.empty(); asked = state_.Translate().added) {
    for (const model::ObjectKey& key : asked) state_.Set(kCluster, key, estate.Find(key));
  }
  if (auto changes = state_.CommitResources()) resources_ = std::move(changes->changed);
  for (const model::StatusPtr& status : state_.CommitStatuses().changed) {
    statuses_[status->key] = status;
  }
}

std::vector<model::ObjectPtr> Rehearsal::Ingresses() const {
  std::vector<model::ObjectPtr> ingresses;
  for (const auto& [key, status] : statuses_) {
    if (key.kind == model::Kind::kIngress && !status->conditions.empty()) {
      ingresses.push_back(state_.Get(key));
    }
  }
  return ingresses;
}

std::vector<translate::Note> Rehearsal::ControllerNotes() {
  std::vector<translate::Note> notes;
  const auto add = [&](const translate::Note& note) {
    const auto same = [&](const auto& other) {
      return other.problem.message == note.problem.message;
    };
    if (note.about.kind != model::Kind::kIngress && std::ranges::none_of(notes, same)) {
      notes.push_back(note);
    }
  };
  Read([&](translate::View& view) {
    const translate::Parent* host = view.FindParent(model::IngressHostKey(model::kDefaultHost));
    if (host == nullptr) return;
    for (const auto& listener : host->listeners) std::ranges::for_each(listener.notes, add);
  });
  for (const auto& [key, status] : statuses_) {
    if (key.kind != model::Kind::kServicePorts && key.kind != model::Kind::kControllerRoute)
      continue;
    for (const std::string& message : translate::Complaints(*status)) add({key, {"", message}});
  }
  return notes;
}

std::unique_ptr<Rehearsal> RehearseWithPermissions(
    Estate& estate, Plan& plan,
    absl::FunctionRef<bool(const model::ObjectKey&, std::string_view)> counts) {
  // One permission may uncover the need for another, as with an ExternalName that leads to a
  // Service.
  while (true) {
    auto rehearsal = std::make_unique<Rehearsal>(estate, plan);
    bool added = false;
    for (const auto& [key, status] : rehearsal->statuses()) {
      for (const std::string& message : translate::Complaints(*status)) {
        added |= counts(key, message) && Permit(message, plan);
      }
    }
    if (!added) return rehearsal;
  }
}

}  // namespace cuttle::migrate
