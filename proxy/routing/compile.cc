#include "proxy/routing/compile.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proxy/routing/unknown_fields.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

template <typename T>
std::unique_ptr<const T> Keep(absl::StatusOr<T> compiled, absl::Status& problem) {
  problem.Update(compiled.status());
  return compiled.ok() ? std::make_unique<const T>(*std::move(compiled)) : nullptr;
}

std::string_view EndpointsOf(const v1::Backend& backend) {
  return backend.endpoints().empty() ? backend.cluster() : backend.endpoints();
}

// A collision only makes the guard check refuse more.
uint32_t EndpointsHash(const v1::Backend& backend) {
  const std::string_view name = EndpointsOf(backend);
  return name.empty() ? 0 : absl::HashOf(name) | 1;
}

// Each field that is one message and is not compiled, so that a new setting needs no edit here.
std::unique_ptr<const v1::Rule> SettingsOf(const v1::Rule& rule) {
  const google::protobuf::Reflection& reflection = *v1::Rule::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(rule, &fields);
  auto settings = std::make_unique<v1::Rule>();
  for (const auto* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr) continue;
    if (field->name() == "actions" || field->name() == "affinity") continue;
    reflection.MutableMessage(settings.get(), field)->CopyFrom(reflection.GetMessage(rule, field));
  }
  return settings->ByteSizeLong() == 0 ? nullptr : std::move(settings);
}

uint32_t RewriteInstructions(const Actions* actions) {
  if (actions == nullptr) return 0;
  const PathEdit& edit = actions->redirect ? actions->redirect->path : actions->rewrite.path;
  return edit.regex ? edit.regex->ProgramSize() : 0;
}

absl::Status CompileRule(const v1::Rule& source, FindCluster find_cluster, FindFilter find_filter,
                         Rule& rule) {
  absl::Status problem;
  const auto add_filters = [&](const auto& names, Filters& filters) {
    for (const std::string& name : names) filters.push_back(find_filter(name));
  };
  add_filters(source.early_filters(), rule.filters);
  rule.early_filters = rule.filters.size();
  add_filters(source.filters(), rule.filters);
  rule.builtin = static_cast<Rule::Builtin>(source.builtin());

  for (const v1::Match& match : source.matches()) {
    // A rule with anything unknown has been marked as failed.
    const bool known = source.failure().empty() || CheckKnown(match).ok();
    absl::StatusOr<Match> compiled = known ? CompileMatch(match) : CompileUnknownMatch(match);
    problem.Update(compiled.status());
    if (compiled.ok()) rule.matches.push_back(*std::move(compiled));
    rule.grpc |= match.has_grpc();
  }
  if (source.matches().empty()) rule.matches.emplace_back();
  for (Match& match : rule.matches) match.rule = &rule;

  if (source.has_actions())
    rule.actions = Keep(CompileActions(source.actions(), find_cluster), problem);
  if (source.has_affinity()) rule.affinity = Keep(CompileAffinity(source.affinity()), problem);
  for (const v1::Backend& backend : source.backends()) {
    rule.total_weight += backend.weight();
    rule.backends.push_back({
        .cluster = backend.cluster().empty() ? nullptr : find_cluster(backend.cluster()),
        .weight = backend.weight(),
        .endpoints_hash = EndpointsHash(backend),
        .is_own = EndpointsOf(backend).starts_with(absl::StrCat(rule.route->tenant(), "/")),
        .fallback = backend.fallback(),
        .actions = backend.has_actions()
                       ? Keep(CompileActions(backend.actions(), find_cluster), problem)
                       : nullptr,
    });
    add_filters(backend.filters(), rule.backends.back().filters);
    if (backend.has_affinity() && !source.has_affinity()) {
      rule.backends.back().affinity = Keep(CompileAffinity(backend.affinity()), problem);
      rule.backends_have_affinity = true;
    }
  }
  rule.rewrite_instructions = RewriteInstructions(rule.actions.get());
  for (const Backend& backend : rule.backends) {
    rule.rewrite_instructions =
        std::max(rule.rewrite_instructions, RewriteInstructions(backend.actions.get()));
  }

  rule.request_timeout = io::DurationOr(source.timeouts().request(), rule.request_timeout);
  rule.idle_timeout = io::DurationOr(source.timeouts().idle(), rule.idle_timeout);
  rule.own_settings = SettingsOf(source);

  rule.failed = !source.failure().empty() || !problem.ok();
  rule.guards = CompileGuards(source, rule, find_filter);
  return problem;
}

}  // namespace

std::shared_ptr<Route> CompileRoute(const std::string& name, const v1::Route& route,
                                    FindCluster find_cluster, FindFilter find_filter,
                                    absl::Status& problem) {
  auto compiled = std::make_shared<Route>();
  compiled->name = name;
  compiled->source = absl::StrCat(route.source().namespace_(), "/", route.source().name());
  compiled->priority = route.priority();
  compiled->origin = route.origin();
  compiled->generic_errors = route.error_style() == v1::Route::ERROR_STYLE_GENERIC;
  compiled->untrusted = route.untrusted();
  compiled->pre_routing = route.pre_routing();
  compiled->created = route.created();
  for (const v1::Attachment& attachment : route.attachments()) {
    if (attachment.hostnames().empty())
      compiled->attachments.push_back({attachment.listener(), ""});
    for (const std::string& hostname : attachment.hostnames()) {
      compiled->attachments.push_back({attachment.listener(), absl::AsciiStrToLower(hostname)});
    }
  }
  // Matches point to their rules, which must not move.
  compiled->rules.resize(route.rules_size());
  for (int i = 0; i < route.rules_size(); ++i) {
    compiled->rules[i].route = compiled.get();
    compiled->rules[i].name =
        route.rules(i).name().empty() ? absl::StrCat(i) : route.rules(i).name();
    if (const absl::Status status =
            CompileRule(route.rules(i), find_cluster, find_filter, compiled->rules[i]);
        !status.ok()) {
      problem.Update(
          absl::InvalidArgumentError(absl::StrCat("rules[", i, "]: ", status.message())));
    }
  }
  return compiled;
}

}  // namespace cuttle::routing
