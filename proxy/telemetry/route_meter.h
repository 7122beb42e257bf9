#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "proxy/telemetry/stats.h"

namespace cuttle::telemetry {

// "Kind/namespace/name" of a user's object, or empty. Comparing two takes one instruction.
struct Label {
  Label() = default;
  explicit Label(std::string name) : text(std::move(name)), hash(std::hash<std::string>()(text)) {}

  // From a v1::Source.
  template <typename Source>
  static Label Of(const Source& source) {
    return source.name().empty()
               ? Label()
               : Label(source.kind() + "/" + source.namespace_() + "/" + source.name());
  }

  std::string text;
  size_t hash = 0;
};

// One worker's counts for one Gateway, route and backend.
struct Series {
  // Index 0 is for clients that left before they had a status.
  static constexpr int kClasses = 6;

  void Count(int status, std::chrono::nanoseconds duration, int64_t received, int64_t sent) {
    requests[std::min(status / 100, kClasses - 1)].Add();
    durations.Add(duration);
    request_bytes.Add(received);
    response_bytes.Add(sent);
  }

  const Label gateway;
  const Label backend;
  Series* const next;
  std::array<Counter, kClasses> requests;
  Counter request_bytes;
  Counter response_bytes;
  Durations durations;
};

// A route's counts. Each worker adds its own series as it first needs them, so a route without
// traffic has none. Any thread may read.
class RouteMeter {
 public:
  RouteMeter(std::string route, int workers) : route_(std::move(route)), heads_(workers) {}
  RouteMeter(const RouteMeter&) = delete;
  RouteMeter& operator=(const RouteMeter&) = delete;
  ~RouteMeter() {
    for (const auto& head : heads_) {
      for (const Series* series = head.load(); series != nullptr;)
        delete std::exchange(series, series->next);
    }
  }

  [[nodiscard]] const std::string& route() const { return route_; }

  Series& Find(int worker, const Label& gateway, const Label& backend) {
    Series* const first = heads_[worker].load(std::memory_order_relaxed);
    for (Series* series = first; series != nullptr; series = series->next) {
      if (series->gateway.hash == gateway.hash && series->backend.hash == backend.hash)
        return *series;
    }
    auto* const added = new Series{gateway, backend, first};
    heads_[worker].store(added, std::memory_order_release);
    return *added;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& head : heads_) {
      for (const Series* series = head.load(std::memory_order_acquire); series != nullptr;
           series = series->next) {
        visit(*series);
      }
    }
  }

 private:
  const std::string route_;
  std::vector<std::atomic<Series*>> heads_;
};

}  // namespace cuttle::telemetry
