#include "agent/store/references.h"

#include <algorithm>
#include <utility>

namespace cuttle::store {

void References::Record(const Task& task, std::vector<model::ObjectKey> wanted, bool keep) {
  if (auto old = by_task_.extract(task)) {
    for (const model::ObjectKey& key : old.mapped()) {
      --entries_.at(key).readers;
      touched_.insert(key);
      if (keep && std::ranges::find(wanted, key) == wanted.end()) wanted.push_back(key);
    }
  }
  for (const model::ObjectKey& key : wanted) {
    Entry& entry = entries_[key];
    ++entry.readers;
    entry.serves_traffic |= task.stage != model::Stage::kStatus;
    touched_.insert(key);
  }
  if (!wanted.empty()) by_task_[task] = std::move(wanted);
}

bool References::Answer(const model::ObjectKey& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.asked) return false;
  found->second.answered = true;
  awaited_.erase(key);
  return true;
}

bool References::answered(const model::ObjectKey& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.answered;
}

ReferenceChanges References::TakeChanges() {
  ReferenceChanges changes;
  for (const model::ObjectKey& key : std::exchange(touched_, {})) {
    Entry& entry = entries_.at(key);
    if (entry.readers == 0) {
      if (entry.asked) changes.removed.push_back(key);
      awaited_.erase(key);
      entries_.erase(key);
      continue;
    }
    if (!std::exchange(entry.asked, true)) changes.added.push_back(key);
    if (!entry.answered && entry.serves_traffic) awaited_.insert(key);
  }
  return changes;
}

}  // namespace cuttle::store
