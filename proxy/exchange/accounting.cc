#include "proxy/exchange/accounting.h"

#include "proxy/telemetry/listener_tracer.h"

namespace cuttle::exchange {

Accounting::Accounting(WorkerContext& worker) : worker_(worker), started_(worker.loop().now()) {
  worker.stats().requests_in_flight.Add();
}

void Accounting::JoinTrace(const routing::Listener* listener, http::Request& request) {
  telemetry::Sampling sampling;
  if (listener != nullptr && listener->pre_routing && listener->pre_routing->tracer) {
    listener_tracer_ = *listener->pre_routing->tracer;
    if (listener_tracer_ == nullptr) return;
    sampling = listener_tracer_->sampling();
  } else if (worker_.tracer != nullptr) {
    sampling = {.ratio = worker_.tracer->options().sample_ratio, .parent_ratio = 1};
  } else {
    return;
  }
  const auto parent = request.head.headers.Joined("traceparent", request.arena);
  const auto random = [this] { return worker_.upstream.Random(); };
  const telemetry::TraceContext context = telemetry::TraceContext::Join(request, sampling, random);
  trace_ = Trace{context, &request, sampling, parent};
}

void Accounting::AdjustTrace(const v1::RuleTelemetry& wanted) {
  http::Headers& headers = trace_->request->head.headers;
  if (wanted.omit_spans()) {
    // The backend's span must not name a parent that is never sent.
    headers.Remove("traceparent");
    if (trace_->received_parent) headers.Add("traceparent", *trace_->received_parent);
    trace_.reset();
  } else if (wanted.ignore_parent() && trace_->received_parent) {
    headers.Remove("traceparent");
    trace_->received_parent.reset();
    trace_->context = telemetry::TraceContext::Join(*trace_->request, trace_->sampling,
                                                    [this] { return worker_.upstream.Random(); });
  }
}

// In a large table each of these is a cache miss. The list loads while the balancer is read, which
// the call needs anyway, and the series while the request is forwarded.
void Accounting::OnRouted(const telemetry::Label& gateway, const RouteDecision& route) {
  static const auto& none = *new telemetry::Label;
  telemetry::SeriesList& list = route.rule()->series[worker_.upstream.worker()];
  io::Prefetch(&list, sizeof(list));
  const routing::Backend* const backend = route.backend();
  const upstream::Balancer* const balancer =
      backend && backend->cluster ? backend->cluster->BalancerFor(worker_.upstream).get() : nullptr;
  series_ = &list.Find(gateway, balancer ? balancer->settings().label : none);
  io::Prefetch(series_, telemetry::Series::kUsualBytes);
  if (trace_) AdjustTrace(route.rule()->settings().telemetry());
}

void Accounting::Finish(RouteDecision& route, int status, std::string_view filter,
                        const upstream::Call* call) {
  const io::Duration duration = worker_.loop().now() - started_;
  telemetry::Stats& stats = worker_.stats();
  stats.requests_in_flight.Add(-1);
  stats.CountRequest(status, duration);
  if (series_ != nullptr) series_->Count(status, duration, request_bytes_, response_bytes_);

  const bool traced =
      trace_ && trace_->context.sampled && (listener_tracer_ || worker_.tracer != nullptr);
  if (!traced && !worker_.access_log.enabled()) return;
  const v1::RuleTelemetry& wanted = route.rule() != nullptr ? route.rule()->settings().telemetry()
                                                            : v1::RuleTelemetry::default_instance();
  const http::RequestHead& head = route.head();
  telemetry::Record record{
      .client = route.ClientIp(),
      .protocol = http::NameOf(head.version),
      .scheme = route.peer().scheme,
      .method = head.method,
      .host = route.host().empty() ? head.authority : route.host(),
      .path = route.path().normal.empty() ? head.path : route.path().normal,
      .raw_path = route.path().raw == route.path().normal ? "" : route.path().raw,
      .user_agent = head.headers.Get("user-agent").value_or(""),
      .request_id = head.headers.Get("x-request-id").value_or(""),
      .status = status,
      .cause = cause_,
      .filter = filter,
      .duration = duration,
      .backend_wait = backend_wait_,
      .request_bytes = request_bytes_,
      .response_bytes = response_bytes_,
      .trace = trace_ ? &trace_->context : nullptr,
      .span_name = wanted.span_name(),
  };
  if (series_ != nullptr) {
    record.gateway = series_->gateway.text;
    record.route = route.rule()->route->meter->route();
    record.rule = route.rule()->name;
    record.backend = series_->backend.text;
  }
  if (call != nullptr) {
    record.endpoint = call->endpoint();
    record.attempts = call->attempts();
  }
  if (worker_.access_log.enabled() && !wanted.omit_access_log()) worker_.access_log.Add(record);
  if (!traced) return;
  if (!listener_tracer_) return worker_.tracer->AddSpan(record);
  listener_tracer_->AddSpan(record, {head, route.peer().address, route.peer().port});
}

}  // namespace cuttle::exchange
