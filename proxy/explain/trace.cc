#include "proxy/explain/trace.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proxy/exchange/route_decision.h"
#include "proxy/filter/slot.h"
#include "proxy/http/h1/parser.h"
#include "proxy/http/syntax.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/table_builder.h"

namespace cuttle::explain {
namespace {

using http::Cause;
using Scheme = Question::Scheme;

// Reserved for documentation, and so a stranger to every listener.
constexpr std::string_view kUnknownClient = "192.0.2.1";

Head Copy(const http::RequestHead& head) {
  Head copy{std::string(head.method), std::string(head.authority), std::string(head.path),
            std::string(head.query)};
  for (const http::Header& header : head.headers) {
    if (!http::IsPerHop(header.field)) copy.headers.emplace_back(header.name, header.value);
  }
  return copy;
}

routing::Port::Kind KindFor(Scheme scheme) {
  using Kind = routing::Port::Kind;
  if (scheme == Scheme::kHttp) return Kind::kHttp;
  if (scheme == Scheme::kTcp) return Kind::kTcp;
  return scheme == Scheme::kUdp ? Kind::kUdp : Kind::kTls;
}

struct AskingPeer : exchange::Peer {
  explicit AskingPeer(const Question& question) {
    ip = question.client_address.empty() ? kUnknownClient : question.client_address;
    address = *io::Address::ParseIp(ip);
    port = question.port;
    scheme = question.scheme == Scheme::kHttps ? "https" : "http";
    server_name = question.name;
  }
};

// Makes the connection's checks, as Inbound does, and then takes the steps of a RouteDecision.
class Tracer {
 public:
  Tracer(const Question& question, const SocketConfig& socket)
      : question_(question), socket_(socket), peer_(question) {}

  Trace Run() && {
    CompileListeners();
    if (Connect()) trace_.relayed ? RouteConnection() : RouteRequest();
    return std::move(trace_);
  }

 private:
  using Found = routing::MatchIndex::Found;

  void CompileListeners() {
    for (const v1::Resource* resource : socket_.listeners) {
      absl::Status problem;
      const auto config = routing::CompileListenerConfig(resource->listener(), problem);
      builder_.SetListener(resource->name(), config);
      listeners_[config.get()] = resource;
    }
    Rebuild();
  }

  void Rebuild() {
    table_ = builder_.Build();
    const auto found = table_.find(
        {io::Address::ParseIp(socket_.address).value_or(io::Address()).WithPort(question_.port),
         question_.scheme == Scheme::kUdp ? io::Transport::kUdp : io::Transport::kTcp});
    // The port of HTTP/3 is under the key of UDP, but relays no datagrams.
    const bool none = found == table_.end() || found->second.kind == routing::Port::Kind::kQuic;
    port_ = none ? nullptr : &found->second;
  }

  const routing::Listener* Enter(std::string_view host) {
    trace_.host = host;
    const routing::Listener* const listener = port_->Find(host);
    trace_.listener = listener == nullptr ? nullptr : listeners_.at(listener->config.get());
    return listener;
  }

  bool FailToConnect(Trace::ConnectError why) {
    trace_.connect_error = why;
    return false;
  }

  [[nodiscard]] Answer Failure(Cause cause) const {
    const http::CauseInfo info = route_.Describe(cause);
    return {info.status, info.name};
  }

  bool Connect() {
    using Kind = routing::Port::Kind;
    trace_.host = question_.name;
    if (port_ == nullptr) return FailToConnect(Trace::ConnectError::kOtherProtocol);
    // A TCP listener relays whatever it is sent.
    if (port_->kind != KindFor(question_.scheme) && port_->kind != Kind::kTcp) {
      return FailToConnect(Trace::ConnectError::kOtherProtocol);
    }
    if (port_->kind == Kind::kHttp) return true;
    const routing::Listener* const listener =
        Enter(port_->kind == Kind::kTls ? question_.name : "");
    if (listener == nullptr) return FailToConnect(Trace::ConnectError::kUnknownName);
    const v1::Listener& source = trace_.listener->listener();
    if (source.has_tls() && source.tls().certificates().empty() && !source.tls().self_signed()) {
      return FailToConnect(Trace::ConnectError::kNoCertificate);
    }
    trace_.relayed = listener->config->protocol != routing::Protocol::kHttps;
    return trace_.relayed || question_.is_request() ||
           FailToConnect(Trace::ConnectError::kOtherProtocol);
  }

  std::optional<Cause> ReadRequest() {
    using Scanned = h1::HeadScanner::Result;
    const Scanned scanned = h1::HeadScanner().Scan(question_.head);
    if (scanned == Scanned::kTooLarge) return Cause::kHeadTooLarge;
    if (scanned != Scanned::kComplete) return Cause::kMalformedRequest;
    h1::Envelope envelope;
    const std::optional<Cause> refusal = h1::ParseRequest(question_.head, request_.head, envelope);
    return refusal ? refusal : route_.Normalize();
  }

  void RouteRequest() {
    if (const std::optional<Cause> refusal = ReadRequest()) {
      trace_.answer = Failure(*refusal);
      return;
    }
    if (Enter(route_.host()) != nullptr) CompileRoutes();
    const auto& identity = socket_.settings.identity_headers();
    exchange::Lookup found = route_.LookUp(port_, {identity.begin(), identity.end()});
    if (found.match != nullptr && found.match->rule->route->pre_routing) {
      trace_.pre_routing = routes_.at(found.match->rule->route);
      found = route_.ResumeLookUp(port_, {});
    }
    trace_.head = Copy(request_.head);
    if (found.listener != nullptr && found.listener->config->http3) {
      const std::string_view port = http::PortOf(request_.head.authority);
      trace_.alt_svc = absl::StrCat("h3=\":", port.empty() ? "443" : port, "\"; ma=86400");
    }
    if (!question_.client_address.empty()) trace_.client_address = route_.ClientIp();
    if (!found.refusal) return FollowRule(*found.listener, *found.match);
    trace_.answer = Failure(*found.refusal);
    trace_.evades_guard = found.match != nullptr;
  }

  void RouteConnection() {
    CompileRoutes();
    const routing::Listener& listener = *port_->Find(trace_.host);
    const routing::Match* const match = listener.routes.Find(trace_.host, {}).match;
    if (match != nullptr) return FollowRule(listener, *match);
    trace_.answer = Failure(Cause::kNoRoute);
  }

  // Those of other listeners and hosts would lie where this lookup does not go.
  void CompileRoutes() {
    const auto no_cluster = [](const std::string&) { return std::shared_ptr<upstream::Cluster>(); };
    // No filter is run, but rules that name the same one must be seen to share it.
    const auto empty_filter = [this](const std::string& name) {
      std::shared_ptr<filter::Slot>& slot = filters_[name];
      if (slot == nullptr) slot = std::make_shared<filter::Slot>(/*workers=*/0);
      return slot;
    };
    for (const v1::Resource* resource : socket_.routes_of(trace_.listener->name())) {
      const auto has_host = [this](const v1::Attachment& attachment) {
        const auto covers = [this](const std::string& hostname) {
          return HostnameCovers(absl::AsciiStrToLower(hostname), trace_.host);
        };
        return attachment.listener() == trace_.listener->name() &&
               (attachment.hostnames().empty() ||
                std::ranges::any_of(attachment.hostnames(), covers));
      };
      if (std::ranges::none_of(resource->route().attachments(), has_host)) continue;
      absl::Status problem;
      const auto route = routing::CompileRoute(resource->name(), resource->route(), no_cluster,
                                               empty_filter, problem);
      builder_.SetRoute(resource->name(), route);
      routes_[route.get()] = resource;
    }
    Rebuild();
  }

  void FollowRule(const routing::Listener& listener, const routing::Match& match) {
    Rank(listener.routes);
    const routing::Rule& rule = *match.rule;
    route_.Select(pins_, match, nullptr);
    trace_.failed_rule = Failure(Cause::kFailedRule);
    trace_.no_backend = Failure(Cause::kNoBackend);
    trace_.no_endpoint = Failure(Cause::kNoEndpoint);
    trace_.breaker_open = Failure(Cause::kBreakerOpen);
    if (rule.failed) {
      trace_.answer = trace_.failed_rule;
      return;
    }
    if (rule.total_weight == 0) return trace_.backends.push_back(FollowBackend(nullptr));
    const v1::Rule& source = trace_.winner.route->route().rules(trace_.winner.rule);
    const http::RequestHead routed = request_.head;
    for (int i = 0; i < source.backends_size(); ++i) {
      if (rule.backends[i].weight == 0) continue;
      request_.head = routed;
      route_.Select(pins_, match, &rule.backends[i]);
      trace_.backends.push_back(FollowBackend(&source.backends(i)));
    }
  }

  // Lists the winner, and the best match of each other rule that fits.
  void Rank(const routing::MatchIndex& routes) {
    std::vector<Found> fitting;
    std::ignore = routes.AnyFits(trace_.host, request_.head, [&](Found found) {
      if (found.match->Accepts(request_.head)) fitting.push_back(found);
      return false;
    });
    std::ranges::sort(fitting, [](Found a, Found b) { return a.Compare(b).outranks; });
    const Found winner = routes.Find(trace_.host, request_.head);
    trace_.winner = CandidateOf(winner);
    absl::flat_hash_set<const routing::Rule*> listed = {winner.match->rule};
    for (const Found found : fitting) {
      if (!listed.insert(found.match->rule).second) continue;
      trace_.losers.emplace_back(CandidateOf(found), winner.Compare(found).by);
    }
  }

  [[nodiscard]] Candidate CandidateOf(Found found) const {
    const routing::Rule& rule = *found.match->rule;
    return {routes_.at(rule.route), static_cast<int>(&rule - rule.route->rules.data()),
            static_cast<int>(found.match - rule.matches.data()), std::string(found.hostname)};
  }

  BackendTrace FollowBackend(const v1::Backend* backend) {
    using Kind = exchange::LocalReply::Kind;
    BackendTrace traced{.backend = backend};
    if (const auto reply = trace_.relayed ? std::nullopt : route_.ApplyActions()) {
      traced.answer = reply->kind == Kind::kFailure ? Failure(reply->cause) : Answer{reply->status};
      traced.preflight = reply->kind == Kind::kPreflight;
      traced.location = reply->location;
    } else if (backend == nullptr || backend->cluster().empty()) {
      traced.answer = trace_.no_backend;
    }
    traced.sent = Copy(request_.head);
    return traced;
  }

  const Question& question_;
  const SocketConfig& socket_;
  const AskingPeer peer_;
  http::Request request_;
  // The table is never swapped under the decision, so nothing is retired.
  exchange::Pins pins_{nullptr};
  exchange::RouteDecision route_{peer_, request_};

  routing::TableBuilder builder_;
  routing::Table table_;
  const routing::Port* port_ = nullptr;
  absl::flat_hash_map<const routing::ListenerConfig*, const v1::Resource*> listeners_;
  absl::flat_hash_map<const routing::Route*, const v1::Resource*> routes_;
  absl::flat_hash_map<std::string, std::shared_ptr<filter::Slot>> filters_;
  Trace trace_;
};

}  // namespace

Trace TraceThrough(const Question& question, const SocketConfig& socket) {
  return Tracer(question, socket).Run();
}

bool HostnameCovers(std::string_view hostname, std::string_view host) {
  routing::HostMap<int> map;
  map.Edit(hostname);
  return map.FindFirst(host, [](const int& entry) { return &entry; }) != nullptr;
}

}  // namespace cuttle::explain
