#include "agent/translate/octopus/rules.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/static_cluster.h"
#include "agent/translate/core/policies/layers.h"
#include "agent/translate/core/routes/superset_regex.h"
#include "agent/translate/octopus/octopus.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate::octopus {
namespace {

constexpr std::string_view kEffect = "its requests get 500";

std::vector<std::string> MethodsOf(const model::PathRoute& route) {
  if (route.methods.empty()) return {model::kDefaultMethods.begin(), model::kDefaultMethods.end()};
  return route.methods;
}

// What replaces a `path` that is refused: see core/routes/superset_regex.h.
v1::Match SupersetOfPattern(std::string_view pattern) {
  pattern = absl::StripAsciiWhitespace(pattern);
  v1::Match match;
  match.set_path_pattern(absl::StrCat(pattern.starts_with('/') ? "" : "/", pattern));
  if (routing::ValidateMatch(match).ok()) return match;

  // An expression ranks above every pattern that has a parameter or a wildcard.
  std::string regex;
  for (const std::string_view segment : absl::StrSplit(pattern, '/', absl::SkipEmpty())) {
    const bool plain = std::ranges::all_of(segment, [](char c) { return IsPlain(c) || c == '.'; });
    if (segment == "." || segment == "..") {
      regex = kAnything;
    } else if (segment[0] == ':') {
      regex += "/[^/]+";
    } else if (segment[0] == '*') {
      regex += "(/.*)?";
    } else if (plain) {
      absl::StrAppend(&regex, "/", RE2::QuoteMeta(segment));
    } else {
      const std::string start(segment.begin(), std::ranges::find_if_not(segment, IsPlain));
      absl::StrAppend(&regex, "/", start, kAnything);
      break;
    }
  }
  match.set_path_regex(SupersetRegex(regex + "/?"));
  return match;
}

class RuleBuilder {
 public:
  RuleBuilder(const model::Object& route, View& view)
      : route_(route), spec_(route.as<model::OctopusRoute>()), path_(spec_.route), view_(view) {}

  RuleForm Build(bool dedicated) && {
    form_.invalid = UnsupportedIn(route_, "", kInvalid, "The route is not applied.");
    AddMatches(form_.rule);
    AddLayer(dedicated);
    if (!by_convention()) AddBackend();
    SetOwnValues(form_.rule);
    form_.any_method = path_.methods.empty();
    // A route for GET alone must still answer a browser that asks whether it may GET.
    if (const auto methods = MethodsOf(path_); std::ranges::count(methods, "OPTIONS") == 0) {
      form_.preflight.emplace(PreflightMatch(methods)).set_path_pattern(path_.path);
    }
    return std::move(form_);
  }

 private:
  bool Check(const absl::Status& status, std::string_view field, std::string_view effect) {
    return translate::Check(status, field, effect, form_.invalid);
  }

  void AddMatches(v1::Rule& rule) {
    v1::Match match;
    match.set_path_pattern(path_.path);
    // Decoding has reported a blank path.
    if (absl::StripAsciiWhitespace(path_.path).empty() ||
        !Check(routing::ValidateMatch(match), "spec.path", kCouldMatch)) {
      match = SupersetOfPattern(path_.path);
    }
    for (const std::string& method : CheckedMethods()) {
      match.set_method(method);
      *rule.add_matches() = match;
    }
  }

  // A method that is refused is replaced by those that it could stand for.
  std::vector<std::string> CheckedMethods() {
    static const LazyRE2 kMethod = {"[A-Z][-A-Z0-9_]*"};
    std::vector<std::string> methods;
    for (const std::string& written : MethodsOf(path_)) {
      const std::string method = absl::AsciiStrToUpper(written);
      const bool is_name = RE2::FullMatch(method, *kMethod);
      if (!is_name || written != method) {
        Check(absl::InvalidArgumentError(
                  absl::StrCat("\"", written, "\" is not a method in upper case")),
              "spec.methods", kCouldMatch);
      }
      if (is_name) {
        methods.push_back(method);
      } else {
        // The empty one takes any method, but a match that names one ranks higher.
        methods.insert(methods.end(), model::kDefaultMethods.begin(), model::kDefaultMethods.end());
        methods.emplace_back();
      }
    }
    return methods;
  }

  [[nodiscard]] bool by_convention() const {
    return spec_.convention && path_.upstream_origin.empty();
  }

  void AddLayer(bool dedicated) {
    form_.layer = RouteLayer(route_);
    form_.layer.limit_per_virtual_gateway = true;
    if (by_convention()) AddConvention(route_, dedicated, view_, form_);
    LayerProblems problems;
    ResolveLayer(route_, view_, form_.layer, problems);
    for (Problem& problem : problems.unresolved) {
      if (problem.reason != kPending) problem.reason = kInvalid;
      form_.invalid.push_back(std::move(problem));
    }
  }

  void AddBackend() {
    BackendForm& backend = form_.backends.emplace_back();
    backend.backend.set_weight(1);
    if (path_.upstream_origin.empty()) {
      if (absl::StripAsciiWhitespace(path_.upstream).empty()) return;
      backend.target = ResolveUpstream(route_, path_.upstream, view_, form_.unresolved);
      return;
    }
    const Referrer from{route_, "spec.upstreamOrigin", kEffect};
    auto origin =
        ResolveOrigin(from, path_.upstream_origin, path_.tls_verify, view_, form_.unresolved);
    if (!Check(origin.status(), from.field, kEffect) || !origin->has_value()) return;
    ConfigureCluster({}, backend.target.emplace<StaticCluster>(**std::move(origin)).cluster);
  }

  void SetOwnValues(v1::Rule& rule) {
    if (path_.timeout) {
      policy::SetDuration(*path_.timeout, *rule.mutable_timeouts()->mutable_response_head());
    }
    if (path_.cors) {
      model::Cors cors = *path_.cors;
      if (view_.config().cors) cors.expose_headers = view_.config().cors->expose_headers;
      policy::SetCors(cors, *rule.mutable_actions()->mutable_cors());
    }
    // A convention's filter rewrites the path itself, since its rules go by the original.
    if (by_convention() || path_.passthrough ||
        (path_.strip_prefix.empty() && path_.add_prefix.empty())) {
      return;
    }
    v1::PathEdit::Affixes& affixes =
        *rule.mutable_actions()->mutable_rewrite()->mutable_path()->mutable_affixes();
    affixes.set_strip(policy::Rooted(path_.strip_prefix));
    if (!Check(routing::ValidateActions(rule.actions()), "spec.stripPrefix", kEffect)) return;
    affixes.set_add(policy::Rooted(path_.add_prefix));
    Check(routing::ValidateActions(rule.actions()), "spec.addPrefix", kEffect);
  }

  const model::Object& route_;
  const model::OctopusRoute& spec_;
  const model::PathRoute& path_;
  View& view_;
  RuleForm form_;
};

}  // namespace

RuleForm MakeRule(const model::Object& route, bool dedicated, View& view) {
  return RuleBuilder(route, view).Build(dedicated);
}

v1::Match PreflightMatch(const std::vector<std::string>& methods) {
  v1::Match match;
  match.set_method("OPTIONS");
  v1::ValueMatch& origin = *match.add_headers();
  origin.set_name("origin");
  origin.set_regex(".*");
  v1::ValueMatch& asked = *match.add_headers();
  asked.set_name("access-control-request-method");
  const auto quote = [](std::string* out, const std::string& m) { *out += RE2::QuoteMeta(m); };
  asked.set_regex(methods.empty() ? ".*" : absl::StrJoin(methods, "|", quote));
  return match;
}

}  // namespace cuttle::translate::octopus
