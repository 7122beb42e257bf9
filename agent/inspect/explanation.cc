#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/inspect/answers.h"
#include "agent/inspect/candidates.h"
#include "agent/inspect/describe.h"
#include "agent/inspect/problems.h"
#include "agent/inspect/redact.h"
#include "agent/inspect/socket_traces.h"
#include "agent/inspect/steps.h"
#include "agent/inspect/values.h"
#include "proxy/explain/trace.h"

namespace cuttle::inspect {
namespace {

using explain::Question;
using explain::Trace;
using Explanation = v1::Explanation;
using Result = Explanation::Result;
using Filters = google::protobuf::RepeatedPtrField<Explanation::Filter>;
using Names = google::protobuf::RepeatedPtrField<std::string>;

constexpr int kMaxListed = 8;
constexpr std::string_view kTransform = "transform";

// Like those that only guard a request, these never answer one or pick its backend.
constexpr std::string_view kEditingFilters[] = {"compression", "headers", "relocate", "request_id",
                                                "security_headers"};

template <typename Set>
std::string Some(const Set& items) {
  const auto end = std::ranges::next(items.begin(), kMaxListed, items.end());
  return absl::StrJoin(items.begin(), end, ", ") + (items.size() > kMaxListed ? " and more" : "");
}

Result ResultOf(Explanation::Outcome outcome, const explain::Answer& answer,
                std::string_view summary) {
  Result result;
  result.set_outcome(outcome);
  result.set_status(answer.status);
  result.set_cause(answer.cause);
  result.set_summary(summary);
  return result;
}

Result NotConnected(std::string_view summary) {
  return ResultOf(Explanation::OUTCOME_NOT_CONNECTED, {}, summary);
}

// Puts a trace into words, and adds what only the agent knows: status, policies and health.
class Explainer {
 public:
  Explainer(const AgentView& view, const Question& question, const SocketTrace& socket)
      : view_(view), question_(question), listeners_(socket.listeners), trace_(socket.trace) {
    if (!listeners_.empty()) slice_ = listeners_.front()->listener().dedicated_to();
  }

  Explanation Run() && {
    out_.set_version(view_.version());
    out_.set_host(trace_.host);
    out_.set_path(trace_.head.path);
    if (trace_.listener != nullptr) {
      *out_.mutable_listener() = view_.Summarize(*trace_.listener);
      AddValues(trace_.listener->listener().clients(), *out_.mutable_values());
      if (!trace_.alt_svc.empty()) AddAltSvc();
    }
    AddCandidates(view_, trace_, out_);
    *out_.mutable_result() = trace_.winner.route != nullptr ? FollowRule() : ExplainMiss();
    if (trace_.listener != nullptr) {
      if (const auto* failure = FailureOf(v1::RESOURCE_KIND_LISTENER, trace_.listener->name())) {
        *out_.mutable_result() =
            NotConnected(absl::StrCat("No proxy can serve the listener: ", *failure, "."));
      }
    }
    AddProblems(view_, question_.port, slice_, out_);
    return std::move(out_);
  }

 private:
  void AddAltSvc() {
    const std::string* failure =
        FailureOf(v1::RESOURCE_KIND_LISTENER, trace_.listener->name(), /*degraded=*/true);
    Explanation::Value& value = *out_.add_values();
    value.set_field("Alt-Svc");
    value.set_value(failure == nullptr ? trace_.alt_svc : "none. " + *failure);
  }

  // What fails a resource, or else degrades it, on every proxy that would get the request. Null if
  // nothing does.
  [[nodiscard]] const std::string* FailureOf(v1::ResourceKind kind, const std::string& name,
                                             bool degraded = false) const {
    const std::string* message = nullptr;
    for (const v1::ProxyState& proxy : view_.published().proxies.proxies()) {
      if (proxy.dedicated_to() != slice_) continue;
      const auto failure =
          std::ranges::find_if(proxy.failures(), [&](const v1::ResourceFailure& one) {
            return one.key().kind() == kind && one.key().name() == name &&
                   (one.reason() == v1::ResourceFailure::REASON_DEGRADED) == degraded;
          });
      if (failure == proxy.failures().end()) return nullptr;
      message = &failure->message();
    }
    return message;
  }

  // Where a request is answered with an error, a relayed connection is closed.
  [[nodiscard]] Result Refused(const explain::Answer& answer, std::string_view summary) const {
    return trace_.relayed ? NotConnected(summary)
                          : ResultOf(Explanation::OUTCOME_REFUSED, answer, summary);
  }

  Result ExplainMiss() {
    if (listeners_.empty()) {
      std::set<uint32_t> ports;
      for (const v1::Resource* one : view_.listeners()) {
        const v1::Listener& listener = one->listener();
        ports.insert(listener.port());
        if (question_.scheme == Question::Scheme::kUdp && listener.port() == question_.port &&
            listener.clients().http3()) {
          return NotConnected(absl::StrCat(
              "UDP port ", question_.port,
              " has no UDP listener, and serves only HTTP/3. Ask about an https URL."));
        }
      }
      return NotConnected(absl::StrCat(
          "Nothing listens on ", question_.scheme == Question::Scheme::kUdp ? "UDP" : "TCP",
          " port ", question_.port, ".",
          ports.empty() ? "" : absl::StrCat(" Ports with a listener: ", Some(ports), ".")));
    }
    std::set<std::string_view> hostnames;
    for (const v1::Resource* one : listeners_) hostnames.insert(one->listener().hostname());
    const std::string unknown_host = absl::Substitute(
        "No listener on port $0 accepts $1. Their hostnames are $2.", question_.port,
        trace_.host.empty() ? "a handshake without a name" : "the host " + trace_.host,
        Some(hostnames));
    switch (trace_.connect_error) {
      case Trace::ConnectError::kOtherProtocol:
        return NotConnected(absl::Substitute(
            "Port $0 serves $1, which does not match the URL's scheme.", question_.port,
            view_.Summarize(trace_.listener ? *trace_.listener : *listeners_.front()).protocol()));
      case Trace::ConnectError::kUnknownName:
        return NotConnected(unknown_host);
      case Trace::ConnectError::kNoCertificate:
        return NotConnected("The listener has no usable certificate, so it refuses handshakes.");
      case Trace::ConnectError::kNone:
        break;
    }
    const std::string_view cause = trace_.answer.cause;
    std::string summary = "The request is malformed, or over a limit.";
    if (cause == "no_route") {
      summary = trace_.listener == nullptr ? unknown_host : "No route of the listener matches.";
      if (trace_.pre_routing != nullptr) {
        AddFilters(trace_.pre_routing->route().rules(0).filters(), *out_.mutable_filters());
        summary += " Its filters run first, and may answer or change the request so that one does.";
      }
    } else if (cause == "misdirected") {
      summary = "The Host header cannot be served on a TLS connection made for the URL's name.";
    } else if (cause == "loop_detected") {
      summary = "Its CDN-Loop header shows that it has passed through Cuttle too many times.";
    } else if (trace_.evades_guard) {
      summary =
          "A backend could read this path, its rewrite or the method as another, which a guard has "
          "not judged. Remove any hidden dot segment, ask as the guarded rule matches, or give "
          "both rules the guard.";
    } else if (cause == "bad_path") {
      summary = "The path is malformed, or has an escaped slash that the listener rejects.";
    } else if (cause == "failed_rule") {
      summary = "The listener's settings or filters are not valid.";
    }
    return Refused(trace_.answer, summary);
  }

  Result FollowRule() {
    const v1::Route& route = trace_.winner.route->route();
    const v1::Rule& rule = route.rules(trace_.winner.rule);
    if (trace_.answer.status != 0) {
      return Refused(trace_.answer,
                     absl::StrCat("The winning rule cannot be served. ", rule.failure()));
    }
    AddValues(rule, route.source(), *out_.mutable_values());
    std::optional<Result> stopped;
    const auto add = [&](const Names& names) {
      const std::optional<Result> result = AddFilters(names, *out_.mutable_filters());
      if (!stopped) stopped = result;
    };
    if (trace_.pre_routing != nullptr) add(trace_.pre_routing->route().rules(0).filters());
    add(rule.early_filters());
    const Transformed transformed = FollowTransforms(rule);
    if (!stopped) stopped = transformed.result;
    // A preflight stops short of the others.
    if (!std::ranges::all_of(trace_.backends, &explain::BackendTrace::preflight)) {
      add(rule.filters());
    }

    double total = 0;
    for (const v1::Backend& backend : rule.backends()) total += backend.weight();
    if (total == 0) return stopped.value_or(ResultOfBackend(trace_.backends.front(), {}));
    for (const explain::BackendTrace& traced : trace_.backends) {
      Explanation::Share& share = *out_.add_backends();
      share.set_share(traced.backend->weight() / total);
      *share.mutable_backend() = view_.Summarize(traced.backend->cluster(), &slice_);
      if (const auto* cluster = view_.Find(v1::RESOURCE_KIND_CLUSTER, traced.backend->cluster())) {
        v1::Resource shown = *cluster;
        Redact(shown);
        AddValues(shown.cluster(), rule, *share.mutable_values());
      }
      const std::optional<Result> own =
          AddFilters(traced.backend->filters(), *share.mutable_filters());
      *share.mutable_result() = stopped.value_or(own.value_or(ResultOfBackend(traced, share)));
      if (traced.answer.status != 0 || trace_.relayed || transformed.result) continue;
      *share.mutable_request() = Show(rule, traced);
      if (!transformed.target.empty()) share.mutable_request()->set_target(transformed.target);
    }
    return SumUp();
  }

  // A running agent only lists their steps.
  [[nodiscard]] Transformed FollowTransforms(const v1::Rule& rule) const {
    if (view_.published().live) return {};
    std::vector<const v1::Filter*> transforms;
    for (const std::string& name : rule.early_filters()) {
      const v1::Resource* resource = view_.Find(v1::RESOURCE_KIND_FILTER, name);
      if (resource != nullptr && resource->filter().id() == kTransform) {
        transforms.push_back(&resource->filter());
      }
    }
    return RunTransforms(transforms, question_, trace_);
  }

  // Returns the answer of the first that is known to stop the request.
  std::optional<Result> AddFilters(const Names& names, Filters& filters) const {
    std::optional<Result> stopped;
    for (const std::string& name : names) {
      const v1::Resource* resource = view_.Find(v1::RESOURCE_KIND_FILTER, name);
      const std::string* failure = FailureOf(v1::RESOURCE_KIND_FILTER, name);
      if (resource != nullptr) {
        Explanation::Filter& described = *filters.Add() = Describe(resource->filter());
        // One that many Ingresses share names none of them.
        if (described.source().kind().empty()) *described.mutable_source() = out_.winner().route();
      }
      if (stopped) continue;
      if (resource == nullptr || failure != nullptr) {
        stopped = Refused(trace_.failed_rule,
                          absl::StrCat("The filter ", name,
                                       " cannot run: ", failure ? *failure : "it is missing", "."));
      } else if (RefusesClient(resource->filter(), trace_.client_address, trace_.head.method)) {
        stopped =
            Refused({403, "filter_reply"},
                    absl::Substitute("The IP rules of $0 refuse the client $1.",
                                     NameOf(filters.rbegin()->source()), trace_.client_address));
      }
    }
    return stopped;
  }

  [[nodiscard]] Result ResultOfBackend(const explain::BackendTrace& traced,
                                       const Explanation::Share& share) const {
    const explain::Answer& answer = traced.answer;
    if (answer.status == 0) return ResultOfCall(share);
    if (answer.cause.empty()) {
      Result result =
          ResultOf(Explanation::OUTCOME_ANSWERED, answer,
                   traced.preflight          ? "The route answers the CORS preflight."
                   : traced.location.empty() ? "The proxy answers this path itself."
                                             : "The route redirects to " + traced.location);
      result.set_location(traced.location);
      return result;
    }
    if (answer.cause == "bad_path")
      return Refused(answer, "The rewrite does not give a valid path.");
    if (answer.cause == "no_route") {
      return Refused(answer,
                     trace_.winner.route->route().origin() == v1::Route::ORIGIN_INGRESS
                         ? "No Ingress has this host and path, and there is no default backend."
                         : "The winning rule blocks this path.");
    }
    if (traced.backend != nullptr)
      return Refused(answer, "The reference to the backend does not resolve.");
    const auto may_serve = [this](const Explanation::Filter& one) {
      if (one.id() == kTransform) return view_.published().live;
      return one.refuses().empty() && std::ranges::count(kEditingFilters, one.id()) == 0;
    };
    if (std::ranges::any_of(out_.filters(), may_serve)) {
      return ResultOf(
          Explanation::OUTCOME_LEFT_TO_FILTERS, {},
          "The rule has no backend. Unless a filter answers or picks one, it gets 500.");
    }
    return Refused(answer, "The rule has no backend with a weight.");
  }

  [[nodiscard]] Result ResultOfCall(const Explanation::Share& share) const {
    using Unwell = v1::Report::Unwell;
    const v1::BackendSummary& backend = share.backend();
    const std::string name = NameOf(backend.source());
    const std::string* failure = FailureOf(v1::RESOURCE_KIND_CLUSTER, backend.cluster());
    if (!backend.has_source() || failure != nullptr) {
      return Refused(
          trace_.no_backend,
          absl::StrCat("The backend cannot be used: ", failure ? *failure : "it is missing", "."));
    }
    if (backend.endpoint_count() == 0)
      return Refused(trace_.no_endpoint, name + " has no ready endpoints.");
    const auto in = [&](Unwell::State state) {
      return std::ranges::count(backend.endpoints(), state, &v1::BackendSummary::Endpoint::state) >
             0;
    };
    // Ejected endpoints are used if there are no others.
    const bool none_left = backend.healthy_count() == 0 && !in(Unwell::STATE_EJECTED);
    const bool certain = (backend.breaker_open() || none_left) && IsDownEverywhere(backend);
    if (certain && (backend.breaker_open() || in(Unwell::STATE_BREAKER_OPEN))) {
      return Refused(trace_.breaker_open,
                     absl::StrCat("The circuit breaker of ", name, " is open."));
    }
    if (certain) {
      return Refused(trace_.no_endpoint,
                     absl::StrCat("Every endpoint of ", name, " fails its health check."));
    }
    std::vector<std::string> guards;
    bool may_transform = false;
    if (trace_.listener->listener().tls().client_auth() == v1::ListenerTls::CLIENT_AUTH_REQUIRED) {
      guards.emplace_back("the handshake, which needs a trusted client certificate");
    }
    for (const Filters* filters : {&out_.filters(), &share.filters()}) {
      for (const Explanation::Filter& filter : *filters) {
        may_transform |= filter.id() == kTransform && view_.published().live;
        if (filter.refuses().empty() || filter.id() == kTransform) continue;
        guards.push_back(absl::StrCat(filter.id(), " (", NameOf(filter.source()), ")"));
      }
    }
    return ResultOf(
        Explanation::OUTCOME_FORWARDED, {},
        absl::StrCat(
            "Forwarded to ", name, guards.empty() ? "" : ", unless it is refused by ",
            absl::StrJoin(guards, " or "), ".",
            may_transform ? " The steps of its transform may first redirect, answer or rewrite it."
                          : "",
            backend.breaker_open() || none_left
                ? " It may fail: a proxy has marked the backend, or addresses of it, as unhealthy."
                : ""));
  }

  // Whether every proxy says so, and no endpoint is a name that may have further addresses.
  [[nodiscard]] bool IsDownEverywhere(const v1::BackendSummary& backend) const {
    const int proxies = view_.CountProxies(slice_);
    const auto opens_breaker = [&](const ProxyReport& latest) {
      return latest.dedicated_to == slice_ &&
             std::ranges::any_of(latest.report->unwell(), [&](const v1::Report::Unwell& one) {
               return one.cluster() == backend.cluster() && one.address().empty();
             });
    };
    if (backend.breaker_open())
      return std::ranges::count_if(view_.reports(), opens_breaker) >= proxies;
    const v1::Resource* cluster = view_.Find(v1::RESOURCE_KIND_CLUSTER, backend.cluster());
    const v1::Resource* all =
        view_.Find(v1::RESOURCE_KIND_ENDPOINTS, cluster->cluster().endpoints());
    return std::ranges::none_of(all->endpoints().endpoints(),
                                [](const v1::Endpoint& one) { return one.addresses().empty(); }) &&
           std::ranges::all_of(backend.endpoints(),
                               [proxies](const v1::BackendSummary::Endpoint& one) {
                                 return static_cast<int>(one.proxies()) >= proxies;
                               });
  }

  [[nodiscard]] Result SumUp() const {
    const auto& shares = out_.backends();
    const Explanation::Share& largest =
        *std::ranges::max_element(shares, {}, &Explanation::Share::share);
    Result result = largest.result();
    double others = 0;
    double failing = 0;
    for (const Explanation::Share& share : shares) {
      if (share.result().summary() == result.summary()) continue;
      others += share.share();
      if (share.result().outcome() == Explanation::OUTCOME_REFUSED) failing += share.share();
    }
    if (others > 0) {
      absl::StrAppendFormat(result.mutable_summary(), " This applies to %.3g%% of requests",
                            100 * (1 - others));
      if (failing > 0)
        absl::StrAppendFormat(result.mutable_summary(), ", and another %.3g%% fail", 100 * failing);
      *result.mutable_summary() += ".";
    }
    return result;
  }

  static Explanation::Request Show(const v1::Rule& rule, const explain::BackendTrace& traced) {
    const auto is_set = [&](const std::string& name) {
      const auto has = [&name](const auto& headers) {
        return std::ranges::any_of(headers, [&name](const v1::Header& header) {
          return absl::EqualsIgnoreCase(header.name(), name);
        });
      };
      const v1::HeaderEdits& first = rule.actions().request_headers();
      const v1::HeaderEdits& second = traced.backend->actions().request_headers();
      return has(first.set()) || has(first.add()) || has(second.set()) || has(second.add());
    };
    Explanation::Request request;
    request.set_method(traced.sent.method);
    request.set_host(traced.sent.authority);
    request.set_target(traced.sent.path + traced.sent.query);
    for (const auto& [name, value] : traced.sent.headers) {
      request.add_headers(
          absl::StrCat(name, ": ", is_set(name) || IsSensitive(name) ? kRedacted : value));
    }
    return request;
  }

  const AgentView& view_;
  const Question& question_;
  const AgentView::Resources& listeners_;
  const Trace& trace_;
  std::string slice_;
  Explanation out_;
};

}  // namespace

absl::StatusOr<v1::Explanation> Explain(const AgentView& view, const v1::ExplainRequest& request) {
  const std::vector<std::string> headers(request.headers().begin(), request.headers().end());
  ABSL_ASSIGN_OR_RETURN(
      const Question question,
      Question::Parse(request.url(), request.method(), headers, request.client_address()));
  const auto gateway_of = [&view](const v1::Resource* listener) {
    return view.GatewayOf(listener->listener().source());
  };
  if (!request.gateway().empty() &&
      std::ranges::none_of(view.listeners(), [&](const v1::Resource* one) {
        return IsNamed(gateway_of(one), request.gateway());
      })) {
    return absl::NotFoundError(absl::StrCat("no Gateway named ", request.gateway(),
                                            " has a listener that is served. See cuttle status"));
  }

  std::vector<SocketTrace> traces = TraceEachSocket(view, question, request.gateway());
  if (traces.empty()) traces.emplace_back().trace.host = question.name;
  Explanation explanation = Explainer(view, question, traces.front()).Run();

  std::set<std::string> named = {NameOf(explanation.listener().gateway())};
  for (const SocketTrace& socket : traces) {
    if (socket.trace.listener == nullptr || explanation.other_gateways_size() == kMaxListed ||
        (socket.trace.winner.route == nullptr && explanation.has_winner())) {
      continue;
    }
    const v1::Source gateway = gateway_of(socket.trace.listener);
    if (named.insert(NameOf(gateway)).second) *explanation.add_other_gateways() = gateway;
  }
  return explanation;
}

}  // namespace cuttle::inspect
