// How an exchange accounts for itself: metrics, the access log and its span.

#include "proxy/exchange/exchange.h"

namespace cuttle::exchange {

// In a large table a rule's series is not cached. It loads while the exchange does other work.
void Exchange::PrefetchSeries(const routing::Listener& listener) {
  gateway_ = &listener.config->label;
  io::Prefetch(&match_->rule->series[context_.upstream.worker()], sizeof(telemetry::SeriesList));
}

// Call it in the same event, while the listener and the cluster's version are at hand. The series
// keeps copies of their labels, and lasts as long as the route is pinned.
void Exchange::FindSeries() {
  if (gateway_ == nullptr) return;
  static const auto& none = *new telemetry::Label;
  const upstream::Balancer* const balancer =
      backend_ && backend_->cluster ? backend_->cluster->BalancerFor(context_.upstream).get()
                                    : nullptr;
  series_ = &match_->rule->series[context_.upstream.worker()].Find(
      *std::exchange(gateway_, nullptr), balancer ? balancer->settings().label : none);
  io::Prefetch(series_, telemetry::Series::kUsualBytes);
}

void Exchange::JoinTrace() {
  trace_ = telemetry::TraceContext::Join(*request_, context_.tracer->options().sample_ratio,
                                         [this] { return context_.upstream.Random(); });
}

void Exchange::Account() {
  FindSeries();
  const io::Duration duration = loop_.now() - started_;
  telemetry::Stats& stats = context_.upstream.stats();
  stats.requests_in_flight.Add(-1);
  stats.CountRequest(status_, duration);
  if (series_ != nullptr) series_->Count(status_, duration, request_bytes_, response_bytes_);

  const bool traced = trace_ && trace_->sampled && context_.tracer != nullptr;
  if (!traced && !context_.access_log.enabled()) return;
  const http::RequestHead& head = request_->head;
  telemetry::Record record{
      .client = ClientIp(),
      .protocol = http::NameOf(head.version),
      .scheme = peer_.scheme,
      .method = head.method,
      .host = host_.empty() ? head.authority : host_,
      .path = path_.normal.empty() ? head.path : path_.normal,
      .raw_path = path_.raw == path_.normal ? "" : path_.raw,
      .user_agent = head.headers.Get("user-agent").value_or(""),
      .request_id = head.headers.Get("x-request-id").value_or(""),
      .status = status_,
      .cause = cause_,
      .filter = chain_ ? chain_->culprit() : "",
      .duration = duration,
      .backend_wait = backend_wait_,
      .request_bytes = request_bytes_,
      .response_bytes = response_bytes_,
      .trace = trace_ ? &*trace_ : nullptr,
  };
  if (series_ != nullptr) {
    record.gateway = series_->gateway.text;
    record.route = match_->rule->route->meter->route();
    record.rule = match_->rule->name;
    record.backend = series_->backend.text;
  }
  if (call_) {
    record.endpoint = call_->endpoint();
    record.attempts = call_->attempts();
  }
  if (context_.access_log.enabled()) context_.access_log.Add(record);
  if (traced) context_.tracer->AddSpan(record);
}

}  // namespace cuttle::exchange
