#include "agent/inspect/socket_traces.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "agent/inspect/describe.h"

namespace cuttle::inspect {
namespace {

using explain::Question;

auto Likelihood(const SocketTrace& socket) {
  const explain::Trace& trace = socket.trace;
  return std::tuple(trace.winner.route != nullptr,
                    trace.connect_error == explain::Trace::ConnectError::kNone,
                    trace.listener != nullptr,
                    trace.listener != nullptr && !trace.listener->listener().hostname().empty());
}

}  // namespace

std::vector<SocketTrace> TraceEachSocket(const AgentView& view, const Question& question,
                                         const std::string& gateway) {
  std::map<std::pair<std::string_view, std::string_view>, AgentView::Resources> sockets;
  for (const v1::Resource* resource : view.listeners()) {
    const v1::Listener& listener = resource->listener();
    const bool udp = listener.protocol() == v1::Listener::PROTOCOL_UDP;
    if (listener.port() != question.port || udp != (question.scheme == Question::Scheme::kUdp))
      continue;
    if (listener.addresses().empty()) sockets[{listener.dedicated_to(), ""}].push_back(resource);
    for (const std::string& address : listener.addresses()) {
      sockets[{listener.dedicated_to(), address}].push_back(resource);
    }
  }
  const auto is_dialled = [&](const auto& socket) {
    return socket.first.second == question.address;
  };
  if (!question.address.empty() && std::ranges::any_of(sockets, is_dialled)) {
    std::erase_if(sockets, std::not_fn(is_dialled));
  }
  absl::flat_hash_map<std::string_view, AgentView::Resources> attached;
  for (const v1::Resource* route : view.routes()) {
    for (const auto& attachment : route->route().attachments()) {
      attached[attachment.listener()].push_back(route);
    }
  }

  const auto is_wanted = [&](const v1::Resource* listener) {
    return gateway.empty() || IsNamed(view.GatewayOf(listener->listener().source()), gateway);
  };
  std::vector<SocketTrace> traces;
  for (const auto& [key, listeners] : sockets) {
    if (std::ranges::none_of(listeners, is_wanted)) continue;
    const auto routes_of = [&attached](const std::string& name) -> explain::Resources {
      return attached[name];
    };
    traces.push_back({listeners, explain::TraceThrough(question, {listeners, routes_of, key.second,
                                                                  view.settings()})});
  }
  std::ranges::stable_sort(traces, std::greater(), Likelihood);
  return traces;
}

}  // namespace cuttle::inspect
