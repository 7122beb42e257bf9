#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "agent/kube/catalog.h"
#include "agent/kube/connection.h"
#include "agent/source/event.h"

namespace cuttle::source {

// Posts the ready pods of a namespace under model::PodsKey, for as long as a backend selects from
// them. Other namespaces' pods are never asked for. What it is given must outlive it.
//
// One watch serves all selectors of a namespace, so that a tenant cannot multiply our threads and
// connections.
class PodSource {
 public:
  // Empty `namespaces` is all.
  PodSource(kube::Cluster& cluster, kube::Catalog& catalog, EventSink& sink,
            std::vector<std::string> namespaces);
  ~PodSource();

  // Begins or ends the watch of a namespace. Any thread may call them, and neither blocks.
  void Add(const std::string& ns);
  void Remove(const std::string& ns);

  // The namespaces whose pods were listed once and are now refused to us, with the API server's
  // words. Any thread may call it.
  [[nodiscard]] std::map<std::string, std::string> Refusals() const;

 private:
  class Watch;

  // Ending a watch waits for its thread, so another thread does it.
  void Run(const std::stop_token& stop);
  // An empty one clears it.
  void SetRefusal(const std::string& ns, std::string_view refusal);

  kube::Cluster& cluster_;
  kube::Catalog& catalog_;
  EventSink& sink_;
  const std::vector<std::string> namespaces_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  // What is yet to be done, and whether that is to begin a watch. One that is running ends first.
  std::map<std::string, bool> due_;
  std::map<std::string, std::string> refusals_;

  // Only the source's thread touches it.
  std::map<std::string, std::unique_ptr<Watch>> watches_;
  std::jthread thread_;
};

}  // namespace cuttle::source
