#include "agent/translate/ingress/guards/client_certificates.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/common/pcre.h"
#include "agent/translate/ingress/guards/guards.h"
#include "agent/translate/ingress/guards/references.h"

namespace cuttle::translate::ingress {
namespace {

using model::Node;

constexpr std::string_view kCaSecret = "auth-tls-secret";
constexpr std::string_view kVerifyClient = "auth-tls-verify-client";
// As the schema has it for clientCertificate.maxIntermediates.
constexpr int64_t kMaxVerifyDepth = 8;

std::string_view VerifyMode(const OptionReader& options) {
  return options.Word(kVerifyClient, {"on", "off", "optional", "optional_no_ca"}, "on");
}

// For what the location's Ingress asks of a host whose check is not its own.
void ReportUnheeded(const Location& location, const OptionReader& host_wide) {
  const OptionReader& own = location.annotations;
  if (host_wide.source() == nullptr) {
    if (own.Text(kVerifyClient, "off") == "off" && !own.Has("auth-tls-match-cn")) return;
    return own.NotUnderstood(own.Has("auth-tls-match-cn") ? "auth-tls-match-cn" : kVerifyClient,
                             "it does nothing without auth-tls-secret",
                             "Name the Secret with the CA, or remove it.");
  }
  for (const auto& [name, value] : own.all()) {
    if (!name.starts_with("auth-tls-") || own.Text(name) == host_wide.Text(name)) continue;
    own.Ignored(name,
                absl::StrCat(host_wide.source()->key.ToString(),
                             " sets the client certificates of the whole host"),
                "Make the two agree.");
  }
}

}  // namespace

// A bad certificate is refused with 400 after the handshake, so the listener takes any.
void AskForClientCertificates(Server& server, PlannedListener& listener) {
  const OptionReader options = server.HostWide(kCaSecret).Strict();
  if (options.source() == nullptr || VerifyMode(options) == "off") return;
  const model::Object* host = server.view.Get(model::IngressHostKey(listener.hostname));
  if (host != nullptr &&
      host->as<model::IngressHost>().role == model::IngressHost::Role::kRedirect) {
    return;
  }
  listener.client_auth = v1::ListenerTls::CLIENT_AUTH_OPTIONAL;
  listener.shares_connections = false;
}

void AddClientCertificateCheck(Location& location, bool exempt) {
  const OptionReader options = location.server.HostWide(kCaSecret).Strict();
  ReportUnheeded(location, options);
  const std::optional<model::ObjectKey> secret = options.Key(kCaSecret, model::Kind::kSecret);
  if (!secret || FetchGuardData(options, kCaSecret, *secret, location.view) == nullptr) return;

  const std::string_view verify = VerifyMode(options);
  const int64_t depth = options.Number("auth-tls-verify-depth").value_or(1);
  // nginx checks nothing on plain HTTP. We allow that only where a CA must reach an ACME solver.
  const bool solver = exempt && location.path.starts_with(kAcmeChallengePath) &&
                      location.path.find('|') == std::string::npos;
  Node config = model::Map(
      {{"caCertificateRef", model::Map({{"kind", model::String("Secret")},
                                        {"namespace", model::String(secret->ns)},
                                        {"name", model::String(secret->name)}})},
       {"mode", model::String(verify == "on"               ? "required"
                              : verify == "optional_no_ca" ? "anyIssuer"
                                                           : "optional")},
       {"maxIntermediates", model::Integer(std::clamp<int64_t>(depth, 1, kMaxVerifyDepth))},
       {"plainHttp", model::String(solver ? "allow" : "redirect")},
       {"forwardCertificate", model::Bool(options.Flag("auth-tls-pass-certificate-to-upstream"))},
       {"errorFormat", model::String("text")}});
  if (const std::string_view page = options.Text("auth-tls-error-page"); !page.empty()) {
    if (page.starts_with("http://") || page.starts_with("https://")) {
      model::Set(config, "errorPage", model::String(page));
    } else {
      options.Ignored("auth-tls-error-page", "it is not a URL", "Begin it with https://.");
    }
  }
  if (options.Has("auth-tls-match-cn")) {
    const absl::StatusOr<std::string> regex =
        ToRe2(options.Text("auth-tls-match-cn"), /*any_case=*/false);
    if (!regex.ok()) {
      return options.Broken("auth-tls-match-cn", regex.status().message(), "Simplify it.");
    }
    model::Set(config, "subjectRegex", model::String(*regex));
  }
  location.Set("clientCertificate.ingress", std::move(config), options, kCaSecret);
}

}  // namespace cuttle::translate::ingress
