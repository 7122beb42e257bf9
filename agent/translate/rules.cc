#include "agent/translate/rules.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate {
namespace {

using google::protobuf::RepeatedPtrField;

constexpr std::string_view kRulePrefix = "spec.rules[";
constexpr std::string_view kUnsupportedValue = "UnsupportedValue";
constexpr int kDefaultRetries = 2;

void SetDuration(model::Duration value, google::protobuf::Duration& duration) {
  duration.set_seconds(value.count() / 1000);
  duration.set_nanos(static_cast<int32_t>(value.count() % 1000) * 1'000'000);
}

// Of header names that differ only in case, the first counts.
void AddValueMatches(const std::vector<model::ValueMatch>& matches, bool fold_case,
                     RepeatedPtrField<v1::ValueMatch>& out) {
  for (const model::ValueMatch& match : matches) {
    const std::string name = fold_case ? absl::AsciiStrToLower(match.name) : match.name;
    if (std::ranges::any_of(out, [&](const v1::ValueMatch& m) { return m.name() == name; })) {
      continue;
    }
    v1::ValueMatch& added = *out.Add();
    added.set_name(name);
    if (match.regex) {
      added.set_regex(match.value);
    } else {
      added.set_exact(match.value);
    }
  }
}

v1::Match TranslateMatch(const model::Match& match) {
  using Type = model::Match::Type;
  v1::Match out;
  if (match.type == Type::kGrpc || match.type == Type::kGrpcRegex) {
    const bool regex = match.type == Type::kGrpcRegex;
    // A leading dot only says that the name is fully qualified.
    out.mutable_grpc()->set_service(regex ? match.path : absl::StripPrefix(match.path, "."));
    out.mutable_grpc()->set_method(match.method);
    out.mutable_grpc()->set_regex(regex);
  } else {
    if (match.type == Type::kExact) out.set_exact_path(match.path);
    if (match.type == Type::kRegex) out.set_path_regex(match.path);
    if (match.type == Type::kPrefix) {
      out.set_path_prefix(match.path == "/" ? "/" : absl::StripSuffix(match.path, "/"));
    }
    out.set_method(match.method);
  }
  AddValueMatches(match.headers, /*fold_case=*/true, *out.mutable_headers());
  AddValueMatches(match.query, /*fold_case=*/false, *out.mutable_query());
  return out;
}

void SetPathEdit(const model::PathModifier& path, v1::PathEdit& edit) {
  if (path.prefix) {
    edit.set_prefix(path.value);
  } else {
    edit.set_full_path(path.value);
  }
}

void SetRedirect(const model::Redirect& redirect, v1::Redirect& out) {
  out.set_status(redirect.status);
  out.set_scheme(redirect.scheme);
  out.set_hostname(redirect.hostname);
  out.set_port(redirect.port);
  if (redirect.path) SetPathEdit(*redirect.path, *out.mutable_path());
}

void SetRewrite(const model::Rewrite& rewrite, v1::Rewrite& out) {
  out.set_hostname(rewrite.hostname);
  if (rewrite.path) SetPathEdit(*rewrite.path, *out.mutable_path());
}

void SetCors(const model::Cors& cors, v1::Cors& out) {
  out.mutable_allow_origins()->Assign(cors.allow_origins.begin(), cors.allow_origins.end());
  out.mutable_allow_methods()->Assign(cors.allow_methods.begin(), cors.allow_methods.end());
  out.mutable_allow_headers()->Assign(cors.allow_headers.begin(), cors.allow_headers.end());
  out.mutable_expose_headers()->Assign(cors.expose_headers.begin(), cors.expose_headers.end());
  out.set_allow_credentials(cors.allow_credentials);
  out.set_max_age_seconds(cors.max_age);
}

absl::Status SetHeaderEdits(const model::HeaderModifier& modifier, v1::HeaderEdits& edits) {
  std::map<std::string, const void*> lists;
  std::string repeated;
  // Within a list the first of a name counts. Across lists the specification allows only one.
  const auto is_first = [&](const std::string& name, const void* list) {
    const auto [entry, added] = lists.emplace(absl::AsciiStrToLower(name), list);
    if (entry->second != list) repeated = name;
    return added;
  };
  const auto add = [&](const std::vector<model::Header>& list, RepeatedPtrField<v1::Header>& out) {
    for (const model::Header& header : list) {
      if (!is_first(header.name, &list)) continue;
      v1::Header& added = *out.Add();
      added.set_name(header.name);
      added.set_value(header.value);
    }
  };
  add(modifier.set, *edits.mutable_set());
  add(modifier.add, *edits.mutable_add());
  for (const std::string& name : modifier.remove) {
    if (is_first(name, &modifier.remove)) edits.add_remove(name);
  }
  if (repeated.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the header ", repeated, " is in more than one of set, add and remove"));
}

// Rules must not overwrite each other's cookie, and replicas must agree, so this is FNV-1a of the
// rule's place.
std::string DefaultSessionName(const model::ObjectKey& route, std::string_view rule) {
  uint32_t hash = 2166136261;
  for (const unsigned char c : absl::StrCat(route.ToString(), "/", rule)) {
    hash = (hash ^ c) * 16777619;
  }
  return absl::StrFormat("cuttle-session-%08x", hash);
}

class RuleTranslator {
 public:
  RuleTranslator(const model::Object& route, size_t index, BackendResolver& backends,
                 RulesResult& result)
      : route_(route),
        spec_(route.as<model::Route>().rules[index]),
        field_(absl::StrCat(kRulePrefix, index, "]")),
        requests_(route.key.kind == model::Kind::kHttpRoute ||
                  route.key.kind == model::Kind::kGrpcRoute),
        backends_(backends),
        result_(result),
        invalid_(UnsupportedIn(route, field_, kUnsupportedValue, "The rule is not applied.")) {}

  v1::Rule Translate() {
    v1::Rule rule;
    rule.set_name(spec_.name);
    AddMatches(rule);
    if (!spec_.filters.empty() && !SetActions(spec_.filters, field_, *rule.mutable_actions())) {
      rule.set_failure(result_.unresolved.back().message);
    }
    for (size_t i = 0; i < spec_.backends.size(); ++i) AddBackend(i, *rule.add_backends());
    SetTimeoutsAndRetry(rule);
    if (spec_.session) SetAffinity(*spec_.session, *rule.mutable_affinity());
    return rule;
  }

  // Why the rule cannot be honoured.
  [[nodiscard]] const Problems& invalid() const { return invalid_; }

 private:
  bool Check(const absl::Status& status, std::string_view field,
             std::string_view effect = "the rule answers 500") {
    if (!status.ok()) {
      invalid_.push_back({std::string(kUnsupportedValue),
                          absl::StrCat(field, ": ", absl::StripSuffix(status.message(), "."),
                                       ", so ", effect, ".")});
    }
    return status.ok();
  }

  void AddMatches(v1::Rule& rule) {
    for (size_t i = 0; i < spec_.matches.size(); ++i) {
      const std::string field = absl::StrCat(field_, ".matches[", i, "]");
      if (std::ranges::any_of(route_.unsupported, [&](const model::Unsupported& unsupported) {
            return unsupported.field.starts_with(field);
          })) {
        continue;
      }
      v1::Match match = TranslateMatch(spec_.matches[i]);
      if (Check(routing::ValidateMatch(match), field, "the rule is not applied")) {
        *rule.add_matches() = std::move(match);
      }
    }
  }

  // Returns false if a filter is missing, which must not be skipped.
  bool SetActions(const std::vector<model::Filter>& filters, const std::string& owner,
                  v1::Actions& actions) {
    Problems missing;
    for (size_t i = 0; i < filters.size(); ++i) {
      const model::Filter& filter = filters[i];
      const std::string field = absl::StrCat(owner, ".filters[", i, "]");
      v1::Actions action;
      if (const auto* headers = std::get_if<model::HeaderModifier>(&filter)) {
        Check(SetHeaderEdits(*headers, headers->response ? *action.mutable_response_headers()
                                                         : *action.mutable_request_headers()),
              field);
      } else if (const auto* redirect = std::get_if<model::Redirect>(&filter)) {
        SetRedirect(*redirect, *action.mutable_redirect());
      } else if (const auto* rewrite = std::get_if<model::Rewrite>(&filter)) {
        SetRewrite(*rewrite, *action.mutable_rewrite());
      } else if (const auto* cors = std::get_if<model::Cors>(&filter)) {
        SetCors(*cors, *action.mutable_cors());
      } else if (const auto* mirror = std::get_if<model::Mirror>(&filter)) {
        AddMirror(*mirror, field, action);
      } else if (const auto* extension = std::get_if<model::Ref>(&filter)) {
        missing.push_back(Referrer{route_, field + ".extensionRef", "its requests get 500"}.Fail(
            "InvalidKind",
            absl::StrCat("the kind ", extension->QualifiedKind(), " is not supported"),
            "Remove the filter."));
      }
      if (Check(routing::ValidateActions(action), field)) actions.MergeFrom(action);
    }
    std::ranges::copy(missing, std::back_inserter(result_.unresolved));
    return missing.empty();
  }

  void AddMirror(const model::Mirror& mirror, const std::string& field, v1::Actions& actions) {
    const std::string cluster = backends_.Resolve(
        {route_, field + ".requestMirror.backendRef", "nothing is mirrored to it"}, mirror.target,
        mirror.port, result_.unresolved);
    if (cluster.empty()) return;
    v1::Mirror& out = *actions.add_mirrors();
    out.set_cluster(cluster);
    if (mirror.numerator < mirror.denominator) {
      out.set_numerator(mirror.numerator);
      out.set_denominator(mirror.denominator);
    }
  }

  void AddBackend(size_t index, v1::Backend& out) {
    const model::Backend& backend = spec_.backends[index];
    const std::string field = absl::StrCat(field_, ".backendRefs[", index, "]");
    const std::string_view effect = requests_ ? "its requests get 500" : "its traffic is refused";
    out.set_cluster(backends_.Resolve({route_, field, effect}, backend.target, backend.port,
                                      result_.unresolved));
    out.set_weight(backend.weight);
    if (!backend.filters.empty() && !SetActions(backend.filters, field, *out.mutable_actions())) {
      out.clear_cluster();
    }
    if (out.cluster().empty()) out.clear_actions();
  }

  void SetTimeoutsAndRetry(v1::Rule& rule) const {
    if (spec_.request_timeout != model::Duration()) {
      SetDuration(spec_.request_timeout, *rule.mutable_timeouts()->mutable_request());
    }
    if (spec_.backend_timeout != model::Duration()) {
      SetDuration(spec_.backend_timeout, *rule.mutable_timeouts()->mutable_attempt());
    }
    if (!spec_.retry) return;
    v1::Retry& retry = *rule.mutable_retry();
    retry.set_attempts(spec_.retry->attempts == 0 ? kDefaultRetries : spec_.retry->attempts);
    for (const int code : spec_.retry->codes) retry.add_statuses(code);
    if (spec_.retry->backoff) SetDuration(*spec_.retry->backoff, *retry.mutable_backoff());
  }

  void SetAffinity(const model::SessionPersistence& session, v1::Affinity& affinity) {
    std::string name = session.name;
    if (name.empty()) {
      name = session.header
                 ? "cuttle-session"
                 : DefaultSessionName(route_.key, spec_.name.empty() ? field_ : spec_.name);
    }
    if (session.header) {
      affinity.set_header(name);
    } else {
      affinity.set_cookie(name);
    }
    if (session.lifetime) SetDuration(*session.lifetime, *affinity.mutable_lifetime());
    affinity.set_permanent_cookie(session.permanent);
    Check(routing::ValidateAffinity(affinity), field_ + ".sessionPersistence");
  }

  const model::Object& route_;
  const model::Rule& spec_;
  std::string field_;
  bool requests_;
  BackendResolver& backends_;
  RulesResult& result_;
  Problems invalid_;
};

}  // namespace

RulesResult TranslateRules(const model::Object& route, BackendResolver& backends) {
  const std::vector<model::Rule>& specs = route.as<model::Route>().rules;
  const Problems whole_route =
      UnsupportedOutside(route, kRulePrefix, kUnsupportedValue, "No rule is applied.");
  RulesResult result{.invalid = whole_route};
  for (size_t i = 0; i < specs.size(); ++i) {
    RuleTranslator translator(route, i, backends, result);
    v1::Rule rule = translator.Translate();
    std::ranges::copy(translator.invalid(), std::back_inserter(result.invalid));
    if (const Problems& invalid = whole_route.empty() ? translator.invalid() : whole_route;
        !invalid.empty()) {
      result.invalid_rules.push_back(i);
      rule.set_failure(invalid.front().message);
    }
    // With no match left, the rule would take every request.
    if (rule.matches().empty() && !specs[i].matches.empty()) continue;
    if (!rule.failure().empty()) {
      rule.clear_actions();
      rule.clear_backends();
      rule.clear_affinity();
    }
    *result.route.add_rules() = std::move(rule);
  }
  return result;
}

}  // namespace cuttle::translate
