#include "proxy/server/span_exporter.h"

#include <algorithm>
#include <chrono>
#include <span>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "proxy/filter/text.h"

namespace cuttle::proxy {
namespace {

constexpr io::Duration kExportInterval = std::chrono::milliseconds(500);

bool IsGrpcSuccess(const cuttle_call_result& result) {
  return std::ranges::any_of(
      std::span(result.headers, result.header_count), [](const cuttle_header& header) {
        return filter::View(header.name) == "grpc-status" && filter::View(header.value) == "0";
      });
}

}  // namespace

SpanExporter::SpanExporter(upstream::Context& upstream, upstream::Directory& directory)
    : callouts_(upstream, directory), timer_(upstream.loop(), [this] { OnTimer(); }) {}

std::shared_ptr<telemetry::ListenerTracer> SpanExporter::TracerFor(
    const v1::ListenerTracing& options, std::shared_ptr<upstream::Cluster> collector) {
  Entry& entry = entries_[options.SerializeAsString()];
  if (entry.tracer == nullptr) {
    entry = {std::make_shared<telemetry::ListenerTracer>(options), std::move(collector)};
  }
  if (!timer_.pending()) timer_.SetIn(kExportInterval);
  return entry.tracer;
}

void SpanExporter::Stop() {
  timer_.Cancel();
  callouts_.Cancel();
}

void SpanExporter::OnTimer() {
  for (auto it = entries_.begin(); it != entries_.end();) {
    Entry& entry = it->second;
    // Asked first, so that the last request's span is in the batch.
    const bool unused = entry.tracer.use_count() == 1;
    if (!entry.sending) Send(entry);
    it = unused && !entry.sending ? entries_.erase(it) : std::next(it);
  }
  if (!entries_.empty()) timer_.SetIn(kExportInterval);
}

void SpanExporter::Send(Entry& entry) {
  using filter::ToC;
  const std::string batch = entry.tracer->TakeBatch();
  if (batch.empty()) return;
  const v1::ListenerTracing& options = entry.tracer->options();
  const std::string url =
      absl::StrCat("http://", options.authority(),
                   "/opentelemetry.proto.collector.trace.v1.TraceService/Export");
  std::vector<cuttle_header> headers = {
      {CUTTLE_STR("content-type"), CUTTLE_STR("application/grpc")},
      {CUTTLE_STR("te"), CUTTLE_STR("trailers")}};
  for (const v1::Header& header : options.headers()) {
    headers.push_back(
        {ToC(std::string_view(header.name())), ToC(std::string_view(header.value()))});
  }
  std::optional<filter::CalloutRequest> call =
      filter::CalloutRequest::From({.size = sizeof(cuttle_call),
                                    .flags = CUTTLE_CALL_HTTP2 | CUTTLE_CALL_TO_BACKEND,
                                    .method = CUTTLE_STR("POST"),
                                    .url = ToC(std::string_view(url)),
                                    .headers = headers.data(),
                                    .header_count = headers.size(),
                                    .body = ToC(std::string_view(batch))},
                                   {.backend = entry.collector});
  const auto done = [&entry](const cuttle_call_result& result) {
    entry.sending = false;
    if (IsGrpcSuccess(result)) return;
    LOG_EVERY_N_SEC(WARNING, 30) << "tracing: the collector " << entry.tracer->options().authority()
                                 << " did not take a batch of spans, so it is dropped. "
                                 << filter::View(result.error);
  };
  if (!call) return done({.error = CUTTLE_STR("Its headers or its name cannot be sent.")});
  entry.sending = true;
  callouts_.Call({&entry, 0}, *std::move(call), done);
}

}  // namespace cuttle::proxy
