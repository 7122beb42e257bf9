#include "agent/translate/ingress/guards/guards.h"

namespace cuttle::translate::ingress {
namespace {

constexpr OptionInfo Guard(std::string_view name, std::string_view doc) {
  return {name, doc, OptionInfo::kHonoured, /*guard=*/true};
}

constexpr std::string_view kAllowListDoc =
    "Only these addresses and CIDR blocks pass, and others get 403. It replaces the ConfigMap's "
    "list";
constexpr std::string_view kLimitExemptDoc = "The addresses that those three limits leave alone";
constexpr std::string_view kAuthPoolDoc = "Connections to the auth service are always pooled";
constexpr std::string_view kGlobalAuthDoc =
    "As the annotation without `global-`, for each Ingress that has no `auth-url`";
constexpr std::string_view kEngineKeyDoc =
    "It has an effect only with the ConfigMap's `enable-modsecurity`";
constexpr std::string_view kGeoIpDoc = "Cuttle has no GeoIP database";

constexpr OptionInfo ModSecurity(std::string_view name) {
  return {name, "Cuttle has no ModSecurity engine", OptionInfo::kUnsupported, /*guard=*/true};
}

constexpr OptionInfo kGuardAnnotations[] = {
    Guard("allowlist-source-range", kAllowListDoc),
    Guard("whitelist-source-range", kAllowListDoc),
    Guard("denylist-source-range",
          "These addresses get 403, even if they are allowed. It replaces the ConfigMap's list"),
    Guard("satisfy", "With `any`, an allowed address or one authentication is enough"),

    Guard("auth-type", "`basic` asks for a password. `digest` is not supported"),
    Guard("auth-secret", "The Secret with the [password hashes](auth.md#basic_auth)"),
    Guard("auth-secret-type",
          "`auth-file` has an htpasswd file under the key `auth`, and `auth-map` a key for each "
          "user"),
    {"auth-realm", "The realm in `WWW-Authenticate`"},

    Guard("auth-url",
          "A [service that is asked](ingress-guards.md#external-authentication) about "
          "each request"),
    {"auth-method", "The method that it is asked with"},
    {"auth-signin", "Its 401 becomes a redirect to this URL"},
    {"auth-signin-redirect-param", "The parameter of that URL that gets the request's own"},
    Guard("auth-response-headers", "Its headers that the backend gets, in place of the client's"),
    Guard("auth-proxy-set-headers", "A ConfigMap of more headers for the service"),
    {"auth-request-redirect", "The `X-Auth-Request-Redirect` that the service gets"},
    {"auth-always-set-cookie", "The service's cookies are added to error responses too"},
    {"auth-cache-key", "Requests for which this text is equal share the service's answer"},
    {"auth-cache-duration", "Which answers are cached, and for how long, up to a day"},
    Guard("auth-snippet", "`proxy_set_header` and `proxy_method` for the request to the service"),
    {"auth-keepalive", kAuthPoolDoc, OptionInfo::kTuning},
    {"auth-keepalive-requests", kAuthPoolDoc, OptionInfo::kTuning},
    {"auth-keepalive-timeout", kAuthPoolDoc, OptionInfo::kTuning},
    {"auth-keepalive-share-vars", "The request to the service has no variables of its own to share",
     OptionInfo::kUnsupported},
    Guard("enable-global-auth", "`false` exempts the Ingress from `global-auth-url`"),

    Guard("auth-tls-secret",
          "The CAs for the [client certificates]"
          "(ingress-guards.md#client-certificates) of the whole host"),
    Guard("auth-tls-verify-client", "`on`, `off`, `optional` or `optional_no_ca`"),
    Guard("auth-tls-verify-depth", "How many intermediate CAs a chain may have, up to 8"),
    Guard("auth-tls-match-cn", "Unless this expression is found in the subject, the answer is 403"),
    {"auth-tls-error-page", "A redirect to this URL takes the place of the 400"},
    {"auth-tls-pass-certificate-to-upstream", "The backend gets `ssl-client-cert`"},

    Guard("limit-rps", "Requests a second, for each client address and proxy. Past it, 503"),
    Guard("limit-rpm", "The same for a minute"),
    Guard("limit-burst-multiplier", "How many times the rate may pass at once. The default is 5"),
    Guard("limit-connections", "Requests in progress, for each client address and proxy"),
    Guard("limit-allowlist", kLimitExemptDoc),
    Guard("limit-whitelist", kLimitExemptDoc),
    {"limit-rate", "KiB a second for each response. It needs `proxy-buffering`"},
    {"limit-rate-after", "So many KiB at its start are not counted"},

    ModSecurity("enable-modsecurity"),
    ModSecurity("enable-owasp-core-rules"),
    ModSecurity("modsecurity-snippet"),
    ModSecurity("modsecurity-transaction-id"),
};

constexpr OptionInfo kGuardKeys[] = {
    Guard("whitelist-source-range", "The default for the annotation"),
    Guard("denylist-source-range", "The default for the annotation"),
    {"limit-rate", "The default for the annotation"},
    {"limit-rate-after", "The default for the annotation"},
    Guard("block-cidrs", "These addresses get 403, whatever an Ingress allows"),
    {"limit-req-status-code", "The status for `limit-rps` and `limit-rpm`"},
    {"limit-conn-status-code", "The status for `limit-connections`"},
    Guard("limit-conn-zone-variable",
          "Only `$binary_remote_addr` and `$remote_addr`. Any other closes the paths with a limit"),
    Guard(
        "no-auth-locations",
        "Paths of Ingresses that begin with one of these have no basic or external authentication"),
    Guard("global-auth-url", kGlobalAuthDoc),
    {"global-auth-method", kGlobalAuthDoc},
    {"global-auth-signin", kGlobalAuthDoc},
    {"global-auth-signin-redirect-param", kGlobalAuthDoc},
    Guard("global-auth-response-headers", kGlobalAuthDoc),
    {"global-auth-request-redirect", kGlobalAuthDoc},
    Guard("global-auth-snippet", kGlobalAuthDoc),
    {"global-auth-cache-key", kGlobalAuthDoc},
    {"global-auth-cache-duration", kGlobalAuthDoc},
    {"global-auth-always-set-cookie", kGlobalAuthDoc},
    {"enable-auth-access-log", "Requests to an auth service are not logged",
     OptionInfo::kUnsupported},
    ModSecurity("enable-modsecurity"),
    {"enable-owasp-modsecurity-crs", kEngineKeyDoc, OptionInfo::kUnsupported},
    {"modsecurity-snippet", kEngineKeyDoc, OptionInfo::kUnsupported},
    {"use-geoip", kGeoIpDoc, OptionInfo::kUnsupported},
    {"use-geoip2", kGeoIpDoc, OptionInfo::kUnsupported},
    {"geoip2-autoreload-in-minutes", kGeoIpDoc, OptionInfo::kUnsupported},
    {"allow-cross-namespace-resources",
     "Another namespace's Secret or ConfigMap needs a ReferenceGrant there",
     OptionInfo::kUnsupported},
    {"strict-validate-path-type",
     "It is for ingress-nginx's admission webhook. Cuttle has none, and never runs a path as text",
     OptionInfo::kUnsupported},
};

}  // namespace

OptionGroup GuardOptions() { return {"Guards", kGuardAnnotations, kGuardKeys}; }

}  // namespace cuttle::translate::ingress
