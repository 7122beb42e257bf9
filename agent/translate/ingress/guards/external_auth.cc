#include "agent/translate/ingress/guards/external_auth.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/guards/auth_cache.h"
#include "agent/translate/ingress/guards/auth_url.h"
#include "agent/translate/ingress/guards/references.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// The annotations, or the ConfigMap, whose keys are the same with this prefix.
std::pair<OptionReader, std::string_view> AuthOptionsOf(const Location& location) {
  if (location.annotations.Has("auth-url")) return {location.annotations.Strict(), ""};
  return {location.server.config.Strict(), "global-"};
}

// In an auth-snippet, these only tune the connection to the service, or say what holds anyway.
// nginx does nothing with an auth_request_set there.
bool ChangesNoAnswer(const Directive& directive) {
  static const LazyRE2 kTuning = {
      "access_log|auth_request_set|client_max_body_size|"
      "proxy_(buffer(s|ing|_size)|busy_buffers_size|http_version|"
      "request_buffering|(connect|read|send)_timeout|ssl_server_name|ssl_session_reuse)"};
  const bool off = directive.args == std::vector<std::string>{"off"};
  return RE2::FullMatch(directive.name, *kTuning) ||
         (off && (directive.name == "proxy_pass_request_body" ||
                  directive.name == "proxy_intercept_errors"));
}

// Builds the `forwardAuth` that asks as ingress-nginx's auth_request does.
class AuthRequest {
 public:
  AuthRequest(Location& location, const OptionReader& options, std::string_view prefix,
              const KnownVariables& variables)
      : location_(location), options_(options), prefix_(prefix), variables_(variables) {}

  model::Node Build(const AuthUrl& url) && {
    CheckVariables(Name("auth-url"), url.target);
    CheckVariables(Name("auth-request-redirect"), options_.Text(Name("auth-request-redirect")));
    Put("url", model::String(url.origin));
    Put("target", model::String(url.target));
    Put("requestHeaders", model::List({model::String("*")}));
    Put("responseHeaders", model::StringList(options_.List(Name("auth-response-headers"))));
    Put("timeout", model::String("60s"));
    Put("statusOnly", model::Bool(true));
    Put("cookiesOnErrors", model::Bool(options_.Flag(Name("auth-always-set-cookie"))));
    Put("answerVariables", model::Bool(location_.reads_auth_response));
    Put("principal", model::Bool(false));
    Put("forwardCredentials", model::Bool(true));
    Put("errorFormat", model::String("text"));
    ReadSignIn();
    AddAuthCache(location_, options_, prefix_, config_);

    SetHeader("X-Request-ID", "$req_id");
    SetHeader("X-Sent-From", "nginx-ingress-controller");
    SetHeader("X-Real-IP", "$remote_addr");
    SetHeader("X-Forwarded-For", "$remote_addr");
    SetHeader("X-Scheme", "$pass_access_scheme");
    SetHeader("X-Auth-Request-Redirect",
              options_.Text(Name("auth-request-redirect"), "$request_uri"));
    Put("method",
        model::String(options_.Word(
            Name("auth-method"),
            {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"}, "GET")));
    ReadHeaderMap();
    ReadAuthSnippet();

    std::vector<model::Node> headers;
    headers.reserve(headers_.size());
    for (const auto& [name, value] : headers_) {
      headers.push_back(
          model::Map({{"name", model::String(name)}, {"value", model::String(value)}}));
    }
    Put("setHeaders", model::List(std::move(headers)));
    return std::move(config_);
  }

 private:
  [[nodiscard]] std::string Name(std::string_view option) const {
    return absl::StrCat(prefix_, option);
  }
  void Put(std::string_view key, model::Node value) { model::Set(config_, key, std::move(value)); }

  // One that nothing sets would be empty, and the service might then ask less of a client.
  void CheckVariables(const std::string& option, std::string_view text) const {
    if (const absl::Status status = variables_.Check(text); !status.ok()) {
      options_.NotUnderstood(option, status.message(), "Correct it, or set it in a snippet.");
    }
  }

  // Returns false for Host, which is always the URL's.
  bool SetHeader(std::string_view name, std::string_view value) {
    static const LazyRE2 kFraming = {
        "connection|content-length|keep-alive|transfer-encoding|upgrade"};
    const std::string lower = absl::AsciiStrToLower(name);
    if (lower == "host") return false;
    if (!RE2::FullMatch(lower, *kFraming))
      headers_[lower] = WithLocationVariables(value, location_);
    return true;
  }

  void SetHeaderOf(const std::string& option, std::string_view name, std::string_view value) {
    CheckVariables(option, value);
    if (SetHeader(name, value)) return;
    options_.NotUnderstood(option, "the auth service always gets the Host of its URL",
                           "Have it read X-Forwarded-Host, and remove that header.");
  }

  void ReadSignIn() {
    const std::string_view written = options_.Text(Name("auth-signin"));
    if (written.empty()) return;
    const std::string_view parameter = options_.Text(Name("auth-signin-redirect-param"), "rd");
    std::string url(written);
    const size_t mark = url.find('?');
    const std::string query = mark == url.npos ? "" : "&" + url.substr(mark + 1);
    if (!absl::StrContains(query, absl::StrCat("&", parameter, "="))) {
      absl::StrAppend(&url, query.empty() ? "?" : "&", parameter,
                      "=$pass_access_scheme://$http_host$escaped_request_uri");
    }
    Put("signInLocation", model::String(WithLocationVariables(url, location_)));
  }

  void ReadHeaderMap() {
    const std::string option = Name("auth-proxy-set-headers");
    const std::optional<model::ObjectKey> key = options_.Key(option, model::Kind::kConfigMap);
    const model::StringMap* entries =
        key ? FetchGuardData(options_, option, *key, location_.view) : nullptr;
    if (entries == nullptr) return;
    for (const auto& [name, value] : *entries) {
      SetHeaderOf(option, name, absl::StripAsciiWhitespace(value));
    }
  }

  void ReadAuthSnippet() {
    const std::string option = Name("auth-snippet");
    const absl::StatusOr<std::vector<Directive>> directives = ParseSnippet(options_.Text(option));
    if (!directives.ok()) {
      return options_.Broken(option, directives.status().message(), "Correct it.");
    }
    for (const Directive& directive : *directives) {
      const std::vector<std::string>& args = directive.args;
      if (directive.name == "proxy_set_header" && args.size() == 2) {
        SetHeaderOf(option, args[0], args[1]);
      } else if (directive.name == "proxy_method" && args.size() == 1 &&
                 !absl::StrContains(args[0], '$')) {
        Put("method", model::String(args[0]));
      } else if (!ChangesNoAnswer(directive)) {
        const std::string name = absl::CHexEscape(directive.name.substr(0, 64));
        options_.NotUnderstood(
            option, absl::StrCat("line ", directive.line, ": ", name, " is not supported"),
            "Keep to proxy_set_header and proxy_method.", name);
      }
    }
  }

  Location& location_;
  const OptionReader& options_;
  std::string_view prefix_;
  const KnownVariables& variables_;
  model::Node config_;
  // By their names in lower case.
  std::map<std::string, std::string> headers_;
};

}  // namespace

bool AddExternalAuth(Location& location, const KnownVariables& variables) {
  const OptionReader annotations = location.annotations.Strict();
  const auto [options, prefix] = AuthOptionsOf(location);
  const std::string url_option = absl::StrCat(prefix, "auth-url");
  if (!prefix.empty() && !annotations.Flag("enable-global-auth", true)) return false;
  if (!options.Has(url_option)) {
    if (annotations.Has("auth-signin")) {
      annotations.NotUnderstood("auth-signin", "it does nothing without auth-url",
                                "Set auth-url, or remove it.");
    }
    return false;
  }
  const std::optional<AuthUrl> url = ReadAuthUrl(location, options, url_option);
  if (!url) return false;
  location.Set("forwardAuth.ingress", AuthRequest(location, options, prefix, variables).Build(*url),
               url->from_ingress ? annotations : options,
               url->from_ingress ? "auth-url" : std::string_view(url_option));
  return true;
}

bool AuthServiceSets(const Location& location, std::string_view header) {
  const auto [options, prefix] = AuthOptionsOf(location);
  return std::ranges::any_of(
      options.List(absl::StrCat(prefix, "auth-response-headers")),
      [&](std::string_view name) { return absl::EqualsIgnoreCase(name, header); });
}

}  // namespace cuttle::translate::ingress
