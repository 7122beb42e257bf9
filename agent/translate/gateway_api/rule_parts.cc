#include "agent/translate/gateway_api/rule_parts.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate::gateway_api {
namespace {

using google::protobuf::RepeatedPtrField;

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

void SetPathEdit(const model::PathModifier& path, v1::PathEdit& edit) {
  if (path.prefix) {
    edit.set_prefix(path.value);
  } else {
    edit.set_full_path(path.value);
  }
}

}  // namespace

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

// A gRPC match that names neither a service nor a method fits any request, and ranks below the
// HTTPRoutes of its host. A second match takes the gRPC requests ahead of their rules for "/".
void AddMatch(v1::Match match, v1::Rule& rule) {
  const bool unspecific =
      match.has_grpc() && match.grpc().service().empty() && match.grpc().method().empty() &&
      std::ranges::count(match.headers(), "content-type", &v1::ValueMatch::name) == 0;
  *rule.add_matches() = match;
  if (!unspecific) return;
  v1::ValueMatch& header = *match.add_headers();
  header.set_name("content-type");
  header.set_regex(routing::kGrpcContentTypes);
  *rule.add_matches() = std::move(match);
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

std::vector<std::string> TakeHarmlessHeaders(model::HeaderModifier& modifier) {
  constexpr std::string_view kHarmless[] = {"cdn-loop",        "connection", "http2-settings",
                                            "keep-alive",      "te",         "upgrade",
                                            "proxy-connection"};
  std::vector<std::string> taken;
  const auto take = [&](const std::string& name) {
    const bool harmless = std::ranges::count(kHarmless, absl::AsciiStrToLower(name)) > 0;
    if (harmless) taken.push_back(name);
    return harmless;
  };
  std::erase_if(modifier.set, [&](const model::Header& header) { return take(header.name); });
  std::erase_if(modifier.add, [&](const model::Header& header) { return take(header.name); });
  std::erase_if(modifier.remove, [&](const std::string& name) {
    // Whoever removes Upgrade counts on there being no WebSockets. The other two are never sent, so
    // removing them is honoured.
    const std::string lower = absl::AsciiStrToLower(name);
    return lower != "upgrade" && lower != "keep-alive" && lower != "proxy-connection" && take(name);
  });
  return taken;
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

}  // namespace cuttle::translate::gateway_api
