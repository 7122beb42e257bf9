#include "agent/inspect/journal.h"

#include <optional>
#include <ranges>
#include <utility>

#include "absl/time/clock.h"
#include "agent/inspect/conditions.h"
#include "agent/inspect/describe.h"

namespace cuttle::inspect {
namespace {

constexpr size_t kMaxEntries = 100;
constexpr int kMaxPerChange = 20;

v1::Change Describe(const reconcile::Batch& batch) {
  using Cause = v1::Change::Cause;
  const store::ResourceChanges& resources = *batch.resources;
  v1::Change change;
  change.set_version(resources.version);
  change.mutable_time()->set_seconds(absl::ToUnixSeconds(absl::Now()));
  change.set_cause_count(batch.edits.size() + (batch.config_changed ? 1 : 0));
  change.set_changed_count(resources.changed.size());
  change.set_removed_count(resources.removed.size());
  if (batch.config_changed) {
    Cause& cause = *change.add_causes();
    cause.mutable_object()->set_kind("ConfigFile");
    cause.set_action(resources.version == 1 ? Cause::ACTION_CREATED : Cause::ACTION_UPDATED);
  }
  for (const reconcile::Batch::Edit& edit : batch.edits) {
    if (change.causes_size() == kMaxPerChange) break;
    Cause& cause = *change.add_causes();
    *cause.mutable_object() = SourceOf(edit.key);
    cause.set_action(!edit.exists   ? Cause::ACTION_DELETED
                     : edit.existed ? Cause::ACTION_UPDATED
                                    : Cause::ACTION_CREATED);
  }
  for (const store::ResourcePtr& resource : resources.changed | std::views::take(kMaxPerChange)) {
    v1::ResourceKey& key = *change.add_changed();
    key.set_kind(resource->kind());
    key.set_name(resource->name());
  }
  for (const v1::ResourceKey& key : resources.removed | std::views::take(kMaxPerChange)) {
    *change.add_removed() = key;
  }
  return change;
}

}  // namespace

void Journal::Record(const reconcile::Batch& batch) {
  std::optional<Entry> entry;
  if (batch.resources != nullptr) entry = {Describe(batch), batch.arrived};

  const std::lock_guard lock(mutex_);
  if (entry) entries_.push_back(*std::move(entry));
  if (entries_.size() > kMaxEntries) entries_.pop_front();

  for (const model::ObjectKey& key : batch.statuses.removed) statuses_.erase(key);
  for (const model::StatusPtr& changed : batch.statuses.changed) {
    const model::Status& status = *changed;
    if (model::HasListeners(status.key.kind) || HasFaults(status)) {
      statuses_[status.key] = std::make_shared<ObjectStatus>(status, batch.find(status.key));
    } else {
      statuses_.erase(status.key);
    }
  }
  // An object from a file has no generation, so it can change while its status does not.
  for (const reconcile::Batch::Edit& edit : batch.edits) {
    if (const auto found = statuses_.find(edit.key); found != statuses_.end()) {
      found->second = std::make_shared<ObjectStatus>(found->second->status, batch.find(edit.key));
    }
  }
}

std::vector<ObjectStatusPtr> Journal::Statuses() const {
  const std::lock_guard lock(mutex_);
  const auto values = std::views::values(statuses_);
  return {values.begin(), values.end()};
}

std::vector<v1::Change> Journal::Changes(uint64_t base, uint64_t version) const {
  std::vector<v1::Change> changes;
  const std::lock_guard lock(mutex_);
  for (const auto& [change, arrived] : entries_) {
    if (change.version() > base && change.version() <= version) changes.push_back(change);
  }
  return changes;
}

std::vector<Journal::Time> Journal::Arrivals(uint64_t base, uint64_t version) const {
  std::vector<Time> times;
  const std::lock_guard lock(mutex_);
  for (const auto& [change, arrived] : entries_) {
    if (change.version() > base && change.version() <= version) times.push_back(arrived);
  }
  return times;
}

}  // namespace cuttle::inspect
