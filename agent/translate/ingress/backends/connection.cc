#include "agent/translate/ingress/backends/connection.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/references.h"
#include "proxy/tls/validate.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kSslSecret = "proxy-ssl-secret";

// The location's own annotations if they name a Secret, or else its host's. Another namespace's
// client certificate is not lent to it.
OptionReader FindSslOptions(Location& location) {
  if (location.annotations.Has(kSslSecret) ||
      location.server.config.Flag("proxy-ssl-location-only")) {
    return location.annotations;
  }
  const OptionReader of_host = location.server.HostWide(kSslSecret);
  const bool shared =
      of_host.source() != nullptr && of_host.source()->key.ns == location.ingress.key.ns;
  return shared ? of_host : location.annotations;
}

// The Secret may hold a client certificate, CAs, or both.
void LoadSslSecret(const OptionReader& options, View& view, BackendConnection& connection) {
  const std::optional<model::ObjectKey> key = options.Key(kSslSecret, model::Kind::kSecret);
  if (!key) return;
  const Referrer from = options.From(kSslSecret, kPathsAnswer500);
  const model::Ref ref{"", "Secret", key->ns, key->name};
  const model::Object* secret = IsGranted(from.object.key, *key, view) ? view.Fetch(*key) : nullptr;
  const bool has_ca = secret != nullptr && !EntryOf(*secret, kCaEntry).empty();
  Problems problems;
  if (has_ca) connection.ca = ResolveCaBundle(from, ref, "InvalidRef", view, problems);
  // Without a Secret, this says why.
  if (!has_ca || !EntryOf(*secret, kKeyEntry).empty()) {
    if (const auto pair = ResolveKeyPair(from, ref, "InvalidRef", view, problems)) {
      connection.client_certificate = pair->secret;
    }
  }
  for (Problem& problem : problems) options.Report(std::move(problem), /*closes=*/true);
}

void SetSslName(const OptionReader& options, const Server& server, v1::ClusterTls& tls) {
  static const LazyRE2 kName = {R"([-_a-z0-9]+(\.[-_a-z0-9]+)*\.?)"};
  if (!options.Has("proxy-ssl-name")) return;
  std::string name = absl::AsciiStrToLower(options.Text("proxy-ssl-name"));
  if (name == "$host" && server.hostname != model::kDefaultHost) name = server.hostname;
  if (name.size() <= 253 && RE2::FullMatch(name, *kName)) return tls.set_server_name(name);
  (tls.insecure() ? options : options.Strict())
      .BadValue("proxy-ssl-name", "a host name, or $host on a host without a wildcard");
}

void SetSslProtocols(const OptionReader& options, v1::ClusterTls& tls) {
  if (!options.Has("proxy-ssl-protocols")) return;
  const std::vector<std::string_view> words =
      absl::StrSplit(options.Text("proxy-ssl-protocols"), ' ');
  const bool v12 = std::ranges::count(words, "TLSv1.2") > 0;
  const bool v13 = std::ranges::count(words, "TLSv1.3") > 0;
  if (!v12 && !v13) options.BadValue("proxy-ssl-protocols", "a list with TLSv1.2 or TLSv1.3");
  tls.set_only_1_2(v12 && !v13);
  tls.set_only_1_3(v13 && !v12);
}

void SetSslCiphers(const OptionReader& options, v1::ClusterTls& tls) {
  constexpr std::string_view kOption = "proxy-ssl-ciphers";
  if (!options.Has(kOption)) return;
  const absl::StatusOr<tls::CipherList> list = tls::ParseCipherList(options.Text(kOption));
  if (!list.ok()) return options.Ignored(kOption, list.status().message(), "Correct it.");
  tls.mutable_cipher_suites()->Assign(list->suites.begin(), list->suites.end());
}

void SetBackendTls(Location& location, BackendConnection& connection) {
  v1::ClusterTls& tls = *connection.cluster.mutable_tls();
  tls.set_insecure(true);
  tls.set_omit_server_name(true);
  const OptionReader options = FindSslOptions(location);
  const OptionReader strict = options.Strict();
  if (!options.Has(kSslSecret)) {
    for (const auto& [name, value] : options.all()) {
      if (!name.starts_with("proxy-ssl-") || value == "off") continue;
      options.Ignored(name, "it needs proxy-ssl-secret, as in ingress-nginx", "Add that.");
    }
    return;
  }
  LoadSslSecret(strict, location.view, connection);
  if (strict.Word("proxy-ssl-verify", {"on", "off"}) == "on") {
    if (!connection.ca) {
      options.Broken("proxy-ssl-verify", "proxy-ssl-secret gives no CA",
                     "Put one in the Secret's ca.crt.");
    }
    tls.set_insecure(false);
    tls.set_max_intermediates(
        std::max<int64_t>(strict.Number("proxy-ssl-verify-depth", 0, 100).value_or(1), 1));
  } else {
    connection.ca.reset();
  }
  tls.set_omit_server_name(options.Word("proxy-ssl-server-name", {"on", "off"}) != "on");
  SetSslName(options, location.server, tls);
  SetSslProtocols(options, tls);
  SetSslCiphers(options, tls);
}

}  // namespace

std::string_view BackendProtocol(const Location& location) {
  const OptionReader& annotations = location.annotations;
  if (absl::EqualsIgnoreCase(annotations.Text("backend-protocol"), "FCGI")) {
    annotations.Broken("backend-protocol", "FastCGI is not supported",
                       "Put a web server in front of the application.");
    return "HTTP";
  }
  return annotations.Word("backend-protocol", {"HTTP", "HTTPS", "AUTO_HTTP", "GRPC", "GRPCS"},
                          "HTTP");
}

BackendConnection ReadConnection(Location& location) {
  BackendConnection connection;
  v1::Cluster& cluster = connection.cluster;
  const std::string_view protocol = BackendProtocol(location);
  if (protocol.starts_with("GRPC")) {
    cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
  } else {
    constexpr std::string_view kVersion = "proxy-http-version";
    if (location.Inherited(kVersion).Word(kVersion, {"1.0", "1.1"}) == "1.0") {
      cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP1_0);
    }
    cluster.set_connection_header(
        location.annotations.Word("connection-proxy-header", {"close", "keep-alive"}));
  }
  if (protocol != "HTTP" && protocol != "GRPC") SetBackendTls(location, connection);

  constexpr std::string_view kTimeout = "proxy-connect-timeout";
  if (const std::optional<int64_t> own = location.annotations.Number(kTimeout, 1)) {
    // As a setting, it beats a policy's defaults.
    location.Set("backendConnection",
                 model::Map({{"timeout", model::Time(std::chrono::seconds(*own))}}),
                 location.annotations, kTimeout);
  } else if (const std::optional<int64_t> seconds = location.server.config.Number(kTimeout, 1)) {
    policy::SetDuration(std::chrono::seconds(*seconds), *cluster.mutable_connect_timeout());
  }
  return connection;
}

}  // namespace cuttle::translate::ingress
