#pragma once

#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "proxy/http/message.h"
#include "proxy/http/target.h"
#include "proxy/routing/table.h"

namespace cuttle::routing {

// Gives the path that a backend is sent after a rewrite, or nothing if the request is refused.
using RewritePath =
    absl::FunctionRef<std::optional<std::string_view>(const PathEdit&, http::Arena&)>;

struct GuardCheck {
  bool evades = false;
  // The rule's rewrite takes the client's part of the path to a rule of the same backend whose
  // guards it shares. That is not enough: they must judge the rewritten path too.
  bool rewrite_shares_guard = false;
};

// A request evades a guard if a backend could take it for one that another rule guards, with a
// guard that the chosen rule lacks. Where "/" is open and "GET /admin" is guarded, it is true of:
//
//   GET /admin%2Fx, GET /ADMIN    each reading of proxy/http/path_readings.h, without regard to
//                                 case or to a final slash, as Express and IIS match
//   HEAD /admin                   a backend answers HEAD by running its GET
//   POST /admin?_method=GET       each override of proxy/http/method_readings.h
//   GET /v1/admin                 if its rule rewrites "/v1" to "/" for the same backend
//
// It is false of "/projects/a%2Fb", and of a rewrite whose own text leads to "/admin". On a rule
// with guards of its own, it is also true of any path in which a backend could find a ".." segment.
// A listener with no guards pays nothing.
//
// `chosen` is what the listener's routes gave for the request, and `raw_path` is the spelling that
// the backend would get without a rewrite. `request` is as it was when this returns.
GuardCheck CheckGuards(const Listener& listener, std::string_view host, MatchIndex::Found chosen,
                       std::string_view raw_path, RewritePath rewrite, http::RequestHead& request);

// As CheckGuards, for a path that a filter sends in place of the normalized path `asked`. `backend`
// is null if a filter has chosen that too. `shares_guard`, if given, is as rewrite_shares_guard.
bool FilterPathEvadesGuard(const Listener& listener, std::string_view host, const Rule& rule,
                           const Backend* backend, std::string_view asked, http::SpeltPath sent,
                           http::RequestHead& request, bool* shares_guard = nullptr);

}  // namespace cuttle::routing
