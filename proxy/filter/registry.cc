#include "proxy/filter/registry.h"

#include <utility>

#include "cuttle/v1/filter.pb.h"

namespace cuttle::filter {

Registry::Registry(upstream::Context& upstream, upstream::Directory& directory, int workers,
                   std::vector<std::string> folders, std::function<void()> on_report)
    : control_{upstream, directory,
               [this, notify = std::move(on_report)](const Config& config) {
                 NoteTrouble(config);
                 notify();
               }},
      workers_(workers),
      folders_(std::move(folders)) {}

std::shared_ptr<Slot> Registry::Find(const std::string& name) {
  return slots_.FindOrMake(name, workers_);
}

absl::Status Registry::Set(const std::string& name, const v1::Filter& filter,
                           std::shared_ptr<upstream::Cluster> backend) {
  std::string source = filter.SerializeAsString();
  const auto found = entries_.find(name);
  const Entry* const last = found == entries_.end() ? nullptr : &found->second;
  if (last != nullptr && last->source == source) return absl::OkStatus();

  const absl::StatusOr<std::shared_ptr<Config>> config = Config::Create(
      filter, {folders_, name, &control_, last ? last->config.get() : nullptr, std::move(backend)});
  Remove(name);
  if (!config.ok()) return config.status();
  const Entry& entry = entries_[name] = {Find(name), *config, std::move(source)};
  last_io_worker_ = (last_io_worker_ + 1) % workers_;
  changes_.push_back({entry.slot, entry.config, last_io_worker_});
  NoteTrouble(*entry.config);
  return absl::OkStatus();
}

void Registry::Remove(const std::string& name) {
  const auto node = entries_.extract(name);
  if (!node) return;
  node.mapped().config->Retire();
  changes_.push_back({node.mapped().slot, nullptr});
  troubles_.erase(node.key());
}

void Registry::RemoveAll() {
  while (!entries_.empty()) Remove(std::string(entries_.begin()->first));
}

std::vector<Change> Registry::TakeChanges() { return std::exchange(changes_, {}); }

void Registry::NoteTrouble(const Config& config) {
  if (config.trouble().empty()) {
    troubles_.erase(config.name());
  } else {
    troubles_[config.name()] = config.trouble();
  }
}

}  // namespace cuttle::filter
