#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "common/defaults.h"
#include "cuttle/v1/route.pb.h"
#include "proxy/http/message.h"
#include "proxy/io/duration.h"
#include "proxy/routing/actions.h"
#include "proxy/routing/criterion.h"

namespace cuttle::filter {
class Slot;
}

namespace cuttle::telemetry {
class ListenerTracer;
class RouteMeter;
class SeriesList;
}  // namespace cuttle::telemetry

// A compiled route. It never changes, so workers read it without locks.
namespace cuttle::routing {

struct Route;
struct Rule;

using Filters = std::vector<std::shared_ptr<filter::Slot>>;

// Text to be equal to, or a regex to match whole.
struct Pattern {
  [[nodiscard]] bool Fits(std::string_view value) const;

  std::string text;
  std::shared_ptr<const re2::RE2> regex;
};

struct Condition {
  enum class On : uint8_t {
    kMethod,
    kHeader,
    kAuthority,
    kQuery,
    kPath,
    kGrpcService,
    kGrpcMethod,
    // What follows `name` in the path, against segments that are literal, ":" or "*".
    kSegments,
    // A regex that is searched for in the path once all of its escapes are decoded.
    kDecodedPath,
    // The same in a reading of the path (proxy/http/path_readings.h). An escape that a reading has
    // left without need, such as %2F, is one that its backend does not decode, so it stays.
    kReadPath,
  };

  [[nodiscard]] bool Fits(std::string_view value) const;
  [[nodiscard]] bool is_search() const { return on == On::kDecodedPath || on == On::kReadPath; }

  On on;
  std::string name;
  Pattern pattern;
  // It also holds if any one value fits, of a repeated header or parameter or a look-alike header.
  bool any_value = false;
  // It is a gRPC match's, on Content-Type. A gRPC-Web type also fits if its translation does.
  bool translates_grpc_web = false;
  // It is a search that holds if it finds nothing.
  bool negated = false;
};

struct Comparison {
  bool outranks;
  // The first in which the two differ.
  Criterion by;
};

struct Match {
  // Greater is more specific.
  struct Specificity {
    enum class Path : uint8_t { kPrefix, kRegex, kExact };

    static constexpr size_t kMaxShape = 32;

    Path path = Path::kPrefix;
    uint32_t length = 0;  // Of the prefix, or of the gRPC service.
    // Two bits for each further segment, from the top: a literal 3, a parameter 2, a wildcard 1.
    uint64_t shape = uint64_t{1} << 62;
    uint32_t method = 0;  // One for an HTTP method, or the length of the gRPC method.
    uint32_t headers = 0;
    uint32_t query = 0;

    friend auto operator<=>(const Specificity&, const Specificity&) = default;
  };

  // Whether a request that has `path` passes the other conditions. See WorkMeter for when the
  // answer is void.
  [[nodiscard]] bool Accepts(const http::RequestHead& request) const;
  // The same for a request whose path has been replaced with a reading of it.
  [[nodiscard]] bool AcceptsReading(const http::RequestHead& request) const;
  // Whether a negated search rules out this reading of a path.
  [[nodiscard]] bool Excludes(std::string_view reading) const;

  // The one order that picks a winner among the matches of a hostname. Ties are impossible, so the
  // order in which routes arrived never shows.
  [[nodiscard]] Comparison Compare(const Match& other) const;
  [[nodiscard]] bool Outranks(const Match& other) const { return Compare(other).outranks; }

  const Rule* rule = nullptr;
  // Whole segments that a request's path must start with, or be if the match is exact. For a regex
  // they are those that every match starts with.
  std::string path;
  bool exact = false;
  std::vector<Condition> conditions;
  Specificity specificity;
  // Ranks searches whose paths are equally specific. The greater wins.
  std::string order;
};

struct Backend {
  // Null if the reference was not resolved.
  std::shared_ptr<upstream::Cluster> cluster;
  uint32_t weight = 0;
  // Equal for the clusters of one Service port or upstream. Zero if the reference was not resolved.
  uint32_t endpoints_hash = 0;
  // It is a Service of the route's own namespace.
  bool is_own = false;
  // It takes the requests of a backend that has no endpoints.
  bool fallback = false;
  std::unique_ptr<const Actions> actions;
  // Null if the rule has one.
  std::unique_ptr<const Affinity> affinity;
  Filters filters;
};

// What keeps a request from reaching a rule's resources through another rule. See guard_check.h.
struct Guards {
  // The filters that may refuse a request. With none, the rule serves nobody.
  Filters filters;
  // The rule's matches in their order, as a backend that decodes paths, ignores their case and
  // takes any value of a repeated field would have them.
  std::vector<Match> folded_matches;
};

struct Rule {
  // In the order of route.proto.
  enum class Builtin : uint8_t { kNone, kNotFound, kLiveness, kReadiness, kStartup, kMetrics };

  // By weight, given a uniformly random number. Null if no backend has any.
  [[nodiscard]] const Backend* PickBackend(uint64_t random) const;

  // Whether a request may reach a backend. A filter can name one.
  [[nodiscard]] bool Forwards() const;

  // The rewrite that keeps a part of the client's path for `backend`, if there is one.
  [[nodiscard]] const PathEdit* PartialRewrite(const Backend* backend) const;

  // The messages of the snapshot's rule that are not compiled, such as `retry`. The code that acts
  // on one reads it here, and applies its default.
  [[nodiscard]] const v1::Rule& settings() const {
    return own_settings ? *own_settings : v1::Rule::default_instance();
  }

  // The usual rule, with one match and one backend, is one piece of memory. See MatchIndex.
  absl::InlinedVector<Match, 1> matches;
  const Route* route = nullptr;
  // Those of the route's meter, by worker.
  telemetry::SeriesList* series = nullptr;
  // Its own, or else its position.
  std::string name;
  bool failed = false;
  Builtin builtin = Builtin::kNone;
  // Its matches are gRPC's, so it forwards gRPC-Web as gRPC.
  bool grpc = false;
  bool backends_have_affinity = false;
  // How many of `filters` come before the answer to a preflight.
  uint32_t early_filters = 0;
  // Of the largest regex that its actions, or its backends', edit the path with.
  uint32_t rewrite_instructions = 0;
  Filters filters;
  absl::InlinedVector<Backend, 1> backends;
  uint64_t total_weight = 0;
  std::chrono::nanoseconds request_timeout = io::kForever;
  std::chrono::nanoseconds idle_timeout = defaults::kIdleTimeout;
  // Null if it would be empty.
  std::unique_ptr<const v1::Rule> own_settings;
  std::unique_ptr<const Actions> actions;
  std::unique_ptr<const Affinity> affinity;
  // Null if the rule is open to all.
  std::unique_ptr<const Guards> guards;
};

struct Route : std::enable_shared_from_this<Route> {
  struct Attachment {
    std::string listener;
    std::string hostname;
  };

  // The namespace of its source. Resources that run short are shared fairly between these.
  [[nodiscard]] std::string_view tenant() const {
    return std::string_view(source).substr(0, source.find('/'));
  }

  std::string name;
  // "namespace/name" of the object that it came from.
  std::string source;
  // Null in a table that serves no traffic.
  std::shared_ptr<telemetry::RouteMeter> meter;
  int32_t priority = 0;
  int origin = 0;
  // See v1::Route for these three.
  bool generic_errors = false;
  bool untrusted = false;
  bool pre_routing = false;
  // Set if its listeners do not use the process's tracer. Null then stands for no tracing.
  std::optional<std::shared_ptr<telemetry::ListenerTracer>> tracer;
  int64_t created = 0;
  std::vector<Attachment> attachments;
  std::vector<Rule> rules;
};

}  // namespace cuttle::routing
