#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string_view>

#include "absl/time/time.h"
#include "agent/kube/catalog.h"
#include "agent/kube/reflector.h"
#include "agent/operator/render/component.h"

namespace cuttle::lifecycle {

using Kinds = std::set<std::string_view>;

// What the watches have shown. An API error changes nothing in it. Any thread may call it, and the
// cluster must outlive it.
class Cache {
 public:
  // Of the kinds in `written` it holds what the operator has labelled, and all that is in the
  // operator's namespace.
  Cache(kube::Cluster& cluster, const Settings& settings, const Kinds& read, const Kinds& written);

  // Whether every first list is complete.
  [[nodiscard]] bool synced() const;

  // Waits until it has synced, and then until one of `kinds` has changed since the call that set
  // `seen` or the deadline has passed. Nothing if a stop is requested.
  std::optional<Objects> Await(const Kinds& kinds, uint64_t& seen, absl::Time deadline,
                               const std::stop_token& stop);

 private:
  void OnChange(const KindInfo& kind, const model::ObjectKey& key, const Node* object);

  kube::Catalog catalog_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Objects objects_;
  std::map<std::string_view, uint64_t> changes_;
  size_t unsynced_ = 0;
  std::list<kube::Reflector> reflectors_;
};

}  // namespace cuttle::lifecycle
