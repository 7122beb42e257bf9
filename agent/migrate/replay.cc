#include "agent/migrate/replay.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "agent/migrate/forecast.h"
#include "common/text.h"

namespace cuttle::migrate {
namespace {

constexpr std::string_view kDefaultUpstream = "upstream-default-backend";
// Stands for a host that no Ingress names.
constexpr std::string_view kOtherHost = "host.invalid";
// Each costs two lookups for each line.
constexpr size_t kMaxCandidates = 256;
// Of a text from the log that a group keeps.
constexpr size_t kMaxShown = 200;

// Finds the hosts that a request may have had, from the upstream that ingress-nginx gave it to.
class HostFinder {
 public:
  explicit HostFinder(const Assessment& assessment) {
    const std::vector<model::ObjectPtr> ingresses = assessment.rehearsal->Ingresses();
    std::set<std::string> rootless = {std::string(model::kDefaultHost)};
    for (const model::ObjectPtr& ingress : ingresses) {
      for (const auto& [host, rules] : ingress->as<model::Ingress>().hosts) rootless.insert(host);
    }
    for (const model::ObjectPtr& ingress : ingresses) Add(*ingress, rootless);
    for (const std::string& host : rootless) places_[kDefaultUpstream][host].emplace_back();
  }

  // It stops after kMaxCandidates and one more.
  [[nodiscard]] std::vector<std::string> Find(const LogEntry& entry) const {
    const auto found = places_.find(entry.upstream);
    if (found == places_.end()) return {};
    std::vector<std::string> hosts;
    const auto begins = [&](const std::string& path) { return entry.target.starts_with(path); };
    // nginx decodes and normalizes a path first, so it need not begin with any.
    for (const bool narrow : {true, false}) {
      for (const auto& [host, paths] : found->second) {
        if (hosts.size() > kMaxCandidates) break;
        if (!narrow || regex_hosts_.contains(host) || std::ranges::any_of(paths, begins)) {
          hosts.push_back(host);
        }
      }
      if (!hosts.empty()) break;
    }
    return hosts;
  }

 private:
  void Add(const model::Object& object, std::set<std::string>& rootless) {
    const auto& ingress = object.as<model::Ingress>();
    if (ingress.IsOn("canary")) return;
    const auto add = [&](const model::IngressBackend& backend, const std::string& host,
                         std::string_view path) {
      const std::string name = absl::StrCat(object.key.ns, "-", backend.service, "-", backend.port);
      places_[name][host].emplace_back(absl::StripSuffix(path, "/"));
    };
    for (const auto& [host, rules] : ingress.hosts) {
      if (ingress.default_backend) add(*ingress.default_backend, host, "");
      if (ingress.IsOn("use-regex") || !ingress.Annotation("rewrite-target").empty()) {
        regex_hosts_.insert(host);
      }
    }
    for (const model::IngressRule& rule : ingress.rules) {
      for (const model::IngressPath& path : rule.paths) {
        add(path.backend, rule.host, path.path);
        if (path.path == "/" && !path.exact) rootless.erase(rule.host);
      }
    }
  }

  // By upstream and host, the paths that lead there.
  absl::flat_hash_map<std::string, std::map<std::string, std::vector<std::string>>> places_;
  std::set<std::string> regex_hosts_;
};

// A Host header that gets this host of a rule.
std::string ExampleOf(const std::string& host) {
  if (host == model::kDefaultHost) return std::string(kOtherHost);
  return host.starts_with('*') ? "any-name" + host.substr(1) : host;
}

// Whether nginx gave this answer for something other than the request's host and path.
bool IsCircumstantial(const LogEntry& entry, const Forecast& forecast) {
  // The client's faults, and the backend's state.
  constexpr std::array kAnyRule = {400, 408, 413, 414, 494, 497, 499, 500, 502, 503, 504};
  // 302 is that of `auth-signin`.
  constexpr std::array kGuards = {302, 401, 403, 429, 495, 496};
  return std::ranges::count(kAnyRule, entry.status) > 0 ||
         (forecast.guarded && std::ranges::count(kGuards, entry.status) > 0);
}

bool Agrees(const LogEntry& entry, const Forecast& forecast, const Plan& plan) {
  const bool by_default = entry.upstream == kDefaultUpstream;
  const auto& [default_ns, default_name] = plan.config.default_backend;
  if (forecast.status != 0) {
    // ingress-nginx forwards to a default backend of its own, which answers 404.
    const bool own_answer =
        !entry.forwarded.value_or(false) || (by_default && default_name.empty());
    return own_answer && entry.status == forecast.status;
  }
  const auto is_same = [&](const Forecast::Backend& backend) {
    if (by_default) {
      return backend.description.starts_with(
          absl::StrCat("Service ", default_ns, "/", default_name, ":"));
    }
    return entry.upstream.empty() || std::ranges::count(backend.upstreams, entry.upstream) > 0 ||
           std::ranges::count(backend.upstreams, entry.canary) > 0;
  };
  return std::ranges::any_of(forecast.backends, is_same) &&
         (entry.forwarded.value_or(true) || IsCircumstantial(entry, forecast));
}

std::string DescribeBefore(const LogEntry& entry) {
  const std::string_view upstream = Truncate(entry.upstream, kMaxShown);
  if (!entry.forwarded.value_or(false) || upstream.empty() || upstream == kDefaultUpstream) {
    return absl::StrCat("answered ", entry.status,
                        entry.forwarded || upstream.empty() ? "" : " at ",
                        entry.forwarded ? "" : upstream);
  }
  return absl::StrCat("reached ", upstream);
}

std::string DescribeAfter(const Forecast& forecast) {
  if (forecast.status != 0) {
    return absl::StrCat("would get ", forecast.status,
                        forecast.cause.empty() ? "" : " (" + forecast.cause + ")");
  }
  if (forecast.backends.empty()) return "would not be read as a request";
  const auto describe = [](std::string* out, const auto& one) { out->append(one.description); };
  return "would reach " + absl::StrJoin(forecast.backends, " or ", describe);
}

class Replayer {
 public:
  Replayer(const Assessment& assessment, const Estate& estate)
      : plan_(assessment.plan), hosts_(assessment), forecaster_(*assessment.rehearsal, estate) {}

  void Add(const LogEntry& entry, uint64_t line) {
    std::optional<Replay::Group> change = Compare(entry);
    ++(!change ? replay_.same : change->doubt.empty() ? replay_.different : replay_.unsure);
    if (!change) return;
    const Key key(change->doubt, change->host, change->before, change->after, change->source);
    auto group = groups_.find(key);
    if (group == groups_.end()) {
      // Doubts must not crowd out what is sure.
      if (groups_.size() >= (change->doubt.empty() ? kMaxReplayGroups : kMaxReplayGroups / 2)) {
        ++replay_.ungrouped;
        return;
      }
      const std::string_view target = entry.target;
      change->line = line;
      change->example =
          Truncate(absl::StrCat(entry.method, " ", target.substr(0, target.find('?'))), kMaxShown);
      group = groups_.emplace(key, *std::move(change)).first;
    }
    ++group->second.count;
  }

  Replay Finish() && {
    for (auto& [key, group] : groups_) replay_.groups.push_back(std::move(group));
    std::ranges::stable_sort(replay_.groups, std::greater(), [](const Replay::Group& group) {
      return std::pair(group.doubt.empty(), group.count);
    });
    return std::move(replay_);
  }

 private:
  using Key = std::tuple<std::string, std::string, std::string, std::string, std::string>;

  // Nothing if it agrees. Without the scheme, either may.
  [[nodiscard]] std::optional<Forecast> Disagreement(const LogEntry& entry,
                                                     const std::string& host) const {
    std::optional<Forecast> shown;
    for (const std::string scheme : {"https", "http"}) {
      if (!entry.scheme.empty() && entry.scheme != scheme) continue;
      Forecast forecast = forecaster_.Follow(entry, scheme, host);
      if (Agrees(entry, forecast, plan_)) return std::nullopt;
      if (!shown || (shown->status == 0 && shown->backends.empty())) shown = std::move(forecast);
    }
    return shown.value_or(Forecast());
  }

  [[nodiscard]] std::optional<Replay::Group> Compare(const LogEntry& entry) const {
    const bool logged = !entry.host.empty() && entry.host != model::kDefaultHost;
    const std::vector<std::string> hosts = logged ? std::vector{entry.host} : hosts_.Find(entry);
    Replay::Group group{.before = DescribeBefore(entry)};
    if (hosts.empty()) {
      group.doubt = entry.upstream.empty()
                        ? "the line has neither a host nor an upstream"
                        : "the line has no host, and no Ingress has its upstream";
      return group;
    }
    size_t agreeing = 0;
    for (const std::string& host : hosts) {
      const std::optional<Forecast> forecast = Disagreement(entry, ExampleOf(host));
      agreeing += forecast ? 0 : 1;
      if (!forecast || !group.host.empty()) continue;
      group.host = Truncate(host, kMaxShown);
      group.after = DescribeAfter(*forecast);
      group.source = forecast->source;
      if (forecast->unseen) group.doubt = "its rule needs an object that was not seen";
      if (entry.target_is_final) group.doubt = "the log has $uri, which may have been rewritten";
    }
    if (hosts.size() > kMaxCandidates) {
      group.doubt = "the line has no host, and too many have its upstream";
    } else if (agreeing == hosts.size()) {
      return std::nullopt;
    } else if (agreeing > 0) {
      group.doubt = "the line has no host, and on another with its upstream nothing changes";
    } else if (hosts.size() > 1) {
      absl::StrAppend(&group.host, " or ", hosts.size() - 1, " more");
    }
    return group;
  }

  const Plan& plan_;
  const HostFinder hosts_;
  const Forecaster forecaster_;
  Replay replay_;
  std::map<Key, Replay::Group> groups_;
};

}  // namespace

absl::StatusOr<Replay> ReplayLog(const std::string& path, const LogFormat& format,
                                 const Assessment& assessment, const Estate& estate) {
  Replayer replayer(assessment, estate);
  uint64_t lines = 0;
  uint64_t passed_over = 0;
  ABSL_RETURN_IF_ERROR(ForEachLine(path, [&](std::string_view line, uint64_t number) {
    ++lines;
    const std::optional<LogEntry> entry = format.Read(line);
    entry ? replayer.Add(*entry, number) : void(++passed_over);
  }));
  if (passed_over == lines) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " has no request in the expected format (lines read: ", lines,
                     "). If the controller has a log-format-upstream, give it with --configmap or "
                     "--log-format-upstream."));
  }
  Replay replay = std::move(replayer).Finish();
  replay.passed_over = passed_over;
  return replay;
}

}  // namespace cuttle::migrate
