#include "agent/translate/ingress/rewrites/proxy_options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/common/pcre.h"
#include "agent/translate/ingress/rewrites/redirects.h"
#include "agent/translate/ingress/rewrites/steps.h"

namespace cuttle::translate::ingress {
namespace {

// `arguments` are those of nginx's directive: what to replace, and with what.
Nodes ReadReplacement(const OptionReader& options, std::string_view name,
                      std::string_view arguments, KnownVariables variables) {
  const absl::StatusOr<std::vector<Directive>> parsed =
      ParseSnippet(absl::StrCat("replace ", arguments, ";"));
  if (!parsed.ok() || parsed->size() != 1 || parsed->front().args.size() != 2) {
    options.BadValue(name, "off, or a text and its replacement");
    return {};
  }
  std::string_view from = parsed->front().args[0];
  const std::string& to = parsed->front().args[1];
  model::Node replacement;
  absl::Status status;
  if (absl::ConsumePrefix(&from, "~")) {
    const bool any_case = name == "proxy-cookie-domain" || absl::ConsumePrefix(&from, "*");
    const absl::StatusOr<std::string> regex = ToRe2(from, any_case);
    status = regex.status();
    model::Set(replacement, "regex", model::String(regex.value_or("")));
    variables.DeclareGroups(from);
  } else {
    status = variables.Check(from);
    model::Set(replacement, "from", model::String(from));
  }
  status.Update(variables.Check(to));
  if (!status.ok()) {
    options.Ignored(name, status.message(), "Correct it.");
    return {};
  }
  model::Set(replacement, "to", model::String(to));
  return {std::move(replacement)};
}

Nodes ReadRedirectReplacement(const Location& location, const KnownVariables& variables) {
  const OptionReader options = location.Inherited("proxy-redirect-from");
  const std::string_view from = options.Text("proxy-redirect-from", "off");
  const std::string_view to =
      location.Inherited("proxy-redirect-to").Text("proxy-redirect-to", "off");
  // That is the name by which ingress-nginx knows every backend.
  if (from == "default") {
    return ReadReplacement(options, "proxy-redirect-from", "http://upstream_balancer/ /",
                           variables);
  }
  if (from == "off" || to == "off") return {};
  return ReadReplacement(options, "proxy-redirect-from", absl::StrCat(from, " ", to), variables);
}

Nodes ReadCookieReplacement(const Location& location, std::string_view name,
                            const KnownVariables& variables) {
  const OptionReader options = location.Inherited(name);
  const std::string_view arguments = options.Text(name, "off");
  return arguments == "off" ? Nodes() : ReadReplacement(options, name, arguments, variables);
}

}  // namespace

model::Node BodyLimitOf(const Location& location) {
  // nginx spills a longer body to disk.
  constexpr int64_t kMaxBufferedBytes = 16 << 20;
  const OptionReader& config = location.server.config;
  const int64_t limit = location.annotations.Size("proxy-body-size")
                            .value_or(config.Size("proxy-body-size").value_or(1 << 20));
  const std::string_view buffering =
      location.annotations.Word("proxy-request-buffering", {"on", "off"},
                                config.Word("proxy-request-buffering", {"on", "off"}, "on"));
  model::Node setting;
  if (limit > 0) model::Set(setting, "maxBytes", model::Integer(limit));
  if (buffering == "on") {
    model::Set(setting, "bufferBytes",
               model::Integer(limit > 0 ? std::min(limit, kMaxBufferedBytes) : kMaxBufferedBytes));
  }
  if (!setting.is_null()) model::Set(setting, "errorFormat", model::String("text"));
  return setting;
}

model::Node RelocationOf(const Location& location, const KnownVariables& variables) {
  model::Node setting;
  SetList(setting, "replaceRedirects", ReadRedirectReplacement(location, variables));
  if (!setting.is_null()) {
    const std::string base = RedirectBase(location.server, location.annotations);
    if (!base.empty()) model::Set(setting, "redirectBase", model::String(base));
  }
  SetList(setting, "replaceCookieDomains",
          ReadCookieReplacement(location, "proxy-cookie-domain", variables));
  SetList(setting, "replaceCookiePaths",
          ReadCookieReplacement(location, "proxy-cookie-path", variables));
  return setting;
}

}  // namespace cuttle::translate::ingress
