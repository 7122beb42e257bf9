#include "proxy/telemetry/filter_metrics.h"

#include <map>
#include <mutex>

#include "proxy/http/syntax.h"

namespace cuttle::telemetry {
namespace {

constexpr http::CharSet kNameChars = http::CharSet::AlphanumericAnd("_");

std::mutex mutex;
auto& defined = *new std::map<std::string, FilterMetric*>;

}  // namespace

FilterMetric* FilterMetric::Define(const std::string& name, const std::string& help, bool gauge) {
  if (name.size() > 200 || !kNameChars.HasAll(name)) return nullptr;
  const std::scoped_lock lock(mutex);
  if (const auto found = defined.find(name); found != defined.end()) {
    return found->second->gauge == gauge ? found->second : nullptr;
  }
  if (defined.size() == kMaxCount) return nullptr;
  // The serializer writes help as it is.
  std::string line = help;
  std::erase_if(line, [](char c) { return c < ' ' || c == '\\'; });
  return defined[name] = new FilterMetric(name, std::move(line), gauge);
}

std::vector<const FilterMetric*> FilterMetric::All() {
  const std::scoped_lock lock(mutex);
  std::vector<const FilterMetric*> all;
  all.reserve(defined.size());
  for (const auto& [name, metric] : defined) all.push_back(metric);
  return all;
}

void FilterMetric::Add(int64_t amount) {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t thread = threads++;
  shards_[thread % shards_.size()].value.fetch_add(amount, std::memory_order_relaxed);
}

int64_t FilterMetric::value() const {
  int64_t sum = 0;
  for (const Shard& shard : shards_) sum += shard.value.load(std::memory_order_relaxed);
  return sum;
}

}  // namespace cuttle::telemetry
