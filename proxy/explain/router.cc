#include "proxy/explain/router.h"

#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "proxy/exchange/route_decision.h"
#include "proxy/filter/slot.h"
#include "proxy/http/h1/parser.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/table_builder.h"

namespace cuttle::explain {

struct Router::Compiled {
  routing::TableBuilder builder;
  routing::Table table;
  absl::flat_hash_map<const routing::Route*, const v1::Resource*> routes;
};

Router::Router(Resources resources) : compiled_(std::make_unique<Compiled>()) {
  const auto no_cluster = [](const std::string&) { return std::shared_ptr<upstream::Cluster>(); };
  // No filter is run, but rules that name the same one must be seen to share it.
  absl::flat_hash_map<std::string, std::shared_ptr<filter::Slot>> slots;
  const auto empty_filter = [&slots](const std::string& name) {
    std::shared_ptr<filter::Slot>& slot = slots[name];
    if (slot == nullptr) slot = std::make_shared<filter::Slot>(/*workers=*/0);
    return slot;
  };
  for (const v1::Resource* resource : resources) {
    absl::Status problem;
    if (resource->has_listener() && resource->listener().dedicated_to().empty()) {
      compiled_->builder.SetListener(resource->name(),
                                     routing::CompileListenerConfig(resource->listener(), problem));
    } else if (resource->has_route()) {
      const auto route = routing::CompileRoute(resource->name(), resource->route(), no_cluster,
                                               empty_filter, problem);
      compiled_->builder.SetRoute(resource->name(), route);
      compiled_->routes[route.get()] = resource;
    }
  }
  compiled_->table = compiled_->builder.Build();
}

Router::~Router() = default;

Router::Decision Router::Route(const Question& question) const {
  // Reserved for documentation, and so a stranger to every listener.
  constexpr std::string_view kStranger = "192.0.2.1";
  const auto socket =
      compiled_->table.find({io::Address().WithPort(question.port), io::Transport::kTcp});
  if (socket == compiled_->table.end()) return {};
  const routing::Port& port = socket->second;
  const bool https = question.scheme == Question::Scheme::kHttps;
  const routing::Listener* const named = https ? port.Find(question.name) : nullptr;
  if (https ? named == nullptr || named->config->protocol != routing::Protocol::kHttps
            : port.kind != routing::Port::Kind::kHttp) {
    return {};
  }

  exchange::Peer peer;
  peer.ip = question.client_address.empty() ? kStranger : question.client_address;
  peer.address = *io::Address::ParseIp(peer.ip);
  peer.port = question.port;
  peer.scheme = https ? "https" : "http";
  peer.server_name = question.name;
  http::Request request;
  exchange::Pins pins(nullptr);
  exchange::RouteDecision route(peer, request);
  Decision decision;
  const auto fail = [&](http::Cause cause) {
    const http::CauseInfo info = route.Describe(cause);
    decision.answer = {info.status, info.name};
    return decision;
  };

  using Scanned = h1::HeadScanner::Result;
  const Scanned scanned = h1::HeadScanner().Scan(question.head);
  if (scanned == Scanned::kTooLarge) return fail(http::Cause::kHeadTooLarge);
  if (scanned != Scanned::kComplete) return fail(http::Cause::kMalformedRequest);
  h1::Envelope envelope;
  std::optional<http::Cause> refusal = h1::ParseRequest(question.head, request.head, envelope);
  if (!refusal) refusal = route.Normalize();
  if (refusal) return fail(*refusal);
  decision.path = route.path().raw;
  exchange::Lookup found = route.LookUp(&port, {});
  if (found.match != nullptr && found.match->rule->route->pre_routing) {
    found = route.ResumeLookUp(&port, {});
  }
  if (found.refusal) return fail(*found.refusal);

  const routing::Rule& rule = *found.match->rule;
  decision.route = compiled_->routes.at(rule.route);
  decision.rule =
      &decision.route->route().rules(static_cast<int>(&rule - rule.route->rules.data()));
  route.Select(pins, *found.match, nullptr);
  if (rule.failed) return fail(http::Cause::kFailedRule);
  if (const std::optional<exchange::LocalReply> reply = route.ApplyActions()) {
    if (reply->kind == exchange::LocalReply::Kind::kFailure) return fail(reply->cause);
    decision.answer = {reply->status};
  }
  return decision;
}

}  // namespace cuttle::explain
