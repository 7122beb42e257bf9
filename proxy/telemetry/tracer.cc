#include "proxy/telemetry/tracer.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "opentelemetry/sdk/common/global_log_handler.h"
#include "opentelemetry/sdk/instrumentationscope/instrumentation_scope.h"
#include "opentelemetry/sdk/resource/resource.h"
#include "opentelemetry/sdk/trace/batch_span_processor_factory.h"
#include "opentelemetry/sdk/trace/batch_span_processor_options.h"
#include "opentelemetry/sdk/trace/processor.h"
#include "opentelemetry/sdk/trace/recordable.h"
#include "opentelemetry/trace/span_context.h"
#include "proxy/telemetry/otlp_exporter.h"
#include "proxy/telemetry/span.h"

namespace cuttle::telemetry {
namespace {

namespace otel = opentelemetry;
namespace otel_log = otel::sdk::common::internal_log;

constexpr auto kShutdownGrace = std::chrono::seconds(2);

class LogHandler final : public otel_log::LogHandler {
  void Handle(otel_log::LogLevel /*level*/, const char* /*file*/, int /*line*/, const char* message,
              const otel::sdk::common::AttributeMap& /*attributes*/) noexcept override {
    LOG_EVERY_N_SEC(WARNING, 30) << "tracing: " << (message == nullptr ? "" : message);
  }
};

}  // namespace

struct Tracer::Pipeline {
  otel::sdk::resource::Resource resource;
  otel::nostd::unique_ptr<otel::sdk::instrumentationscope::InstrumentationScope> scope;
  std::unique_ptr<otel::sdk::trace::SpanProcessor> processor;
  // The processor owns it.
  OtlpExporter* exporter;
};

absl::StatusOr<std::shared_ptr<Tracer>> Tracer::Create(const Options& options) {
  if (!options.endpoint.starts_with("http://") && !options.endpoint.starts_with("https://")) {
    return absl::InvalidArgumentError("tracing needs an endpoint such as http://collector:4317");
  }
  [[maybe_unused]] static const bool logs = [] {
    otel_log::GlobalLogHandler::SetLogHandler(
        otel::nostd::shared_ptr<otel_log::LogHandler>(new LogHandler));
    return true;
  }();
  otel::sdk::trace::BatchSpanProcessorOptions batches;
  batches.max_queue_size = 8192;
  batches.schedule_delay_millis = std::chrono::seconds(1);
  const std::string service = options.service_name.empty() ? "cuttle" : options.service_name;
  auto exporter =
      std::make_unique<OtlpExporter>(options.http ? OtlpTransport::OverHttp(options.endpoint)
                                                  : OtlpTransport::OverGrpc(options.endpoint));
  OtlpExporter* const borrowed = exporter.get();
  return std::shared_ptr<Tracer>(new Tracer(
      options,
      std::make_unique<Pipeline>(
          otel::sdk::resource::Resource::Create({{"service.name", service}}),
          otel::sdk::instrumentationscope::InstrumentationScope::Create("cuttle"),
          otel::sdk::trace::BatchSpanProcessorFactory::Create(std::move(exporter), batches),
          borrowed)));
}

Tracer::Tracer(Options options, std::unique_ptr<Pipeline> pipeline)
    : options_(std::move(options)), pipeline_(std::move(pipeline)) {}

Tracer::~Tracer() {
  pipeline_->exporter->Finish(kShutdownGrace);
  pipeline_->processor->Shutdown();
}

void Tracer::AddSpan(const Record& record) {
  using otel::trace::SpanId;
  const TraceContext& trace = *record.trace;
  const otel::trace::TraceFlags flags(otel::trace::TraceFlags::kIsSampled);
  std::unique_ptr<otel::sdk::trace::Recordable> span = pipeline_->processor->MakeRecordable();
  span->SetIdentity(
      {otel::trace::TraceId(trace.trace_id), SpanId(trace.span_id), flags, /*is_remote=*/false,
       otel::trace::TraceState::FromHeader({trace.state.data(), trace.state.size()})},
      SpanId(trace.parent_id));
  span->SetTraceFlags(flags);
  span->SetSpanKind(otel::trace::SpanKind::kServer);
  span->SetResource(pipeline_->resource);
  span->SetInstrumentationScope(*pipeline_->scope);
  span->SetStartTime(std::chrono::system_clock::now() - record.duration);
  span->SetDuration(record.duration);
  span->SetName(SpanName(record));
  if (record.status >= 500)
    span->SetStatus(otel::trace::StatusCode::kError, std::string(record.cause));
  ForEachSpanAttribute(record, [&](const char* key, const SpanValue& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      span->SetAttribute(key, otel::nostd::string_view(*text));
    } else {
      span->SetAttribute(key, std::get<int64_t>(value));
    }
  });
  pipeline_->processor->OnEnd(std::move(span));
}

}  // namespace cuttle::telemetry
