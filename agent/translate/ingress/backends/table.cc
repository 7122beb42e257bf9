#include "agent/translate/ingress/backends/backends.h"

namespace cuttle::translate::ingress {
namespace {

constexpr OptionInfo kBackendAnnotations[] = {
    {"backend-protocol",
     "`HTTP`, `HTTPS`, `GRPC`, `GRPCS`, or `AUTO_HTTP` for the scheme in `X-Forwarded-Proto`. TLS "
     "is unverified and has no SNI, unless the next rows or a BackendTLSPolicy say otherwise. With "
     "`FCGI` the paths answer 500"},
    {"proxy-ssl-secret",
     "A Secret with a client certificate, a `ca.crt`, or both. It also holds for the host's other "
     "paths in the same namespace. The other `proxy-ssl-*` need it"},
    {"proxy-ssl-verify", "`on` checks the backend's certificate against that `ca.crt`"},
    {"proxy-ssl-verify-depth", "How many intermediate CAs its chain may have. Default: 1"},
    {"proxy-ssl-name",
     "The name that the certificate must have, or `$host`. Default: `SERVICE.NAMESPACE.svc`"},
    {"proxy-ssl-server-name", "`on` sends that name as SNI"},
    {"proxy-ssl-protocols", "`TLSv1.2`, `TLSv1.3`, or by default both"},
    {"proxy-ssl-ciphers", "The cipher suites for TLS 1.2, in OpenSSL's syntax"},
    {"service-upstream", "Connects to the Service's cluster IP in place of its pods"},
    {"connection-proxy-header",
     "Sends `Connection: close` or `keep-alive`, except with an upgrade"},
    {"proxy-http-version", "`1.0` or `1.1`. Upgrades and bodies of unknown length always use 1.1"},
    {"proxy-connect-timeout", "Seconds to connect. Default: 5"},
    {"proxy-read-timeout", "Seconds of silence, in a WebSocket too. Default: 60"},
    {"proxy-send-timeout",
     "Seconds in which the backend takes none of the request's body. Default: 60"},
    {"proxy-next-upstream",
     "What leads to another attempt. Default: `error timeout`. `invalid_header` is the same as "
     "`error`"},
    {"proxy-next-upstream-tries",
     "Attempts in all, at most 101. Default: 3. Above 1, failing over from an endpoint that cannot "
     "be reached, or from a closed connection, does not count"},
    {"proxy-next-upstream-timeout", "Seconds after which no further attempt starts"},
    {"proxy-buffering", "Responses are streamed, with buffers that size themselves",
     OptionInfo::kTuning},
    {"proxy-buffers-number", "Responses are streamed, with buffers that size themselves",
     OptionInfo::kTuning},
    {"proxy-busy-buffers-size", "Responses are streamed, with buffers that size themselves",
     OptionInfo::kTuning},
    {"proxy-max-temp-file-size", "Responses are streamed, with buffers that size themselves",
     OptionInfo::kTuning},
    {"proxy-buffer-size", "A response's head may always have 64 KiB", OptionInfo::kTuning},
    {"client-body-buffer-size", "No body is written to a file", OptionInfo::kTuning},
    {"fastcgi-index", "There is no FastCGI, so the application needs a web server in front of it",
     OptionInfo::kUnsupported},
    {"fastcgi-params-configmap",
     "There is no FastCGI, so the application needs a web server in front of it",
     OptionInfo::kUnsupported},
    {"load-balance", "`round_robin`, or `ewma` for [adaptive balancing](../guides/balancing.md)"},
    {"upstream-hash-by", "Consistent hashing of this text with variables"},
    {"upstream-hash-by-subset", "Hashes onto a group of endpoints, by default 3"},
    {"upstream-hash-by-subset-size", "Hashes onto a group of endpoints, by default 3"},
    {"affinity",
     "`cookie` keeps a client on one endpoint. Other Ingresses with the same Service port follow "
     "the cookie too"},
    {"affinity-mode",
     "With `balanced`, the default, new endpoints take over their share of the sessions. With "
     "`persistent` they do not"},
    {"session-cookie-name", "Default: `INGRESSCOOKIE`"},
    {"session-cookie-path", "Default: the rule's path, or `/` if that is a regular expression"},
    {"session-cookie-domain",
     "The cookie's attributes. It is always `HttpOnly`, and `Secure` over HTTPS or with "
     "`SameSite=None`"},
    {"session-cookie-samesite",
     "The cookie's attributes. It is always `HttpOnly`, and `Secure` over HTTPS or with "
     "`SameSite=None`"},
    {"session-cookie-secure",
     "The cookie's attributes. It is always `HttpOnly`, and `Secure` over HTTPS or with "
     "`SameSite=None`"},
    {"session-cookie-expires",
     "The cookie's attributes. It is always `HttpOnly`, and `Secure` over HTTPS or with "
     "`SameSite=None`"},
    {"session-cookie-max-age",
     "The cookie's attributes. It is always `HttpOnly`, and `Secure` over HTTPS or with "
     "`SameSite=None`"},
    {"session-cookie-change-on-failure", "The session moves to the endpoint that answers a retry"},
    {"session-cookie-conditional-samesite-none",
     "Leaves `SameSite=None` out for the browsers that mishandle it"},
    {"canary",
     "The Ingress takes a part of the traffic of the one with the same host and path, on every "
     "route to that one's Service port"},
    {"canary-by-header",
     "A header that chooses the canary by a value, by a regular expression, or else by `always` "
     "and `never`"},
    {"canary-by-header-value",
     "A header that chooses the canary by a value, by a regular expression, or else by `always` "
     "and `never`"},
    {"canary-by-header-pattern",
     "A header that chooses the canary by a value, by a regular expression, or else by `always` "
     "and `never`"},
    {"canary-by-cookie", "A cookie that chooses by `always` and `never`, if no header has"},
    {"canary-weight", "The canary's share of the other requests, by default out of 100"},
    {"canary-weight-total", "The canary's share of the other requests, by default out of 100"},
    {"affinity-canary-behavior",
     "With `sticky`, the default, a session stays on the canary. With `legacy` the canary has no "
     "affinity"},
    {"mirror-target",
     "Copies requests to this URL, whose path may have variables. Without a path, the copy has the "
     "request's"},
    {"mirror-host", "The copy's `Host`. Default: the URL's"},
    {"mirror-request-body", "`off` leaves the body out"},
    {"default-backend",
     "A Service whose first port takes the requests while the backend has no endpoints, and makes "
     "the error pages"},
    {"custom-http-errors",
     "Statuses whose page the default backend makes. It gets a GET with `X-Code` and the like, and "
     "none of the client's credentials. If it fails, the response stays as it is"},
    {"disable-proxy-intercept-errors", "The backend's own responses stay as they are"},
};

constexpr OptionInfo kBackendKeys[] = {
    {"proxy-connect-timeout", "The annotation's default"},
    {"proxy-read-timeout", "The annotation's default"},
    {"proxy-send-timeout", "The annotation's default"},
    {"proxy-http-version", "The annotation's default"},
    {"proxy-next-upstream", "The annotation's default"},
    {"proxy-next-upstream-tries", "The annotation's default"},
    {"proxy-next-upstream-timeout", "The annotation's default"},
    {"service-upstream", "The annotation's default"},
    {"load-balance", "The annotation's default"},
    {"upstream-hash-by", "The annotation's default"},
    {"upstream-hash-by-subset", "The annotation's default"},
    {"upstream-hash-by-subset-size", "The annotation's default"},
    {"disable-proxy-intercept-errors", "The annotation's default"},
    {"custom-http-errors",
     "The annotation's default. These pages come from `kubernetes.ingress.default_backend`"},
    {"retry-non-idempotent", "Adds `non_idempotent` to every `proxy-next-upstream`"},
    {"proxy-ssl-location-only", "`proxy-ssl-secret` holds only for the paths of its own Ingress"},
    {"use-gzip", "Compresses responses with gzip"},
    {"gzip-level", "Compresses responses with gzip"},
    {"gzip-min-length", "Compresses responses with gzip"},
    {"gzip-types", "Compresses responses with gzip"},
    {"enable-brotli", "The same with Brotli, which comes first. Levels above 9 count as 9"},
    {"brotli-level", "The same with Brotli, which comes first. Levels above 9 count as 9"},
    {"brotli-min-length", "The same with Brotli, which comes first. Levels above 9 count as 9"},
    {"brotli-types", "The same with Brotli, which comes first. Levels above 9 count as 9"},
    {"gzip-disable", "Only `Accept-Encoding` says what a client takes", OptionInfo::kUnsupported},
    {"proxy-buffering", "Buffers size themselves, and no body is written to a file",
     OptionInfo::kTuning},
    {"proxy-buffer-size", "Buffers size themselves, and no body is written to a file",
     OptionInfo::kTuning},
    {"proxy-buffers-number", "Buffers size themselves, and no body is written to a file",
     OptionInfo::kTuning},
    {"proxy-busy-buffers-size", "Buffers size themselves, and no body is written to a file",
     OptionInfo::kTuning},
    {"proxy-max-temp-file-size", "Buffers size themselves, and no body is written to a file",
     OptionInfo::kTuning},
    {"client-body-buffer-size", "Buffers size themselves, and no body is written to a file",
     OptionInfo::kTuning},
    {"upstream-keepalive-connections",
     "Connections to backends are always pooled, and close after 30 s without a request",
     OptionInfo::kTuning},
    {"upstream-keepalive-requests",
     "Connections to backends are always pooled, and close after 30 s without a request",
     OptionInfo::kTuning},
    {"upstream-keepalive-time",
     "Connections to backends are always pooled, and close after 30 s without a request",
     OptionInfo::kTuning},
    {"upstream-keepalive-timeout",
     "Connections to backends are always pooled, and close after 30 s without a request",
     OptionInfo::kTuning},
};

}  // namespace

OptionGroup BackendOptions() { return {"Backends", kBackendAnnotations, kBackendKeys}; }

}  // namespace cuttle::translate::ingress
