#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace cuttle::telemetry {

// A number that a filter keeps. Any thread may add to it. Like the modules that define them, these
// belong to the process and never go.
class FilterMetric {
 public:
  static constexpr size_t kMaxCount = 1024;

  // Finds or makes it. Null for a bad name, one that another kind has, or too many.
  static FilterMetric* Define(const std::string& name, const std::string& help, bool gauge);
  static std::vector<const FilterMetric*> All();

  void Add(int64_t amount);
  [[nodiscard]] int64_t value() const;

  const std::string name;
  const std::string help;
  const bool gauge;

 private:
  // Threads mostly write different cache lines.
  struct alignas(64) Shard {
    std::atomic<int64_t> value = 0;
  };

  FilterMetric(std::string name, std::string help, bool gauge)
      : name(std::move(name)), help(std::move(help)), gauge(gauge) {}

  std::array<Shard, 16> shards_;
};

}  // namespace cuttle::telemetry
