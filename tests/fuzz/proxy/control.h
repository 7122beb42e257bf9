#pragma once

#include <memory>
#include <vector>

#include "proxy/io/event_loop.h"
#include "proxy/server/compiler.h"
#include "proxy/upstream/directory.h"

namespace cuttle::fuzz {

// The parts of a proxy that turn updates into tables. They are on the caller's thread and bind no
// port, so the same input takes the same course. That thread is also the only worker.
struct Control {
  Control() = default;
  // Filters that were installed must have been taken out.
  ~Control() {
    clusters.RemoveAll();
    filters.RemoveAll();
    directory.Apply(clusters.TakeChanges(), {});
    spans.Stop();
    directory.Clear();
    upstream.Stop();
  }

  // Leaves the filters' changes to the caller.
  void Apply(v1::Update update) {
    compiler.Apply(std::move(update));
    table = builder.Build();
    directory.Apply(clusters.TakeChanges(), {});
  }

  const std::unique_ptr<io::EventLoop> loop = io::EventLoop::Create().value();
  LogWriter log{STDOUT_FILENO, /*max_queued_bytes=*/size_t{1} << 20};
  telemetry::Metrics metrics{/*workers=*/1, log};
  upstream::Context upstream{*loop, metrics.worker(0), /*worker=*/0, [] { return false; }};
  upstream::Directory directory{upstream};
  routing::TableBuilder builder;
  upstream::Registry clusters{*loop, /*workers=*/1, [] {}};
  filter::Registry filters{upstream, directory, /*workers=*/1, /*folders=*/{}, [] {}};
  proxy::SpanExporter spans{upstream, directory};
  proxy::Compiler compiler{builder, clusters, filters, spans, metrics};
  routing::Table table;
};

}  // namespace cuttle::fuzz
