#include "agent/translate/ingress/listeners/client_settings.h"

#include "absl/strings/match.h"
#include "agent/translate/ingress/listeners/listeners.h"
#include "common/ip.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kProxyRanges = "proxy-real-ip-cidr";
constexpr int64_t kDefaultHeadSeconds = 60;

// Who may name the client in a header.
enum class HeaderTrust : uint8_t { kNone, kAddressOnly, kAll };

HeaderTrust ReadHeaderTrust(const OptionReader& config) {
  if (config.Flag("use-forwarded-headers")) return HeaderTrust::kAll;
  // nginx takes the address from one place, and the PROXY header comes first.
  const bool real_ip = config.Flag("enable-real-ip") && !config.Flag("use-proxy-protocol");
  return real_ip ? HeaderTrust::kAddressOnly : HeaderTrust::kNone;
}

// Empty for X-Forwarded-For.
std::string_view ReadAddressHeader(const OptionReader& config) {
  static const LazyRE2 kName = {R"([-\w]{1,256})"};
  const std::string_view name = config.Text("forwarded-for-header");
  if (name.empty() || absl::EqualsIgnoreCase(name, "x-forwarded-for")) return "";
  // X-Forwarded-For may then be the client's own text, so it is no fallback.
  if (!RE2::FullMatch(name, *kName)) {
    config.Strict().BadValue("forwarded-for-header", "a header's name");
  }
  return name;
}

}  // namespace

std::vector<std::string> TrustedProxies(const OptionReader& config, const OptionReader& asker,
                                        std::string_view asked_by) {
  std::vector<std::string> ranges;
  for (const std::string_view range : config.List(kProxyRanges)) {
    if (IpRange::ParseCidr(range)) {
      ranges.emplace_back(range);
    } else {
      // Every client would seem to be the load balancer, which an allowlist may well admit.
      config.Strict().BadValue(kProxyRanges, "a list of addresses and CIDR blocks");
    }
  }
  if (config.Has(kProxyRanges)) return ranges;
  asker.Report(asker.From(asked_by, "only private and loopback addresses may name a client")
                   .Fail("Restricted", "the ConfigMap has no proxy-real-ip-cidr",
                         "List your load balancers there."),
               /*closes=*/false);
  return {"10.0.0.0/8",  "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10",
          "127.0.0.0/8", "fc00::/7",      "::1/128"};
}

v1::ClientSettings ReadClientSettings(const OptionReader& config) {
  v1::ClientSettings clients;
  if (const HeaderTrust trust = ReadHeaderTrust(config); trust != HeaderTrust::kNone) {
    const std::string_view key =
        trust == HeaderTrust::kAll ? "use-forwarded-headers" : "enable-real-ip";
    for (const std::string& range : TrustedProxies(config, config, key)) {
      clients.add_forwarded_headers_from(range);
    }
    clients.set_client_address_header(ReadAddressHeader(config));
  }
  if (config.Flag("use-proxy-protocol")) {
    for (const std::string& range : TrustedProxies(config, config, "use-proxy-protocol")) {
      clients.add_proxy_protocol_from(range);
    }
  }
  clients.set_copy_forwarded_headers(true);
  clients.set_drop_unusual_headers(config.Flag("ignore-invalid-headers", true));
  clients.set_allow_underscores(config.Flag("enable-underscores-in-headers"));
  clients.mutable_head_timeout()->set_seconds(
      config.Number("client-header-timeout", 1).value_or(kDefaultHeadSeconds));
  if (const std::optional<int64_t> seconds = config.Number("keep-alive", 1)) {
    clients.mutable_idle_timeout()->set_seconds(*seconds);
  }
  return clients;
}

// From any other peer the proxy drops these headers, so without trust there is nothing to do.
void AddForwardedHeaders(Location& location) {
  const OptionReader& config = location.server.config;
  const HeaderTrust trust = ReadHeaderTrust(config);
  if (!location.forwards() || trust == HeaderTrust::kNone) return;
  std::vector<Assignment> headers;
  // Backends take the first address of the list, which anyone may have written.
  if (trust != HeaderTrust::kAll || !config.Flag("compute-full-forwarded-for")) {
    headers.push_back({"X-Forwarded-For", "$remote_addr"});
  }
  if (trust == HeaderTrust::kAddressOnly) {
    headers.push_back({"X-Forwarded-Host", "$http_host"});
    headers.push_back({"X-Forwarded-Proto", "$scheme"});
    headers.push_back({"X-Forwarded-Port", "$server_port"});
  }
  location.request_headers.insert(location.request_headers.begin(), headers.begin(), headers.end());
}

}  // namespace cuttle::translate::ingress
