#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "proxy/http/target.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

// Asking to remove one of these is harmless, since it is so already.
bool IsNeverWritten(http::Field field) {
  return field == http::Field::kKeepAlive || field == http::Field::kProxyAuthenticate ||
         field == http::Field::kProxyAuthorization || field == http::Field::kProxyConnection;
}

// Checks each piece of text that will be written into a message, and keeps the first complaint.
class Compiler {
 public:
  [[nodiscard]] const absl::Status& status() const { return status_; }

  void Require(bool holds, std::string_view value, std::string_view complaint) {
    if (holds) return;
    status_.Update(
        absl::InvalidArgumentError(absl::StrCat("'", absl::CHexEscape(value), "' ", complaint)));
  }

  // `authority`, if given, takes a Host that is set.
  HeaderEdits Edits(const v1::HeaderEdits& source, std::string* authority) {
    HeaderEdits edits;
    for (const std::string& name : source.remove()) {
      edits.remove.push_back(name);
      if (!IsNeverWritten(http::Classify(name))) EditableName(name);
    }
    for (const v1::Header& header : source.set()) {
      if (authority != nullptr && http::EqualsIgnoringCase(header.name(), "host")) {
        *authority = Authority(header.value());
        continue;
      }
      edits.remove.push_back(header.name());
      edits.add.push_back(Header(header));
    }
    for (const v1::Header& header : source.add()) edits.add.push_back(Header(header));
    return edits;
  }

  std::string Authority(const std::string& authority) {
    Require(http::HostOf(authority).has_value(), authority, "is not a hostname");
    return authority;
  }

  std::string WithoutGroups(const std::string& path) {
    static const LazyRE2 kGroup = {R"(\$\{?\d)"};
    Require(!RE2::PartialMatch(path, *kGroup), path,
            "would be sent with its '$' as text. For groups, use a TrafficPolicy's rewrite and "
            "\\1 to \\9. For a literal '$', write %24");
    return path;
  }

  PathEdit Path(const v1::PathEdit& source) {
    using Kind = PathEdit::Kind;
    switch (source.edit_case()) {
      case v1::PathEdit::kFullPath:
        return {Kind::kFullPath, Normal(WithoutGroups(source.full_path()))};
      case v1::PathEdit::kPrefix:
        return {Kind::kPrefix, Prefix(WithoutGroups(source.prefix()))};
      case v1::PathEdit::kAffixes:
        return {Kind::kAffixes, Prefix(WithoutGroups(source.affixes().add())),
                Prefix(source.affixes().strip())};
      case v1::PathEdit::kRegex:
        return Replacement(source.regex());
      case v1::PathEdit::EDIT_NOT_SET:
        break;
    }
    return {};
  }

  Redirect Redirection(const v1::Redirect& source) {
    const int status = source.status() == 0 ? 302 : static_cast<int>(source.status());
    Require(std::ranges::count(std::array{301, 302, 303, 307, 308}, status) > 0,
            absl::StrCat(status), "is not a redirect status. Use 301, 302, 303, 307 or 308");
    const std::string& scheme = source.scheme();
    Require(scheme.empty() || scheme == "http" || scheme == "https", scheme,
            "is not http or https");
    Require(source.port() <= UINT16_MAX, absl::StrCat(source.port()), "is not a port");
    return {status, scheme, Authority(source.hostname()), source.port(), Path(source.path())};
  }

  Cors CorsPolicy(const v1::Cors& source) {
    Cors cors{.methods = Tokens(source.allow_methods()),
              .headers = Tokens(source.allow_headers()),
              .exposed = Tokens(source.expose_headers()),
              .source = std::make_shared<const v1::Cors>(source)};
    for (const std::string& origin : source.allow_origins()) {
      Require(std::ranges::count(origin, '*') <= 1, origin, "has more than one wildcard");
      const std::string lower = absl::AsciiStrToLower(origin);
      cors.origins.emplace_back(
          absl::StripSuffix(lower, lower.starts_with("https:") ? ":443" : ":80"));
    }
    return cors;
  }

 private:
  std::string Normal(const std::string& text) {
    const std::string rooted = "/" + text;
    http::Arena arena;
    const std::optional<std::string_view> path = http::NormalizePath(rooted, arena);
    Require(path.has_value(), text, "is not a path: it has a space, '?', '#' or a broken escape");
    return std::string(path.value_or(""));
  }

  std::string Prefix(const std::string& text) {
    return std::string(absl::StripSuffix(Normal(text), "/"));
  }

  PathEdit Replacement(const v1::PathEdit::Regex& source) {
    const auto regex = CompileRegex(source.pattern(), /*captures=*/true);
    status_.Update(regex.status());
    if (!regex.ok()) return {};
    std::string why;
    const bool fits = (*regex)->CheckRewriteString(source.substitution(), &why);
    Require(fits, source.substitution(), "is not a substitution for this pattern: " + why);
    RefuseVariables(source.substitution(), **regex);
    Normal(source.substitution());
    return {.kind = PathEdit::Kind::kRegex, .value = source.substitution(), .regex = *regex};
  }

  // Other proxies write a group as $1, ${1} or $name, and nginx has variables too. Here they would
  // be sent as they stand. Any other '$' is text, as in OData's /$metadata.
  void RefuseVariables(std::string_view substitution, const RE2& regex) {
    static const LazyRE2 kVariable = {R"(\$(\{?)(\d|\w+))"};
    static const LazyRE2 kOfNginx = {
        R"((request_|document_)?uri|(is_)?args|query_string|host|scheme|(arg|http|cookie)_\w+)"};
    std::string brace;
    std::string name;
    for (std::string_view rest = substitution;
         RE2::FindAndConsume(&rest, *kVariable, &brace, &name);) {
      const auto group = regex.NamedCapturingGroups().find(name);
      if (const bool named = group != regex.NamedCapturingGroups().end();
          named || absl::ascii_isdigit(name[0])) {
        Require(false, substitution,
                absl::StrCat("would send $", name, " as text. Write the group as \\",
                             named ? absl::StrCat(group->second) : name));
      } else {
        Require(brace.empty() && !RE2::FullMatch(name, *kOfNginx), substitution,
                absl::StrCat("would send $", name,
                             " as text. There are no variables, only the groups \\1 to \\9"));
      }
    }
  }

  http::Field EditableName(const std::string& name) {
    Require(http::IsToken(name), name, "is not a header name");
    const http::Field field = http::Classify(name);
    Require(!http::IsPerHop(field), name,
            "describes the connection or the framing, so the proxy alone writes it");
    return field;
  }

  HeaderEdits::Header Header(const v1::Header& header) {
    // The value may be a credential, so the complaint does not repeat it.
    Require(http::IsFieldValue(header.value()), header.name(),
            "has a control character in its value");
    return {header.name(), std::string(http::Trim(header.value())), EditableName(header.name())};
  }

  std::string Tokens(const google::protobuf::RepeatedPtrField<std::string>& tokens) {
    for (const std::string& token : tokens) {
      Require(http::IsToken(token), token, "is not a method or a header name");
    }
    return std::ranges::count(tokens, "*") > 0 ? "*" : absl::StrJoin(tokens, ", ");
  }

  absl::Status status_;
};

}  // namespace

absl::StatusOr<Actions> CompileActions(const v1::Actions& actions, FindCluster find_cluster) {
  Compiler compiler;
  Actions compiled;
  if (actions.has_cors()) compiled.cors = compiler.CorsPolicy(actions.cors());
  if (actions.has_redirect()) compiled.redirect = compiler.Redirection(actions.redirect());
  compiled.rewrite = {compiler.Authority(actions.rewrite().hostname()),
                      compiler.Path(actions.rewrite().path())};
  compiled.request_headers = compiler.Edits(actions.request_headers(), &compiled.rewrite.authority);
  compiled.response_headers = compiler.Edits(actions.response_headers(), nullptr);
  for (const v1::Mirror& source : actions.mirrors()) {
    Mirror mirror{.cluster = find_cluster(source.cluster()),
                  .authority = compiler.Authority(source.authority()),
                  .omit_body = source.omit_body()};
    if (!source.target_variable().empty()) {
      mirror.target_attribute = absl::StrCat("var.", source.target_variable());
    }
    if (source.denominator() != 0) {
      mirror.numerator = source.numerator();
      mirror.denominator = source.denominator();
    }
    compiled.mirrors.push_back(std::move(mirror));
  }
  if (!compiler.status().ok()) return compiler.status();
  return compiled;
}

absl::Status ValidateActions(const v1::Actions& actions) {
  return CompileActions(actions, [](const std::string&) { return nullptr; }).status();
}

}  // namespace cuttle::routing
