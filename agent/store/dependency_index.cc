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
    readers_.erase({input, key});
    const auto other = readers_.lower_bound({input, nullptr});
    if (other == readers_.end() || other->first != input) unread.push_back(input);
  }
  for (const Input input : inputs) {
    if (!std::ranges::binary_search(old, input)) readers_.insert({input, key});
  }
  if (inputs.empty()) {
    inputs_.erase(entry);
  } else {
    old.assign(inputs.begin(), inputs.end());
  }
  return unread;
}

void DependencyIndex::ForEachReader(Input input,
                                    absl::FunctionRef<void(const model::ObjectKey&)> visit) const {
  for (auto one = readers_.lower_bound({input, nullptr});
       one != readers_.end() && one->first == input; ++one) {
    visit(*one->second);
  }
}

}  // namespace cuttle::store
