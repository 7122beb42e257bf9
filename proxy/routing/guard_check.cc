#include "proxy/routing/guard_check.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "proxy/http/method_readings.h"
#include "proxy/http/path_readings.h"
#include "proxy/http/target.h"
#include "proxy/routing/grpc_web_head.h"
#include "proxy/routing/work_meter.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

using Found = MatchIndex::Found;

bool LacksGuardOf(const Rule& rule, const Rule& guarded) {
  if (&rule == &guarded) return false;
  const Filters& guards = guarded.guards->filters;
  return guards.empty() || std::ranges::any_of(guards, [&](const auto& guard) {
           return !absl::c_linear_search(rule.filters, guard);
         });
}

// What ranks a match, short of the tie-breaks. Where "/Docs" and "/docs" are both written, each
// keeps its own spelling.
auto RankOf(Found found) {
  const Match& match = *found.match;
  const Match::Specificity& rank = match.specificity;
  return std::tuple(HostnameRank(found.hostname), match.rule->route->priority, rank.path,
                    rank.length, rank.shape, std::string_view(match.order), rank);
}

const Match& OriginalOf(const Match& folded) {
  return folded.rule->matches[&folded - folded.rule->guards->folded_matches.data()];
}

// Whether `rule` may be about the `backend` of a request that `from` forwards. A null one is a
// filter's choice, and may be any. A rule that blocks its path, has an unresolved backend or lets a
// filter choose counts for all, but a tenant's that serves nobody has no say in what another
// namespace sends to its own Services.
bool MayStandFor(const Rule& rule, const Rule& from, const Backend* backend) {
  const bool binds = !rule.route->untrusted || rule.route->tenant() == from.route->tenant() ||
                     backend == nullptr || !backend->is_own;
  if (rule.backends.empty())
    return rule.guards && rule.guards->filters.empty() ? binds : rule.Forwards();
  return std::ranges::any_of(rule.backends, [&](const Backend& own) {
    if (own.endpoints_hash == 0) return binds;
    return backend == nullptr || own.endpoints_hash == backend->endpoints_hash;
  });
}

// Whether a rewrite leads to a folded match by its own text: with nothing, or with a meaningless
// segment, in place of what the client supplies.
bool LeadsTo(const PathEdit& edit, const Match& folded, http::RequestHead& request) {
  static const LazyRE2 kGroup = {R"(\\\d)"};
  if (!WorkMeter::Spend(16 * (16 + edit.value.size()))) return false;
  const absl::Cleanup restore = [&request, path = request.path] { request.path = path; };
  for (const std::string_view group : {"", "-"}) {
    std::string text = "/" + edit.value;
    if (edit.kind == PathEdit::Kind::kRegex) RE2::GlobalReplace(&text, *kGroup, group);
    http::Arena arena;
    const std::optional<std::string_view> normal = http::NormalizePath(text, arena);
    if (!normal) continue;
    std::string fixed = absl::AsciiStrToLower(http::kNginxReading.Of(*normal));
    if (fixed.ends_with('/')) fixed.pop_back();
    for (const std::string_view rest : {"", "/", "/-"}) {
      request.path = arena.Join({fixed, rest});
      const bool reaches = folded.exact ? request.path == folded.path
                                        : http::StartsWithSegments(request.path, folded.path);
      if (reaches && folded.Accepts(request) && !OriginalOf(folded).Excludes(request.path)) {
        return true;
      }
    }
  }
  return false;
}

// Routes go by the first value of a repeated parameter, and many backends by the last. They go by
// a header's exact name, and CGI may give a look-alike's value in its place.
bool FitsEveryValue(const Match& match, const http::RequestHead& request) {
  return std::ranges::all_of(match.conditions, [&](const Condition& condition) {
    if (condition.on == Condition::On::kHeader) {
      return std::ranges::all_of(request.headers, [&](const http::Header& header) {
        return !http::AreLookalikes(header.name, condition.name) || condition.Fits(header.value);
      });
    }
    if (condition.on != Condition::On::kQuery) return true;
    http::Arena arena;
    return std::ranges::all_of(
        http::FindParameters(request.query, condition.name, arena),
        [&](std::string_view value) { return condition.pattern.Fits(value); });
  });
}

// Whether the owner has given HEAD a rule apart from GET's, which is no less specific.
bool SetsHeadApart(Found chosen, Found for_get, const http::RequestHead& get) {
  const Match& match = *chosen.match;
  return (for_get.match == nullptr || RankOf(chosen) >= RankOf(for_get)) &&
         std::ranges::none_of(match.rule->matches, [&](const Match& other) {
           return other.path == match.path && other.Accepts(get);
         });
}

// Looks for a guard that a request which `rule` forwards has not met. Conditions read the path from
// the request, so each reading takes its place there in turn.
struct GuardSearch {
  // `routed` is the match, if any, that the routes give for what the backend is sent.
  [[nodiscard]] bool Finds(Found routed, std::string_view raw_path) const {
    const absl::Cleanup restore = [this, path = head.path] { head.path = path; };
    if (routed.match != nullptr) {
      const Rule& owner = *routed.match->rule;
      const auto position = routed.match - owner.matches.data();
      if (owner.guards && IsMissed(owner.guards->folded_matches[position])) return true;
      if (!FitsEveryValue(*routed.match, head)) routed = {};
    }
    if (http::HasOneReading(raw_path)) return FindsAbove(routed, raw_path);

    std::vector<std::pair<std::string, bool>> tried;
    for (const http::PathReading& reading : http::kPathReadings) {
      std::string path = reading.Of(raw_path);
      const bool fits = routed.match != nullptr && StillFits(*routed.match, reading, path);
      if (absl::c_linear_search(tried, std::pair(path, fits))) continue;
      if (FindsAbove(fits ? routed : Found{}, path)) return true;
      tried.emplace_back(std::move(path), fits);
    }
    return false;
  }

  // The same for the path that `rewrite` gives.
  [[nodiscard]] bool FindsRewritten(std::string_view sent) const {
    const absl::Cleanup restore = [this, path = head.path] { head.path = path; };
    http::Arena arena;
    const std::optional<std::string_view> normal = http::NormalizePath(sent, arena);
    if (!normal) return false;
    head.path = *normal;
    Found routed = listener.routes.Find(host, head);
    // A rule for another backend opens nothing of this one.
    if (routed.match != nullptr && !MayStandFor(*routed.match->rule, rule, backend)) routed = {};
    return Finds(routed, sent);
  }

  [[nodiscard]] bool IsMissed(const Match& folded) const {
    const bool lacks = LacksGuardOf(rule, *folded.rule);
    if (rewrite == nullptr) return lacks;
    if (!lacks && (shares_guard == nullptr || *shares_guard)) return false;
    if (!MayStandFor(*folded.rule, rule, backend) || LeadsTo(*rewrite, folded, head)) return false;
    if (!lacks) *shares_guard = true;
    return lacks;
  }

  // Whether a match would be true of the request as this backend reads it.
  [[nodiscard]] bool StillFits(const Match& match, const http::PathReading& reading,
                               std::string_view path) const {
    // Its own path may be oddly spelt, and is read in the same way.
    const std::string prefix = match.path.empty() ? "" : reading.Of(match.path);
    if (match.exact ? path != prefix : !http::StartsWithSegments(path, prefix)) return false;
    const std::string respelt = match.path + std::string(path.substr(prefix.size()));
    head.path = respelt;
    return match.AcceptsReading(head);
  }

  // A search tells "/app/" from "/app", and the two are often given to different backends. Only one
  // that serves both can take either for the other.
  [[nodiscard]] bool IgnoresFinalSlash(const Match& folded) const {
    if (rewrite != nullptr || rule.backends.empty() ||
        std::ranges::none_of(folded.conditions, &Condition::is_search)) {
      return true;
    }
    return std::ranges::any_of(
        rule.backends, [&](const Backend& own) { return MayStandFor(*folded.rule, rule, &own); });
  }

  // Looks among the guarded matches that outrank `routed`, or among all if that is empty.
  [[nodiscard]] bool FindsAbove(Found routed, std::string_view path) const {
    const auto wins = [&, reading = path](Found guarded) {
      const Match& match = *guarded.match;
      return (routed.match == nullptr || RankOf(guarded) > RankOf(routed)) && IsMissed(match) &&
             (head.path.size() == reading.size() || IgnoresFinalSlash(match)) &&
             !OriginalOf(match).Excludes(reading);
    };
    if (path.ends_with('/')) path.remove_suffix(1);
    absl::InlinedVector<char, 256> folded(path.size() + 1, '/');
    std::ranges::transform(path, folded.begin(), http::ToLower);
    head.path = {folded.data(), folded.size()};
    if (AnyGuardFits(wins)) return true;
    head.path.remove_suffix(1);
    return !path.empty() && AnyGuardFits(wins);
  }

  // The backend of a gRPC rule is sent gRPC-Web as gRPC, which may be what another rule guards.
  [[nodiscard]] bool AnyGuardFits(absl::FunctionRef<bool(Found)> wanted) const {
    if (listener.guarded.AnyFits(host, head, wanted)) return true;
    const std::optional<GrpcWebType> type = rule.grpc ? GrpcWebType::Of(head) : std::nullopt;
    if (!type) return false;
    http::Arena arena;
    http::RequestHead sent = head;
    ToGrpcHead(*type, sent, arena);
    return listener.guarded.AnyFits(host, sent, wanted);
  }

  const Listener& listener;
  std::string_view host;
  const Rule& rule;
  http::RequestHead& head;
  // For a path that is the result of a rewrite.
  const PathEdit* rewrite = nullptr;
  const Backend* backend = nullptr;
  // If given, it is set when that path is a guarded rule's whose guards `rule` has too.
  bool* shares_guard = nullptr;
};

bool IsRewrittenPastGuard(GuardSearch search, RewritePath rewrite) {
  // All of them, so that the answer does not depend on which is picked.
  for (const Backend& backend : search.rule.backends) {
    search.backend = &backend;
    search.rewrite = search.rule.PartialRewrite(&backend);
    if (search.rewrite == nullptr || backend.weight == 0 || backend.endpoints_hash == 0) continue;
    http::Arena arena;
    const std::optional<std::string_view> sent = rewrite(*search.rewrite, arena);
    if (sent && search.FindsRewritten(*sent)) return true;
  }
  return false;
}

// Whether `test` holds while one of `methods` stands in for the request's own.
bool WithAnyOf(const std::vector<std::string>& methods, http::RequestHead& request,
               absl::FunctionRef<bool()> test) {
  const absl::Cleanup restore = [&request, method = request.method] { request.method = method; };
  return std::ranges::any_of(methods, [&](const std::string& method) {
    request.method = method;
    return test();
  });
}

}  // namespace

GuardCheck CheckGuards(const Listener& listener, std::string_view host, Found chosen,
                       std::string_view raw_path, RewritePath rewrite, http::RequestHead& request) {
  const Rule& rule = *chosen.match->rule;
  if (listener.guarded.empty() || !rule.Forwards()) return {};
  // The rule's own guards may ask a service or a script, which would take "/open/..;/admin" as
  // text.
  if (rule.guards && http::AscentOf(raw_path) != http::Ascent::kNone) return {.evades = true};
  const http::MethodReadings methods = http::MethodReadingsOf(request);
  // No client needs two, and each costs a question to the guards' services.
  if (methods.several_overrides) return {.evades = true};

  GuardCheck result;
  GuardSearch search{listener, host, rule, request};
  if (rule.guards) search.shares_guard = &result.rewrite_shares_guard;
  const auto evades = [&](Found routed) {
    return search.Finds(routed, raw_path) || IsRewrittenPastGuard(search, rewrite);
  };
  const bool is_head = request.method == "HEAD";
  const auto evades_as_other = [&] {
    const Found routed = listener.routes.Find(host, request);
    const bool apart = is_head && request.method == "GET" && SetsHeadApart(chosen, routed, request);
    return evades(apart ? chosen : routed);
  };
  result.evades = evades(chosen) || WithAnyOf(methods.others, request, evades_as_other);
  return result;
}

bool FilterPathEvadesGuard(const Listener& listener, std::string_view host, const Rule& rule,
                           const Backend* backend, std::string_view asked, http::SpeltPath sent,
                           http::RequestHead& request, bool* shares_guard) {
  if (listener.guarded.empty() || sent.normal == asked) return false;
  // The segments that both paths end with are the client's, and the rest is the filter's own text.
  std::string_view own = sent.normal;
  while (!own.empty()) {
    const std::string_view last = own.substr(own.rfind('/'));
    if (!asked.ends_with(last)) break;
    asked.remove_suffix(last.size());
    own.remove_suffix(last.size());
  }
  PathEdit edit;
  edit.kind = PathEdit::Kind::kPrefix;
  edit.value = own;
  const GuardSearch search{listener, host, rule, request, &edit, backend, shares_guard};
  const auto evades = [&] { return search.FindsRewritten(sent.raw); };
  return evades() || WithAnyOf(http::MethodReadingsOf(request).others, request, evades);
}

}  // namespace cuttle::routing
