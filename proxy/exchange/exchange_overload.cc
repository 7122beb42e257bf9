// An exchange as the overload manager sees it: whether it may start, what it holds, and its
// shedding.

#include "proxy/exchange/exchange.h"

namespace cuttle::exchange {

using http::Cause;

bool Exchange::Admit() {
  // Probes hold nothing, and must be answered most of all when something is short.
  const routing::Rule* const rule = route_.rule();
  return (rule != nullptr && rule->builtin != routing::Rule::Builtin::kNone) ||
         worker_.overload.Admit([this] { return route_.user(); }) || Refuse(Cause::kOverloaded);
}

overload::Holding Exchange::holding() const {
  const bool filter_waits = chain_ && chain_->request_lane().paused();
  const bool awaits_body =
      !client_ended_ && status_ == 0 && !filter_waits && !(call_ && call_->congested());
  return {.user = route_.user(),
          .bytes = sizeof(*this) + sizeof(*request_) + request_->arena.held() + client_->held() +
                   (chain_ ? chain_->held() : 0) + (call_ ? call_->held() : 0),
          .client_connections = peer_.connection == nullptr ? 0 : 1.0 / peer_.requests,
          // A filter that waits is most likely calling a service.
          .backend_socket = call_ ? call_->occupies_connection() : filter_waits,
          .endpoint = call_ ? call_->endpoint() : io::Address(),
          .started = accounting_.started(),
          .last_active = last_active_,
          .awaits_client = awaits_body || client_->congested()};
}

void Exchange::Shed() {
  // What is queued for a client that is not reading is freed only with its connection. But other
  // requests on that may be other users', behind a load balancer.
  const bool unread = status_ != 0 && peer_.requests == 1 && peer_.connection != nullptr &&
                      peer_.connection->congested();
  Fail(Cause::kOverloaded);
  if (unread) peer_.connection->Abort();
}

}  // namespace cuttle::exchange
