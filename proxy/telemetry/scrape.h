#pragma once

#include <memory>
#include <string>
#include <vector>

#include "prometheus/collectable.h"
#include "proxy/telemetry/metrics.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib names it.

namespace cuttle::telemetry {

// The body of one answer to /metrics, made a piece at a time. The series of routes are nearly all
// of it, and are summed only as their piece is asked for. So a reader that stalls holds a pointer
// to each route's meter, and not its text.
//
// One thread at a time may use it. What it is given must outlive it.
class Scrape {
 public:
  // `proxy` may be null.
  Scrape(std::vector<const prometheus::Collectable*> others, const Metrics* proxy, bool gzip);

  // Empty at the end, and not before.
  std::string Next();

 private:
  std::string FirstText();
  std::string RouteText();
  std::string Compress(std::string text);

  const std::vector<const prometheus::Collectable*> others_;
  const Metrics* const proxy_;
  // Null without gzip.
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> deflater_;
  bool begun_ = false;
  bool done_ = false;

  // In the order of their routes. A family's series must be together, so each is a pass over them.
  std::vector<std::shared_ptr<const RouteMeter>> meters_;
  int family_ = 0;
  size_t next_meter_ = 0;
};

}  // namespace cuttle::telemetry
