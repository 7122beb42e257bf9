#include "proxy/telemetry/listener_tracer.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/log/check.h"
#include "common/grpc_frame.h"
#include "opentelemetry/proto/collector/trace/v1/trace_service.pb.h"

namespace cuttle::telemetry {
namespace {

namespace otlp_proto = opentelemetry::proto;
using Attributes = google::protobuf::RepeatedPtrField<otlp_proto::common::v1::KeyValue>;
using Span = otlp_proto::trace::v1::Span;

// Under the 4 MiB that a gRPC server takes by default.
constexpr size_t kMaxQueuedBytes = size_t{2} << 20;

void SetAttribute(std::string_view key, const SpanValue& value, Attributes& attributes) {
  const auto found = std::ranges::find(attributes, key, &Attributes::value_type::key);
  auto& attribute = found == attributes.end() ? *attributes.Add() : *found;
  attribute.set_key(key);
  if (const auto* text = std::get_if<std::string>(&value)) {
    attribute.mutable_value()->set_string_value(*text);
  } else {
    attribute.mutable_value()->set_int_value(std::get<int64_t>(value));
  }
}

void SetIdentity(const TraceContext& trace, Span& span) {
  span.set_trace_id(trace.trace_id.data(), trace.trace_id.size());
  span.set_span_id(trace.span_id.data(), trace.span_id.size());
  if (trace.parent_id != decltype(trace.parent_id)()) {
    span.set_parent_span_id(trace.parent_id.data(), trace.parent_id.size());
  }
  span.set_trace_state(SpanText(trace.state));
}

std::optional<SpanValue> ValueOf(const v1::ListenerTracing::Attribute& attribute,
                                 const Record& record, const SpanRequest& request) {
  if (attribute.has_literal()) return attribute.literal();
  if (attribute.has_header()) return HeaderAttribute(attribute.header(), request);
  return AttributeOf(attribute.key(), record, request);
}

}  // namespace

Sampling ListenerTracer::sampling() const {
  Sampling sampling{.ratio = options_.sample_ratio()};
  if (options_.has_parent_ratio()) sampling.parent_ratio = options_.parent_ratio();
  return sampling;
}

void ListenerTracer::AddSpan(const Record& record, const SpanRequest& request) {
  otlp_proto::trace::v1::ScopeSpans one;
  Span& span = *one.add_spans();
  SetIdentity(*record.trace, span);
  span.set_name(options_.span_name().empty() ? SpanName(record) : options_.span_name());
  span.set_kind(Span::SPAN_KIND_SERVER);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  span.set_start_time_unix_nano((now - record.duration).count());
  span.set_end_time_unix_nano(now.count());
  if (record.status >= 500) {
    span.mutable_status()->set_code(otlp_proto::trace::v1::Status::STATUS_CODE_ERROR);
    span.mutable_status()->set_message(record.cause);
  }
  Attributes& attributes = *span.mutable_attributes();
  ForEachSpanAttribute(record, [&](const char* key, const SpanValue& value) {
    SetAttribute(key, value, attributes);
  });
  for (const v1::ListenerTracing::Attribute& attribute : options_.attributes()) {
    if (const std::optional<SpanValue> value = ValueOf(attribute, record, request)) {
      SetAttribute(attribute.name(), *value, attributes);
    }
  }

  const std::string bytes = one.SerializeAsString();
  const std::lock_guard lock(mutex_);
  if (spans_.size() + bytes.size() <= kMaxQueuedBytes) spans_ += bytes;
}

std::string ListenerTracer::TakeBatch() {
  std::string spans;
  {
    const std::lock_guard lock(mutex_);
    spans.swap(spans_);
  }
  if (spans.empty()) return "";
  otlp_proto::collector::trace::v1::ExportTraceServiceRequest batch;
  auto& resource = *batch.add_resource_spans();
  SetAttribute("service.name", options_.service_name().empty() ? "cuttle" : options_.service_name(),
               *resource.mutable_resource()->mutable_attributes());
  auto& scope = *resource.add_scope_spans();
  CHECK(scope.ParseFromString(spans));
  scope.mutable_scope()->set_name("cuttle");
  return ToGrpcBody(batch);
}

}  // namespace cuttle::telemetry
