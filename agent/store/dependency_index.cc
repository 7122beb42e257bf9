#include "agent/store/dependency_index.h"

#include <algorithm>
#include <utility>

namespace cuttle::store {

std::vector<Input> DependencyIndex::Record(const model::ObjectKey& reader,
                                           std::vector<Input> inputs, bool keep) {
  const auto entry = inputs_.try_emplace(reader).first;
  const model::ObjectKey* key = &entry->first;
  std::vector<Input>& old = entry->second;
  if (keep) inputs.insert(inputs.end(), old.begin(), old.end());
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());

  std::vector<Input> unread;
  for (const Input input : old) {
    if (std::ranges::binary_search(inputs, input)) continue;
    const auto readers = readers_.find(input);
    readers->second.erase(key);
    if (!readers->second.empty()) continue;
    readers_.erase(readers);
    unread.push_back(input);
  }
  for (const Input input : inputs) {
    if (!std::ranges::binary_search(old, input)) readers_[input].insert(key);
  }
  if (inputs.empty()) {
    inputs_.erase(entry);
  } else {
    old.assign(inputs.begin(), inputs.end());
  }
  return unread;
}

void DependencyIndex::Collect(Input input, absl::flat_hash_set<model::ObjectKey>& readers) const {
  const auto found = readers_.find(input);
  if (found == readers_.end()) return;
  for (const model::ObjectKey* reader : found->second) readers.insert(*reader);
}

}  // namespace cuttle::store
