#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cuttle/v1/snapshot.pb.h"
#include "proxy/explain/question.h"
#include "proxy/routing/criterion.h"

// Follows a request through a snapshot with the proxy's own parser, tables and steps, and sends
// nothing. It compiles the routes of one listener and host, and keeps nothing. Pure.
//
// It says what happened and leaves the words to its caller. Results point into the resources.
namespace cuttle::explain {

using Resources = std::span<const v1::Resource* const>;

// One socket of one set of proxies.
struct SocketConfig {
  // All that share it.
  Resources listeners;
  // Those that attach to one of them.
  absl::FunctionRef<Resources(const std::string& listener)> routes_of;
  // Empty for every address.
  std::string_view address;
  const v1::Settings& settings;
};

// One match of one rule.
struct Candidate {
  const v1::Resource* route = nullptr;
  int rule = 0;
  // Past the end for a rule that has none.
  int match = 0;
  // The route's that fits the host best.
  std::string hostname;
};

struct Head {
  std::string method;
  std::string authority;
  std::string path;
  // With its '?', or empty.
  std::string query;
  std::vector<std::pair<std::string, std::string>> headers;
};

// An answer of the proxy's own.
struct Answer {
  // Zero for none.
  int status = 0;
  // Empty unless it is a failure.
  std::string_view cause;
};

// What becomes of the requests that one backend is chosen for, filters and health aside.
struct BackendTrace {
  // Null if the rule has none of any weight.
  const v1::Backend* backend = nullptr;
  Answer answer;
  bool preflight = false;
  std::string location;
  Head sent;
};

struct Trace {
  // Why the connection ends before anything is routed.
  enum class ConnectError : uint8_t { kNone, kOtherProtocol, kUnknownName, kNoCertificate };

  ConnectError connect_error = ConnectError::kNone;
  // Given before any rule's actions.
  Answer answer;
  // That answer is given because a backend could take the path for a guarded rule's.
  bool evades_guard = false;
  // Bytes are relayed, and nothing of HTTP applies.
  bool relayed = false;

  // As routes see them.
  std::string host;
  Head head;
  // After X-Forwarded-For. Empty if it is not known.
  std::string client_address;

  const v1::Resource* listener = nullptr;
  // Of its responses, if that listener offers HTTP/3.
  std::string alt_svc;
  // The route with that listener's filters, or null. What they would change is not followed.
  const v1::Resource* pre_routing = nullptr;
  // Its route is null if nothing matches.
  Candidate winner;
  // The best match of each other rule that fits, the best first, and what it lost by.
  std::vector<std::pair<Candidate, routing::Criterion>> losers;
  std::vector<BackendTrace> backends;
  // What the winner's route answers when a filter or a backend fails.
  Answer failed_rule;
  Answer no_backend;
  Answer no_endpoint;
  Answer breaker_open;
};

Trace TraceThrough(const Question& question, const SocketConfig& socket);

// Whether a hostname of a listener or route, which may be a wildcard or empty, matches `host`.
bool HostnameCovers(std::string_view hostname, std::string_view host);

}  // namespace cuttle::explain
