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

  // What a quick request counts in comes first, within this many bytes.
  static constexpr size_t kUsualBytes = 128;
  std::array<Counter, kClasses> requests;
  Counter request_bytes;
  Counter response_bytes;
  Durations durations;
  const Label gateway;
  const Label backend;
  Series* const next;
};

// One worker's series of one route. It adds them as it first needs them, so a route without traffic
// has none. Any thread may read.
class SeriesList {
 public:
  SeriesList() = default;
  SeriesList(const SeriesList&) = delete;
  SeriesList& operator=(const SeriesList&) = delete;
  ~SeriesList() {
    for (const Series* series = first(); series != nullptr;) {
      delete std::exchange(series, series->next);
    }
  }

  [[nodiscard]] const Series* first() const { return first_.load(std::memory_order_acquire); }

  // The usual route has one series, which this finds without reading it.
  Series& Find(const Label& gateway, const Label& backend) {
    Series* const first = first_.load(std::memory_order_relaxed);
    const size_t labels = (gateway.hash * 31) + backend.hash;
    if (first != nullptr && labels_of_first_ == labels) return *first;
    for (Series* series = first; series != nullptr; series = series->next) {
      if (series->gateway.hash == gateway.hash && series->backend.hash == backend.hash)
        return *series;
    }
    auto* const added = new Series{.gateway = gateway, .backend = backend, .next = first};
    labels_of_first_ = labels;
    first_.store(added, std::memory_order_release);
    return *added;
  }

 private:
  std::atomic<Series*> first_ = nullptr;
  size_t labels_of_first_ = 0;
};

// A route's counts.
class RouteMeter {
 public:
  RouteMeter(std::string route, int workers) : route_(std::move(route)), lists_(workers) {}

  [[nodiscard]] const std::string& route() const { return route_; }
  // One for each worker.
  SeriesList* lists() { return lists_.data(); }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const SeriesList& list : lists_) {
      for (const Series* series = list.first(); series != nullptr; series = series->next) {
        visit(*series);
      }
    }
  }

 private:
  const std::string route_;
  std::vector<SeriesList> lists_;
};

}  // namespace cuttle::telemetry
