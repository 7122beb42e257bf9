#include "agent/translate/ingress/listeners/tls_options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "agent/model/static_config.h"
#include "agent/translate/ingress/listeners/listeners.h"
#include "proxy/tls/validate.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kPassthrough = "ssl-passthrough";

// The annotations and keys that refuse requests, or may.
constexpr std::string_view kRequestGuards[] = {"allowlist-source-range",
                                               "auth-tls-secret",
                                               "auth-type",
                                               "auth-url",
                                               "block-cidrs",
                                               "block-referers",
                                               "block-user-agents",
                                               "configuration-snippet",
                                               "denylist-source-range",
                                               "global-auth-url",
                                               "limit-connections",
                                               "limit-rpm",
                                               "limit-rps",
                                               "location-snippet",
                                               "server-snippet",
                                               "whitelist-source-range"};

// Empty if it is not set, or of no use.
std::vector<std::string> ReadCiphers(const OptionReader& options) {
  constexpr std::string_view kName = "ssl-ciphers";
  constexpr size_t kMaxNamed = 8;
  if (!options.Has(kName)) return {};
  absl::StatusOr<tls::CipherList> list = tls::ParseCipherList(options.Text(kName));
  if (!list.ok()) {
    options.Ignored(kName, list.status().message(), "Correct it.");
    return {};
  }
  if (std::vector<std::string>& lacking = list->unavailable; !lacking.empty()) {
    if (lacking.size() > kMaxNamed) {
      lacking.resize(kMaxNamed);
      lacking.emplace_back("more");
    }
    options.Report(options.From(kName, "only the rest of the list is offered")
                       .Fail("Ignored", "Cuttle lacks " + absl::StrJoin(lacking, ", "),
                             "Remove those, unless a client needs one."),
                   /*closes=*/false);
  }
  return std::move(list->suites);
}

void ReadVersions(const OptionReader& config, PlannedListener& listener) {
  constexpr std::string_view kName = "ssl-protocols";
  const std::vector<std::string_view> versions =
      absl::StrSplit(config.Text(kName), absl::ByAnyChar(" \t\n,"), absl::SkipEmpty());
  const auto v1_2 = std::ranges::count(versions, "TLSv1.2");
  const auto v1_3 = std::ranges::count(versions, "TLSv1.3");
  if (v1_2 + v1_3 < std::ssize(versions)) {
    config.Report(config.From(kName, "no other is offered")
                      .Fail("Ignored", "Cuttle has only TLSv1.2 and TLSv1.3", "Remove the others."),
                  /*closes=*/false);
  }
  if (v1_3 > 0 && v1_2 == 0) listener.min_version = v1::ListenerTls::VERSION_1_3;
  listener.only_1_2 = !versions.empty() && v1_3 == 0;
}

}  // namespace

void AddTlsOptions(Server& server, PlannedListener& listener) {
  ReadVersions(server.config, listener);
  listener.cipher_suites = ReadCiphers(server.HostWide("ssl-ciphers"));
  if (listener.cipher_suites.empty()) listener.cipher_suites = ReadCiphers(server.config);
  constexpr std::string_view kOrder = "ssl-prefer-server-ciphers";
  listener.prefer_client_ciphers = !server.HostWide(kOrder).Flag(kOrder, true);
  if (!server.config.Flag("use-http2", true)) listener.alpn_protocols = {"http/1.1"};
}

bool RejectsUnknownNames(const Server& server) {
  return server.config.Flag("ssl-reject-handshake");
}

bool PassesThrough(const Server& server) {
  return server.host.annotated_by.contains(kPassthrough) && server.host.has_root &&
         server.view.config().ingress.ssl_passthrough && server.hostname != model::kDefaultHost;
}

void ReportUnusedPassthrough(Server& server) {
  const OptionReader asker = server.HostWide(kPassthrough);
  if (asker.source() == nullptr || PassesThrough(server)) return;
  if (!server.view.config().ingress.ssl_passthrough) {
    asker.Ignored(kPassthrough, "passthrough is off",
                  "Ask the administrator to turn on kubernetes.ingress.ssl_passthrough.");
  } else if (server.hostname == model::kDefaultHost) {
    asker.Ignored(kPassthrough, "a rule has no host to look for in the handshake", "Give it one.");
  } else {
    asker.Ignored(kPassthrough, absl::StrCat("the host ", server.hostname, " has no path \"/\""),
                  "Add that path, whose backend gets the connections.");
  }
}

void ReportBypassedGuards(Location& location) {
  if (!location.forwards() || !PassesThrough(location.server)) return;
  const OptionReader& annotations = location.annotations;
  const std::string cause = absl::StrCat("TLS to ", location.server.hostname, " is passed through");
  const auto report = [&](std::string_view at, std::string_view effect) {
    annotations.Report(annotations.From(at, effect)
                           .Fail("GuardBypassed", cause,
                                 "Have the backend check its clients, or remove ssl-passthrough."),
                       /*closes=*/false);
  };
  for (const std::string_view guard : kRequestGuards) {
    if (annotations.Has(guard)) {
      report(guard, "this holds only for plain HTTP");
    } else if (location.server.config.Has(guard) && annotations.Has(kPassthrough)) {
      report(kPassthrough, absl::StrCat("the ConfigMap's ", guard, " holds only for plain HTTP"));
    }
  }
}

}  // namespace cuttle::translate::ingress
