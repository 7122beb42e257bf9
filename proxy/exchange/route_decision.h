#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "proxy/cpu/budget.h"
#include "proxy/exchange/peer.h"
#include "proxy/exchange/pin.h"
#include "proxy/http/cause.h"
#include "proxy/http/message.h"
#include "proxy/http/target.h"
#include "proxy/overload/holder.h"
#include "proxy/routing/table.h"

namespace cuttle::exchange {

// What a table gives for a request. Its pointers last only as long as that table.
struct Lookup {
  // Null unless a listener accepts the request.
  const routing::Listener* listener = nullptr;
  // Null if no rule fits. With a refusal: a backend could take the request for a guarded rule's.
  // That of a pre-routing route stands for the listener's filters, which ResumeLookUp follows.
  const routing::Match* match = nullptr;
  std::optional<http::Cause> refusal;
  // Matching it is costly, and must wait for this tenant's turn. ResumeLookUp follows.
  std::optional<std::string_view> deferred;
};

// A response that a rule calls for in place of a backend's.
struct LocalReply {
  enum class Kind : uint8_t { kFailure, kPreflight, kBuiltin, kRedirect, kLastHop };

  Kind kind = Kind::kFailure;
  // Of all but a failure, which has a cause.
  int status = 0;
  http::Cause cause = {};
  std::string_view location;
};

// Where one request goes: all that follows from its head and the table, with no I/O. An exchange
// acts on it and proxy/explain reports it, so the two cannot disagree. The steps are Normalize,
// LookUp, Select and ApplyActions.
//
// From Select on it pins the route, and so outlasts the table. It belongs to one thread.
class RouteDecision {
 public:
  // All must outlive it. The steps edit `request`. With no scheduler, no lookup is deferred.
  RouteDecision(const Peer& peer, http::Request& request, cpu::Scheduler* scheduler = nullptr)
      : peer_(peer), request_(request), client_address_(peer.address), budget_(scheduler) {}

  // Sets host() and path(), or says why the request is refused. The "*" of OPTIONS stays.
  std::optional<http::Cause> Normalize();

  // Finds the listener, replaces the headers that a client must not set, and finds the rule.
  // `port` is null if it has left the table.
  Lookup LookUp(const routing::Port* port, const std::vector<std::string>& identity_headers);
  Lookup ResumeLookUp(const routing::Port* port, const std::vector<std::string>& identity_headers);

  // Follows a listener's filter that has changed the request's target.
  std::optional<http::Cause> TakeEditedPath();
  // The same as LookUp, after a rule's filter has changed the request's target. `before_match` runs
  // once the listener has accepted it.
  Lookup LookUpAgain(const routing::Port* port, absl::FunctionRef<void()> before_match);

  // Takes a match from the current table, and one of its rule's backends or null.
  void Select(Pins& pins, const routing::Match& match, const routing::Backend* backend);
  // For another match of the selected rule.
  void set_match(const routing::Match& match) { match_ = &match; }

  // Turns the request's head into what the backend gets, unless the rule answers by itself.
  std::optional<LocalReply> ApplyActions();
  // After that, takes the normalized path that a filter has chosen, or says why it is refused. This
  // is a lookup too: `port` is from the current table, or null.
  std::optional<http::Cause> SetBackendPath(const routing::Port* port, std::string_view path,
                                            bool filter_chose_backend);
  void ApplyResponseActions(http::Headers& response) const;

  // How a failure is answered, which may depend on the route.
  [[nodiscard]] http::CauseInfo Describe(http::Cause cause) const;

  [[nodiscard]] const Peer& peer() const { return peer_; }
  [[nodiscard]] const http::RequestHead& head() const { return request_.head; }
  // As routes see them, before any rewrite.
  [[nodiscard]] std::string_view host() const { return host_; }
  [[nodiscard]] http::SpeltPath path() const { return path_; }
  // CUTTLE_PATH_READINGS and CUTTLE_REWRITTEN_PATHS, from Select on. Both are usually empty.
  [[nodiscard]] std::vector<std::string> PathReadings();
  [[nodiscard]] std::vector<std::string> RewrittenPaths();
  // The peer's, or from LookUp on what a trusted peer says.
  [[nodiscard]] const io::Address& client_address() const { return client_address_; }
  std::string_view ClientIp();
  // Whose the request's use of shared resources is.
  [[nodiscard]] overload::User user() const {
    if (match_ == nullptr) return {client_address_};
    return {client_address_, rule()->route->source, rule()->route->tenant()};
  }

  // Null before Select.
  [[nodiscard]] const routing::Rule* rule() const { return match_ ? match_->rule : nullptr; }
  [[nodiscard]] const routing::Backend* backend() const { return backend_; }
  // The rule's, or else the backend's. It may be null.
  [[nodiscard]] const routing::Affinity* affinity() const {
    const routing::Rule& rule = *match_->rule;
    return (rule.backends_have_affinity && backend_ ? backend_->affinity : rule.affinity).get();
  }
  // The rule's, then the backend's.
  [[nodiscard]] std::span<const routing::Actions* const> actions() const { return actions_; }
  // Set if the request is a CORS preflight that the rule answers.
  [[nodiscard]] const routing::Cors* preflight() const { return preflight_; }
  [[nodiscard]] const Pin& pin() const { return pin_; }
  cpu::Budget& budget() { return budget_; }

 private:
  [[nodiscard]] Lookup FindListener(const routing::Port* port) const;
  Lookup FindFiltersOrRule(const routing::Listener& listener);
  Lookup FindRule(const routing::Listener& listener, bool can_wait);
  Lookup MatchAndCheck(const routing::Listener& listener);
  std::optional<LocalReply> Apply(const routing::Actions& actions);

  const Peer& peer_;
  http::Request& request_;
  io::Address client_address_;
  // The same as text, once it is needed and if it is not the peer's.
  std::string_view client_ip_;
  std::string_view host_;
  http::SpeltPath path_;
  // The name of the pre-routing route, once the request has been given to its filters.
  std::string_view filtered_by_;
  bool rewrite_shares_guard_ = false;
  cpu::Budget budget_;

  Pin pin_;
  const routing::Match* match_ = nullptr;
  const routing::Backend* backend_ = nullptr;
  absl::InlinedVector<const routing::Actions*, 2> actions_;
  // The client's Origin header, if the rule has a CORS policy.
  std::string_view origin_;
  const routing::Cors* preflight_ = nullptr;
};

}  // namespace cuttle::exchange
