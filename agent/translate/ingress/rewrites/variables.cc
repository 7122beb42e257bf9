#include "agent/translate/ingress/rewrites/variables.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "filters/variables/text.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

namespace variables = filters::variables;

// What Constants replaces, and $req_id if no id is generated.
constexpr std::string_view kConstantNames[] = {
    "auth_cookie", "ingress_name",        "location_path", "namespace",
    "proxy_host",  "proxy_upstream_name", "service_name",  "service_port"};

// The template's own, with which a snippet could choose another backend or undo a redirect.
constexpr std::string_view kReservedNames[] = {"force_no_ssl_redirect",
                                               "force_ssl_redirect",
                                               "limit_rate",
                                               "preserve_trailing_slash",
                                               "proxy_alternative_upstream_name",
                                               "ssl_redirect",
                                               "use_port_in_redirects"};

// forwardAuth sets these.
bool IsOfAuthAnswer(std::string_view name) {
  return name == "auth_status" || name.starts_with("auth_http_");
}

bool IsProvided(std::string_view name) {
  constexpr std::string_view kOfCertificate[] = {"escaped_cert", "fingerprint", "i_dn",
                                                 "raw_cert",     "s_dn",        "serial",
                                                 "v_end",        "v_start",     "verify"};
  if (absl::ConsumePrefix(&name, "ssl_client_"))
    return std::ranges::count(kOfCertificate, name) > 0;
  return variables::IsBuiltIn(name) || IsOfAuthAnswer(name) ||
         std::ranges::count(kConstantNames, name) > 0;
}

}  // namespace

std::string VariableOfHeader(std::string_view name) {
  std::string variable = "$http_";
  for (const char c : name) variable += absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
  return variable;
}

void KnownVariables::Declare(const std::vector<Directive>& directives) {
  for (const Directive& directive : directives) {
    if ((directive.name == "set" || directive.name == "auth_request_set") &&
        !directive.args.empty()) {
      if (const auto name = SettableName(directive.args.front()); name.ok())
        declared_.insert(*name);
    } else if (directive.name == "if" || directive.name == "rewrite" ||
               directive.name == "location") {
      for (const std::string& arg : directive.args) DeclareGroups(arg);
      Declare(directive.block);
    }
  }
}

void KnownVariables::DeclareGroups(std::string_view pcre) {
  static const LazyRE2 kGroup = {R"(\(\?P?[<'](\w+))"};
  for (std::string name; RE2::FindAndConsume(&pcre, *kGroup, &name);) {
    declared_.insert(absl::AsciiStrToLower(name));
  }
}

absl::Status KnownVariables::Check(std::string_view text) const {
  const absl::StatusOr<variables::Text> parsed = variables::Text::Parse(text);
  if (!parsed.ok()) return absl::InvalidArgumentError("a $ is not followed by a variable's name");
  for (const auto& name : parsed->Names()) {
    if (!IsProvided(name) && !declared_.contains(name)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the variable $", name.substr(0, 64), " is unknown"));
    }
  }
  return absl::OkStatus();
}

absl::Status KnownVariables::CheckInStep(std::string_view text) const {
  static const LazyRE2 kUser = {R"((?i)\$\{?remote_user\b)"};
  return RE2::PartialMatch(text, *kUser)
             ? absl::InvalidArgumentError("$remote_user has no value before authentication")
             : Check(text);
}

absl::StatusOr<std::string> KnownVariables::SettableName(std::string_view word) {
  static const LazyRE2 kVariable = {R"(\$([A-Za-z_]\w{0,63}))"};
  std::string name;
  if (!RE2::FullMatch(word, *kVariable, &name)) {
    return absl::InvalidArgumentError("it does not name a variable");
  }
  absl::AsciiStrToLower(&name);
  if (!variables::IsSettable(name) || IsOfAuthAnswer(name) || name.starts_with("cuttle_") ||
      std::ranges::count(kConstantNames, name) + std::ranges::count(kReservedNames, name) > 0) {
    return absl::InvalidArgumentError(absl::StrCat("$", name, " cannot be set"));
  }
  return name;
}

Constants::Constants(const Server& server) {
  for (const std::string_view name : kConstantNames) texts_[name] = "";
  texts_["auth_cookie"] = "${auth_http_set_cookie}";
  texts_["proxy_upstream_name"] = "-";
  if (!server.config.Flag("generate-request-id", true)) texts_["req_id"] = "${http_x_request_id}";
}

Constants::Constants(const Location& location) : Constants(location.server) {
  if (!location.forwards()) return;
  const std::string& ns = location.ingress.key.ns;
  const model::IngressBackend backend =
      location.backend != nullptr ? *location.backend : model::IngressBackend();
  texts_["namespace"] = variables::Quote(ns);
  texts_["ingress_name"] = variables::Quote(location.ingress.key.name);
  texts_["service_name"] = variables::Quote(backend.service);
  texts_["service_port"] = variables::Quote(backend.port);
  texts_["location_path"] = variables::Quote(location.path);
  texts_["proxy_host"] = texts_["proxy_upstream_name"] =
      location.backend == nullptr
          ? "upstream-default-backend"
          : variables::Quote(absl::StrCat(ns, "-", backend.service, "-", backend.port));
}

void Constants::Fold(model::Node& setting) const {
  constexpr std::string_view kTextKeys[] = {"equals", "from", "location", "text", "to", "value"};
  for (model::Node& child : setting.children) Fold(child);
  if (absl::StrContains(setting.text, '$') && std::ranges::count(kTextKeys, setting.key) > 0) {
    setting.text = Folded(setting.text);
  }
}

std::string Constants::Folded(const std::string& text) const {
  static const LazyRE2 kPiece = {R"((\$[$1-9]|\$\{(\w+)\}|\$(\w+)|[^$]+|\$))", RE2::Latin1};
  std::string folded;
  std::string_view rest = text;
  // The start of a "$name" at the end of `folded`, into which a constant must not run.
  size_t open = std::string::npos;
  for (std::string_view piece, braced, bare;
       RE2::Consume(&rest, *kPiece, &piece, &braced, &bare);) {
    const auto found = texts_.find(absl::AsciiStrToLower(bare.empty() ? braced : bare));
    if (found != texts_.end() && open != std::string::npos) folded.insert(open + 1, "{") += '}';
    open = found == texts_.end() && !bare.empty() ? folded.size() : std::string::npos;
    folded += found == texts_.end() ? piece : std::string_view(found->second);
  }
  return folded;
}

}  // namespace cuttle::translate::ingress
