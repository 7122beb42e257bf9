#include "agent/store/scheduler.h"

#include <algorithm>

namespace cuttle::store {

void Scheduler::Invalidate(Input input, bool revoke) {
  for (auto reader = readers_.lower_bound({input, nullptr});
       reader != readers_.end() && reader->first == input; ++reader) {
    Schedule(*reader->second);
    if (revoke) revoked_.insert(*reader->second);
  }
}

std::vector<Task> Scheduler::Take(model::Stage stage) {
  const auto taken = pending_.extract(stage);
  if (!taken) return {};
  return {taken.mapped().begin(), taken.mapped().end()};
}

std::vector<Input> Scheduler::Record(const Task& task, std::vector<Input> inputs, bool keep) {
  const auto entry = inputs_.try_emplace(task).first;
  const Task* reader = &entry->first;
  std::vector<Input>& old = entry->second;
  if (keep) inputs.insert(inputs.end(), old.begin(), old.end());
  std::ranges::sort(inputs);
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());

  std::vector<Input> unread;
  for (const Input input : old) {
    if (std::ranges::binary_search(inputs, input)) continue;
    readers_.erase({input, reader});
    if (!HasReaders(input)) unread.push_back(input);
  }
  for (const Input input : inputs) {
    if (!std::ranges::binary_search(old, input)) readers_.insert({input, reader});
  }
  if (inputs.empty()) {
    inputs_.erase(entry);
  } else {
    old.assign(inputs.begin(), inputs.end());
  }
  return unread;
}

bool Scheduler::HasReaders(Input input) const {
  const auto reader = readers_.lower_bound({input, nullptr});
  return reader != readers_.end() && reader->first == input;
}

}  // namespace cuttle::store
