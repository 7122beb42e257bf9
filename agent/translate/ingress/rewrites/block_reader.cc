#include "agent/translate/ingress/rewrites/block_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

size_t CountDirectives(const std::vector<Directive>& directives) {
  size_t count = directives.size();
  for (const Directive& directive : directives) count += CountDirectives(directive.block);
  return count;
}

// Without it, no request reaches a backend that nginx would have refused.
bool CannotGuard(const Directive& directive) {
  static const LazyRE2 kNames = {
      R"(\w+_(buffer|buffers|buffers?_size|buffering|timeout|hash_\w+_size|temp_\w+|log))"
      R"(|(gzip|brotli|sub_filter|subs_filter|proxy_cache|open_file_cache|keepalive|log|charset)"
      R"(|proxy_next_upstream|proxy_cookie|opentelemetry|opentracing|lingering|tcp)(_\w+)?)"
      R"(|(proxy|grpc)_(socket_keepalive|ssl_(name|server_name|session_reuse)))"
      R"(|proxy_(http_version|ignore_client_abort|ignore_headers|intercept_errors|no_cache)"
      R"(|redirect|force_ranges)|(port|server_name)_in_redirect|absolute_redirect|add_trailer)"
      R"(|chunked_transfer_encoding|error_page|etag|http2_push(_preload)?|if_modified_since)"
      R"(|resolver|sendfile|server_tokens|ssl_session_\w+|ssl_stapling(_verify)?)"
      R"(|underscores_in_headers|ignore_invalid_headers|uninitialized_variable_warn)"
      R"(|http2_max_(header_size|field_size|requests|concurrent_streams))"};
  static const LazyRE2 kChecks = {"auth_basic|auth_request|modsecurity|(proxy|grpc)_ssl_verify"};
  if (RE2::FullMatch(directive.name, *kChecks)) {
    return directive.args == std::vector<std::string>{"off"};
  }
  return RE2::FullMatch(directive.name, *kNames) && !absl::StrContains(directive.name, "_by_lua");
}

// For the `http` block. It does nothing until another directive names it, which is then refused.
bool OnlyDeclares(const Directive& directive) {
  if (directive.name == "map" || directive.name == "geo" || directive.name == "split_clients") {
    // It could replace a variable that we know.
    return !directive.args.empty() && KnownVariables::SettableName(directive.args.back()).ok();
  }
  // Without a name it takes no request from an Ingress.
  if (directive.name == "server") {
    return std::ranges::count(directive.block, "server_name", &Directive::name) == 0;
  }
  constexpr std::string_view kNames[] = {"limit_conn_zone", "limit_req_zone", "lua_shared_dict",
                                         "upstream"};
  return std::ranges::count(kNames, directive.name) > 0;
}

std::string_view ShortName(const Directive& directive) {
  return std::string_view(directive.name).substr(0, 64);
}

std::string Describe(const Directive& directive, std::string_view cause) {
  return absl::StrCat("line ", directive.line, ", ", absl::CHexEscape(ShortName(directive)), ": ",
                      cause);
}

}  // namespace

Snippet Snippet::Of(const OptionReader& source, std::string_view option) {
  Snippet snippet{source, option};
  if (!source.Has(option)) return snippet;
  // With the space in front, so that lines keep their numbers.
  const std::string& text = source.all().find(option)->second;
  absl::StatusOr<std::vector<Directive>> parsed = absl::InvalidArgumentError(absl::StrCat(
      "it has more than ", kMaxSnippetBytes, " bytes or ", kMaxSnippetDirectives, " directives"));
  if (text.size() <= kMaxSnippetBytes) {
    auto all = ParseSnippet(text);
    if (!all.ok() || CountDirectives(*all) <= kMaxSnippetDirectives) parsed = std::move(all);
  }
  if (parsed.ok()) {
    snippet.directives = *std::move(parsed);
  } else {
    source.NotUnderstood(option, parsed.status().message(), "Correct it.");
  }
  return snippet;
}

struct BlockReader::Handler {
  std::string_view name;
  absl::Status (BlockReader::*read)(const Directive&);
  // Where nginx allows it.
  int contexts;
  size_t min_args;
  size_t max_args;
  bool has_block = false;
};

const BlockReader::Handler* BlockReader::FindHandler(std::string_view name) {
  constexpr int kLocations = kPath | kLocation;
  constexpr int kBlocks = kHttp | kServer | kLocations;
  constexpr int kSteps = kServer | kServerIf | kLocations | kLocationIf;
  constexpr size_t kAny = SIZE_MAX;
  static constexpr Handler kHandlers[] = {
      {"add_header", &BlockReader::AddHeader, kBlocks | kLocationIf, 2, 3},
      {"allow", &BlockReader::AllowOrDeny, kBlocks | kLimitExcept, 1, 1},
      {"auth_request_set", &BlockReader::AuthRequestSet, kBlocks, 2, 2},
      {"break", &BlockReader::Break, kSteps, 0, 0},
      {"default_type", &BlockReader::DefaultType, kBlocks, 1, 1},
      {"deny", &BlockReader::AllowOrDeny, kBlocks | kLimitExcept, 1, 1},
      {"expires", &BlockReader::Expires, kBlocks | kLocationIf, 1, 2},
      {"grpc_hide_header", &BlockReader::HideOrPassHeader, kBlocks, 1, 1},
      {"grpc_pass_header", &BlockReader::HideOrPassHeader, kBlocks, 1, 1},
      {"grpc_set_header", &BlockReader::ProxySetHeader, kBlocks, 2, 2},
      {"if", &BlockReader::If, kServer | kLocations, 1, kAny, true},
      {"internal", &BlockReader::Internal, kLocations, 0, 0},
      {"limit_except", &BlockReader::LimitExcept, kLocations, 1, kAny, true},
      {"location", &BlockReader::NestedLocation, kServer | kPath, 1, 2, true},
      {"more_clear_headers", &BlockReader::MoreHeaders, kBlocks | kLocationIf, 1, kAny},
      {"more_clear_input_headers", &BlockReader::MoreHeaders, kBlocks | kLocationIf, 1, kAny},
      {"more_set_headers", &BlockReader::MoreHeaders, kBlocks | kLocationIf, 1, kAny},
      {"more_set_input_headers", &BlockReader::MoreHeaders, kBlocks | kLocationIf, 1, kAny},
      {"proxy_hide_header", &BlockReader::HideOrPassHeader, kBlocks, 1, 1},
      {"proxy_pass_header", &BlockReader::HideOrPassHeader, kBlocks, 1, 1},
      {"proxy_set_header", &BlockReader::ProxySetHeader, kBlocks, 2, 2},
      {"return", &BlockReader::Return, kSteps, 1, 2},
      {"rewrite", &BlockReader::Rewrite, kSteps, 2, 3},
      {"set", &BlockReader::Set, kSteps, 2, 2},
  };
  const auto* found = std::ranges::find(kHandlers, name, &Handler::name);
  return found == std::end(kHandlers) ? nullptr : found;
}

void BlockReader::Read(const std::vector<Directive>& directives, Context context) {
  context_ = context;
  for (const Directive& directive : directives) {
    if (const absl::Status status = Read(directive); !status.ok()) {
      snippet_.source.NotUnderstood(snippet_.option, Describe(directive, status.message()),
                                    "Change or remove it.", absl::CHexEscape(ShortName(directive)));
    }
  }
}

absl::Status BlockReader::Read(const Directive& directive) {
  const Handler* handler = FindHandler(directive.name);
  if (handler == nullptr) {
    // Each path has a limit of its own, which replaces this one.
    const bool replaced = directive.name == "client_max_body_size" && context_ <= kServer;
    if ((CannotGuard(directive) && !directive.has_block) || replaced ||
        (context_ == kHttp && OnlyDeclares(directive))) {
      return Ignore(directive, "it is not supported and guards nothing");
    }
    return absl::UnimplementedError("it is not supported");
  }
  if ((handler->contexts & context_) == 0) {
    return absl::InvalidArgumentError("it is not supported in this block");
  }
  if (directive.args.size() < handler->min_args || directive.args.size() > handler->max_args) {
    return absl::InvalidArgumentError("it has the wrong number of arguments");
  }
  if (directive.has_block != handler->has_block) {
    return absl::InvalidArgumentError(directive.has_block ? "it takes no block"
                                                          : "it needs a block");
  }
  return (this->*handler->read)(directive);
}

Block BlockReader::ReadInner(const Directive& directive, Context context) const {
  Block inner;
  BlockReader(snippet_, variables_, grpc_, inner).Read(directive.block, context);
  return inner;
}

absl::Status BlockReader::Ignore(const Directive& directive, std::string_view cause) const {
  snippet_.source.Ignored(snippet_.option, Describe(directive, cause),
                          "The rest applies. Remove that directive.");
  return absl::OkStatus();
}

}  // namespace cuttle::translate::ingress
