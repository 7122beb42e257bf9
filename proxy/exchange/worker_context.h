#pragma once

#include <string>
#include <vector>

#include "proxy/exchange/builtin.h"
#include "proxy/exchange/peer.h"
#include "proxy/exchange/pin.h"
#include "proxy/filter/runtime.h"
#include "proxy/overload/manager.h"
#include "proxy/telemetry/access_log.h"
#include "proxy/telemetry/tracer.h"
#include "proxy/upstream/pool.h"

namespace cuttle::exchange {

// What the requests of one worker share. Only that worker's thread uses it, and it outlives them.
struct WorkerContext {
  [[nodiscard]] io::EventLoop& loop() const { return upstream.loop(); }
  [[nodiscard]] telemetry::Stats& stats() const { return upstream.stats(); }

  upstream::Context& upstream;
  filter::Runtime& filters;
  overload::Manager& overload;
  Pins pins;
  Vitals vitals;
  telemetry::AccessLog access_log;
  // Null if tracing is off. It lasts until the next swap.
  telemetry::Tracer* tracer = nullptr;
  // Besides the usual ones.
  std::vector<std::string> identity_headers;
  int mirrors_in_flight = 0;
  // The connections whose last request was refused or shed. They are the first to make room.
  io::List<Peer> refused;
};

}  // namespace cuttle::exchange
