#include "agent/translate/ingress/rewrites/rewrites.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/translate/ingress/rewrites/block_headers.h"
#include "agent/translate/ingress/rewrites/block_reader.h"
#include "agent/translate/ingress/rewrites/blocklists.h"
#include "agent/translate/ingress/rewrites/cors.h"
#include "agent/translate/ingress/rewrites/header_options.h"
#include "agent/translate/ingress/rewrites/proxy_options.h"
#include "agent/translate/ingress/rewrites/redirects.h"
#include "agent/translate/ingress/rewrites/snippet_locations.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

using Role = Location::Role;

// The redirect to "/a/" is an answer of that path's location.
OptionReader AnnotationsFor(const Location& location) {
  return location.role == Role::kAddSlash ? location.server.AnnotationsOf(&location.ingress)
                                          : location.annotations;
}

void CheckAliases(const Location& location) {
  const std::vector<std::string>& aliases = location.ingress.as<model::Ingress>().aliases;
  for (const std::string_view item : absl::StrSplit(location.annotations.Text("server-alias"),
                                                    absl::ByAnyChar(", \t\n"), absl::SkipEmpty())) {
    if (std::ranges::binary_search(aliases, absl::AsciiStrToLower(item))) continue;
    return location.annotations.Ignored(
        "server-alias",
        absl::StrCat("an alias is no hostname, or comes after the first ", model::kMaxAliases),
        "The others apply. Write it as NAME or *.NAME, or give it a rule of its own.");
  }
}

// As in ingress-nginx, a host has only the first. The others may well hold guards.
void CheckServerSnippet(const Location& location) {
  constexpr std::string_view kName = "server-snippet";
  const OptionReader host_wide = location.server.HostWide(kName);
  if (!location.annotations.Has(kName) || host_wide.source() == nullptr ||
      location.annotations.Text(kName) == host_wide.Text(kName)) {
    return;
  }
  location.annotations.Ignored(
      kName, absl::StrCat(host_wide.source()->key.ToString(), " sets it for the whole host"),
      "Merge the two there.");
}

// These lists are rules of the location, so it inherits none.
bool HasAddressLists(const Location& location) {
  return location.forwards() &&
         (location.annotations.Has("allowlist-source-range") ||
          location.Inherited("whitelist-source-range").Has("whitelist-source-range") ||
          location.Inherited("denylist-source-range").Has("denylist-source-range"));
}

// nginx edits input headers before anything else reads them, and we once the guards have passed.
void CheckInputEdits(const Location& location, const Nodes& input, const Block& block) {
  if (input.empty()) return;
  const OptionReader& annotations = location.annotations;
  bool read_later = annotations.Has("auth-url") || annotations.Has("auth-type") ||
                    (location.server.config.Has("global-auth-url") &&
                     annotations.Flag("enable-global-auth", true));
  for (const model::Node& edit : input) {
    const std::string variable = VariableOfHeader(edit["name"].text).substr(1);
    read_later |= std::ranges::any_of(block.proxy_headers, [&](const Assignment& header) {
      return absl::StrContainsIgnoreCase(header.value, variable);
    });
  }
  if (!read_later) return;
  annotations.NotUnderstood(
      "configuration-snippet",
      "a snippet of this path, its host or the ConfigMap edits input headers, which authentication "
      "and $http_ variables would see unedited",
      "Use proxy_set_header.", "more_set_input_headers");
}

// Whether a text of the setting may read what a regular expression has captured.
bool ReadsGroups(const model::Node& setting) {
  static const LazyRE2 kGroup = {R"(\$\{?[1-9])"};
  return (absl::StrContains(setting.text, '$') && RE2::PartialMatch(setting.text, *kGroup)) ||
         std::ranges::any_of(setting.children, ReadsGroups);
}

// The location's own pattern, if it must be searched for again to set its groups.
std::string_view RegexWithGroupsInUse(const Location& location, const Nodes& steps,
                                      const model::Node& headers) {
  const auto& matches = location.rule.rule.matches();
  if (matches.empty()) return "";
  const std::string_view regex = matches.rbegin()->path_search().regex();
  // A rewrite reads its own.
  const auto reads = [](const model::Node& step) {
    return step.Find("rewrite") == nullptr && ReadsGroups(step);
  };
  const bool in_use =
      absl::StrContains(regex, "(?P<") || ReadsGroups(headers) || std::ranges::any_of(steps, reads);
  return in_use ? regex : "";
}

// nginx runs none of a location's steps for those, so they get 403 and not its `return`.
bool DeniesOtherMethods(const Location& location) {
  if (!location.method_limit || location.annotations.Has("satisfy")) return false;
  const AddressRule& first = location.method_limit->rules.front();
  return !first.allow && first.range == "all";
}

// nginx goes by the extension of the request's path, which a block like this one spells out.
std::string_view MediaTypeOf(const Location& location, std::string_view fallback) {
  constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {".css", "text/css"},          {".html", "text/html"}, {".js", "application/javascript"},
      {".json", "application/json"}, {".txt", "text/plain"}, {".xml", "text/xml"}};
  std::string_view path =
      location.block != nullptr ? location.block->directive.args.back() : location.path;
  if (path.ends_with('$')) path.remove_suffix(1);
  for (const auto& [extension, type] : kTypes) {
    if (path.ends_with(extension)) return type;
  }
  return fallback;
}

}  // namespace

Rewriter::Rewriter(Server& server) : server_(server) { ReadServer(); }

void Rewriter::ReadServer() {
  const OptionReader& config = server_.config;
  const OptionReader annotations = server_.HostWide("server-snippet");
  const bool redirects = server_.host.role == model::IngressHost::Role::kRedirect;
  const OptionReader none = server_.AnnotationsOf(nullptr);
  const Snippet http = Snippet::Of(config, "http-snippet");
  const Snippet own = Snippet::Of(
      IsPermitted(annotations, "server-snippet", config) ? annotations : none, "server-snippet");
  const Snippet shared = Snippet::Of(redirects ? none : config, "server-snippet");
  for (const Snippet* snippet : {&http, &own, &shared})
    server_variables_.Declare(snippet->directives);
  // The ConfigMap's headers may read what its location-snippet sets.
  server_variables_.Declare(Snippet::Of(config, "location-snippet").directives);

  Block http_block = ReadResponseOptions(server_, server_variables_);
  BlockReader(http, server_variables_, false, http_block).Read(BlockReader::kHttp);
  global_request_headers_ = ReadGlobalRequestHeaders(server_, server_variables_);

  server_block_.steps = BlocklistSteps(config);
  BlockReader(own, server_variables_, false, server_block_).Read(BlockReader::kServer);
  Append(AppRootSteps(server_, server_variables_), server_block_.steps);
  BlockReader(shared, server_variables_, false, server_block_).Read(BlockReader::kServer);
  server_block_.locations = PlaceInServer(server_block_.locations, server_.host.regex_mode);
  server_block_.Inherit(http_block);
  server_block_.headers = Nest(std::move(http_block.headers), server_block_.headers);
  const Constants constants(server_);
  for (model::Node& step : server_block_.steps) constants.Fold(step);
}

std::vector<SnippetLocation> Rewriter::FindServerLocations(const model::Object& ingress) const {
  // The default host may have no oldest. Then each of its Ingresses has the ConfigMap's blocks.
  const bool is_oldest = server_.host.oldest.value_or(ingress.key) == ingress.key;
  const auto is_others = [&](const SnippetLocation& block) {
    const model::Object* source = block.source.source();
    return source == server_.config.source() ? !is_oldest : source->key != ingress.key;
  };
  std::vector<SnippetLocation> blocks;
  std::ranges::remove_copy_if(server_block_.locations, std::back_inserter(blocks), is_others);
  return blocks;
}

std::vector<SnippetLocation> Rewriter::ReadSnippets(Location& location) {
  block_ = {};
  variables_ = server_variables_;
  if (location.role == Role::kSnippet) {
    ReadBlock(*location.block);
  } else if (location.role != Role::kWwwRedirect) {
    ReadPath(location, AnnotationsFor(location));
  }
  const bool inherits_rules = block_.address_rules.empty();
  block_.Inherit(server_block_);
  if (location.role == Role::kAddSlash || location.role == Role::kWwwRedirect) {
    // It answers before anything else of the location happens.
    block_ = {.headers = std::move(block_.headers)};
    return {};
  }
  if (!inherits_rules || !HasAddressLists(location)) location.address_rules = block_.address_rules;
  location.method_limit = block_.method_limit;
  if (!location.forwards()) return {};
  location.reads_auth_response = !block_.auth_variables.empty();
  if (block_.locations.empty()) return {};
  path_block_ = block_;
  path_variables_ = variables_;
  return PlaceInPath(block_.locations, location.rule.rule);
}

void Rewriter::ReadPath(const Location& location, const OptionReader& annotations) {
  for (const auto& [name, value] : annotations.all())
    IsPermitted(annotations, name, server_.config);
  CheckAliases(location);
  CheckServerSnippet(location);
  const Snippet own = Snippet::Of(annotations, "configuration-snippet");
  const Snippet shared = Snippet::Of(server_.config, "location-snippet");
  variables_.Declare(own.directives);
  if (server_.host.regex_mode) variables_.DeclareGroups(location.path);
  const bool grpc = absl::StartsWithIgnoreCase(annotations.Text("backend-protocol"), "GRPC");

  AddCorsBranches(annotations, block_);
  BlockReader(own, variables_, grpc, block_).Read(BlockReader::kPath);
  BlockReader(shared, variables_, grpc, block_).Read(BlockReader::kPath);
  Append(CustomHeaderEdits(annotations, server_), block_.headers.set);
}

void Rewriter::ReadBlock(const SnippetLocation& block) {
  const bool in_path = block.option != "server-snippet";
  if (in_path) variables_ = path_variables_;
  const Snippet snippet{block.source, block.option, block.directive.block};
  BlockReader(snippet, variables_, false, block_).Read(BlockReader::kLocation);
  if (!in_path) return;
  block_.Inherit(path_block_);
  block_.headers = Nest(path_block_.headers, block_.headers);
}

void Rewriter::AddRewrites(Location& location) {
  const Constants constants(location);
  Append(RedirectSteps(location, variables_), block_.steps);
  // As a refusal, it also keeps other spellings of the path from the backend.
  if (location.role == Role::kSnippet && block_.steps.empty() && location.address_rules.empty() &&
      !location.method_limit) {
    block_.steps.push_back(ReturnStep(404));
  }
  const auto set = [&](std::string_view setting, model::Node value) {
    if (value.is_null()) return;
    constants.Fold(value);
    location.SetShared(setting, std::move(value));
  };
  model::Node headers = Headers(location);
  set("transform.ingress", Transform(location, headers));
  set("headers.ingress", std::move(headers));
  if (location.forwards()) {
    set("bodyLimit.ingress", BodyLimitOf(location));
    set("relocate.ingress", RelocationOf(location, variables_));
  } else {
    location.rule.rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
  }
}

model::Node Rewriter::Headers(const Location& location) {
  HeaderEdits edits = MergeBlockHeaders(server_block_, block_);
  model::Node setting;
  if (location.forwards()) {
    CheckInputEdits(location, edits.request, block_);
    Nodes assignments;
    for (const auto& [name, value] : location.variables)
      assignments.push_back(AssignmentOf(name, value));
    for (const auto& [name, value] : block_.auth_variables)
      assignments.push_back(AssignmentOf(name, value));
    SetList(setting, "variables", std::move(assignments));
    std::vector<Assignment> extra = global_request_headers_;
    Append(block_.proxy_headers, extra);
    SetList(setting, "request",
            RequestEdits(location, std::move(edits.request), extra, variables_));
  }
  Nodes response = BaseResponseEdits(location, block_);
  Append(edits.response, response);
  SetList(setting, "response", std::move(response));
  return setting;
}

model::Node Rewriter::Transform(const Location& location, const model::Node& headers) {
  Nodes& steps = block_.steps;
  if (const std::string_view regex = RegexWithGroupsInUse(location, steps, headers);
      !regex.empty()) {
    steps.insert(steps.begin(), When({Matches("$uri", regex)}, {}));
  }
  if (Answers(steps) && DeniesOtherMethods(location)) {
    Nodes others;
    for (const std::string& method : location.method_limit->except) {
      others.push_back(Not(Equals("$request_method", method)));
    }
    steps.insert(steps.begin(), When(others, StopStep()));
  }
  const bool refuses = Answers(server_block_.steps, 400) || Answers(steps, 400);
  model::Node setting;
  SetList(setting, "firstSteps", server_block_.steps);
  SetList(setting, "steps", std::move(steps));
  SetList(setting, "lastSteps", HttpsRedirectSteps(location));
  if (setting.is_null()) return setting;
  const std::string base = RedirectBase(server_, AnnotationsFor(location));
  if (!base.empty()) model::Set(setting, "redirectBase", model::String(base));
  const std::string& type =
      block_.default_type.empty() ? server_block_.default_type : block_.default_type;
  model::Set(setting, "contentType", model::String(MediaTypeOf(location, type)));
  model::Set(setting, "guard", model::Bool(refuses));
  return setting;
}

void CheckConfigSnippets(Server& server) {
  const Rewriter rewriter(server);
  const Snippet snippet = Snippet::Of(server.config, "location-snippet");
  KnownVariables variables;
  variables.Declare(snippet.directives);
  variables.Declare(Snippet::Of(server.config, "server-snippet").directives);
  Block block;
  BlockReader(snippet, variables, false, block).Read(BlockReader::kPath);
}

}  // namespace cuttle::translate::ingress
