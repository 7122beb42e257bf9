// Derives each request's backend from its host, so that one route serves every tenant. It keeps
// nothing between requests. docs/guides/scripts.md has its config.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "filters/auth/readings.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::convention {
namespace {

constexpr int kMaxPort = 65535;

// Upper case is refused: DNS would ignore it, and the list of system namespaces would not.
bool IsDnsLabel(std::string_view text) {
  return !text.empty() && text.size() <= 63 && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, [](char c) {
           return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
         });
}

// Whether `prefix`, which has no '/' at its end, is whole segments of `path`.
bool HasPrefix(std::string_view path, std::string_view prefix) {
  return absl::ConsumePrefix(&path, prefix) && (path.empty() || path.front() == '/');
}

std::string ReadLabel(const ConfigReader& in, std::string_view key) {
  std::string label = in.String(key);
  if (!label.empty() && !IsDnsLabel(label)) in.Fail(key, "must be a DNS label in lower case");
  return label;
}

// Empty, or with a '/' at its start and none at its end.
std::string ReadPrefix(const ConfigReader& in, std::string_view key) {
  const std::string text = in.String(key);
  std::string prefix;
  for (const std::string_view segment : absl::StrSplit(text, '/', absl::SkipEmpty())) {
    if (segment == "." || segment == ".." || !std::ranges::all_of(segment, [](char c) {
          return absl::ascii_isgraph(c) && c != '?' && c != '#';
        })) {
      in.Fail(key, "must be a percent-encoded path, without a query or dot segments");
    }
    absl::StrAppend(&prefix, "/", segment);
  }
  return prefix;
}

// Names, and prefixes followed by '*'.
struct NamespaceSet {
  void Read(const ConfigReader& in, std::string_view key) {
    for (std::string& entry : in.Strings(key)) {
      if (!IsDnsLabel(entry.ends_with('*') ? entry.substr(0, entry.size() - 1) + "x" : entry)) {
        in.Fail(key, absl::StrCat("\"", entry, "\" is neither a namespace nor a prefix and *"));
      }
      entries.push_back(std::move(entry));
    }
  }

  [[nodiscard]] bool Has(std::string_view name) const {
    return std::ranges::any_of(entries, [&](std::string_view entry) {
      return absl::ConsumeSuffix(&entry, "*") ? name.starts_with(entry) : name == entry;
    });
  }

  std::vector<std::string> entries;
};

// Entries are "namespace/service" or "namespace/*".
class ServiceSet {
 public:
  explicit ServiceSet(const std::vector<std::string>& entries)
      : entries_(entries.begin(), entries.end()) {}

  [[nodiscard]] bool Has(std::string_view ns, std::string_view service) const {
    return entries_.contains(absl::StrCat(ns, "/*")) ||
           entries_.contains(absl::StrCat(ns, "/", service));
  }

 private:
  absl::flat_hash_set<std::string> entries_;
};

struct Rewrite {
  // The result is empty if nothing is left.
  [[nodiscard]] std::string Apply(std::string_view path) const {
    if (HasPrefix(path, strip)) path.remove_prefix(strip.size());
    return absl::StrCat(add, path);
  }

  std::string strip;
  std::string add;
};

struct RouteRule {
  explicit RouteRule(const ConfigReader& in)
      : prefix(ReadPrefix(in, "pathPrefix")),
        rewrite{in.Bool("stripPrefix", false) ? prefix : "", ReadPrefix(in, "addPrefix")},
        service(ReadLabel(in, "serviceOverride")),
        port(in.Int("portOverride", 0, 1, kMaxPort)) {
    in.Require("pathPrefix");
  }

  std::string prefix;
  Rewrite rewrite;
  // Empty and zero leave them as they are.
  std::string service;
  int64_t port;
};

// Not checked yet, and perhaps with parts missing.
struct Target {
  std::string_view ns;
  std::string_view service;
  int64_t port = 0;
};

class Convention : public Configured<Convention> {
 public:
  Convention(sdk::Config config, const ConfigReader& in) {
    preview_only_ = in.Bool("previewOnly", false);
    if (!preview_only_) ReadBaseDomain(in);
    ReadLayout(in);
    default_service_ = ReadLabel(in, "defaultService");
    port_ = in.Int("port", 80, 1, kMaxPort);
    backend_flags_ = in.Enum<uint32_t>(
        "backendStrategy", {{"ServiceDNS", 0}, {"EndpointSlice", CUTTLE_BACKEND_KNOWN}});
    rewrites_ = in.Enum<bool>("pathMode", {{"strip", true}, {"passthrough", false}});
    rewrite_ = {ReadPrefix(in, "stripPrefix"), ReadPrefix(in, "addPrefix")};
    for (const ConfigReader& rule : in.Objects("routeRules")) rules_.emplace_back(rule);
    system_.Read(in, "systemNamespaces");
    allowed_.Read(in, "allowedSystemNamespaces");
    if (in.Has("allowedServices")) allowed_services_.emplace(in.Strings("allowedServices"));
    if (in.Has("deniedServices")) denied_services_.emplace(in.Strings("deniedServices"));
    unresolved_ = config.Counter("unresolved_total", "Requests whose host gave no valid backend.");
    refused_ = config.Counter("refused_total", "Requests whose host named a Service out of reach.");
  }

  [[nodiscard]] sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    const std::string_view path = x.Get(CUTTLE_PATH);
    const auto rule = std::ranges::find_if(
        rules_, [&](const RouteRule& candidate) { return HasPrefix(path, candidate.prefix); });

    const auto rewrite = [&](std::string_view from) {
      std::string to = rewrite_.Apply(from);
      if (rule != rules_.end()) to = rule->rewrite.Apply(to);
      return to.empty() ? "/" : to;
    };
    if (preview_only_) {
      std::vector<std::string> paths = {rewrite(path)};
      for (const std::string_view reading : auth::PathReadingsOf(x) | std::views::drop(1)) {
        paths.push_back(rewrite(reading));
      }
      if (paths.front() != path)
        x.SetAttribute(auth::kRewrittenPathsAttribute, absl::StrJoin(paths, " "));
      return sdk::kContinue;
    }

    Target target = FromScript(x);
    if (target.ns.empty() && target.service.empty()) target = FromLayout(x.Get(CUTTLE_HOST));
    if (rule != rules_.end() && !rule->service.empty()) target.service = rule->service;
    if (rule != rules_.end() && rule->port != 0) target.port = rule->port;
    if (!IsDnsLabel(target.ns) || !IsDnsLabel(target.service) || target.port < 1 ||
        target.port > kMaxPort) {
      return NotFound(x, unresolved_);
    }
    if (!MaySelect(target)) return NotFound(x, refused_);

    if (rewrites_) {
      const std::string rewritten = rewrite(path);
      if (rewritten != path && !x.Set(CUTTLE_BACKEND_PATH, rewritten)) return sdk::kFail;
    }
    const std::string name = absl::StrCat(target.service, ".", target.ns, ".svc");
    return x.SetBackend(name, target.port, backend_flags_) ? sdk::kContinue : sdk::kFail;
  }

 private:
  enum class Role { kIgnore, kNamespace, kService };

  // The same whatever the cause, which is not the client's business.
  static sdk::Verdict NotFound(sdk::Exchange x, sdk::Metric cause) {
    cause.Add();
    return x.Reply(404, {{"content-type", "text/plain; charset=utf-8"}}, "Route not found");
  }

  void ReadBaseDomain(const ConfigReader& in) {
    in.Require("baseDomain");
    const std::string domain = absl::AsciiStrToLower(in.String("baseDomain"));
    for (const std::string_view label : absl::StrSplit(domain, '.')) {
      if (!IsDnsLabel(label)) in.Fail("baseDomain", "must be a DNS name, such as example.com");
    }
    suffix_ = "." + domain;
  }

  void ReadLayout(const ConfigReader& in) {
    for (const std::string& word : in.Strings("layout")) {
      Role role = Role::kIgnore;
      if (word == "service") {
        role = Role::kService;
      } else if (word == "namespace" || word == "tenant") {
        role = Role::kNamespace;
      } else if (word != "ignore") {
        in.Fail("layout",
                absl::StrCat("\"", word, "\" is not service, namespace, tenant or ignore"));
      }
      if (role != Role::kIgnore && std::ranges::count(layout_, role) > 0) {
        in.Fail("layout", absl::StrCat("more than one label gives the ", word));
      }
      layout_.push_back(role);
    }
  }

  [[nodiscard]] bool MaySelect(const Target& target) const {
    if (system_.Has(target.ns) && !allowed_.Has(target.ns)) return false;
    if (denied_services_ && denied_services_->Has(target.ns, target.service)) return false;
    return !allowed_services_ || allowed_services_->Has(target.ns, target.service);
  }

  [[nodiscard]] Target FromScript(sdk::Exchange x) const {
    Target target{x.Attribute("convention.namespace").value_or(""),
                  x.Attribute("convention.service").value_or(""), port_};
    const std::string_view port = x.Attribute("convention.port").value_or("");
    if (!port.empty() && !absl::SimpleAtoi(port, &target.port)) target.port = 0;
    return target;
  }

  [[nodiscard]] Target FromLayout(std::string_view host) const {
    if (!absl::ConsumeSuffix(&host, suffix_)) return {};
    Target target{.service = default_service_, .port = port_};
    auto role = layout_.begin();
    for (const std::string_view label : absl::StrSplit(host, '.')) {
      if (role == layout_.end()) return {};
      if (*role == Role::kNamespace) target.ns = label;
      if (*role == Role::kService) target.service = label;
      ++role;
    }
    return role == layout_.end() ? target : Target{};
  }

  std::string suffix_;
  std::vector<Role> layout_;
  std::string default_service_;
  int64_t port_ = 0;
  uint32_t backend_flags_ = 0;
  bool preview_only_ = false;
  bool rewrites_ = true;
  Rewrite rewrite_;
  std::vector<RouteRule> rules_;
  NamespaceSet system_{{"kube-*", "cuttle-system"}};
  NamespaceSet allowed_;
  std::optional<ServiceSet> allowed_services_;
  std::optional<ServiceSet> denied_services_;
  sdk::Metric unresolved_;
  sdk::Metric refused_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Convention>(host); }

}  // namespace cuttle::filters::convention
