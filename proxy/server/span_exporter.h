#pragma once

#include <map>
#include <memory>
#include <string>

#include "proxy/filter/callouts.h"
#include "proxy/telemetry/listener_tracer.h"

namespace cuttle::proxy {

// Sends what the ListenerTracers have queued to their collectors, through the snapshot's clusters.
// Each has one batch under way at a time, and one that fails is dropped. On the control thread.
class SpanExporter {
 public:
  SpanExporter(upstream::Context& upstream, upstream::Directory& directory);

  // Listeners with equal options share one. It is served for as long as anyone else holds it.
  std::shared_ptr<telemetry::ListenerTracer> TracerFor(
      const v1::ListenerTracing& options, std::shared_ptr<upstream::Cluster> collector);

  // Call it before the context stops.
  void Stop();

 private:
  struct Entry {
    std::shared_ptr<telemetry::ListenerTracer> tracer;
    std::shared_ptr<upstream::Cluster> collector;
    bool sending = false;
  };

  void OnTimer();
  void Send(Entry& entry);

  // By serialized options.
  std::map<std::string, Entry> entries_;
  filter::Callouts callouts_;
  io::Timer timer_;
};

}  // namespace cuttle::proxy
