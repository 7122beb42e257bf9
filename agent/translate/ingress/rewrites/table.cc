#include "agent/translate/ingress/rewrites/rewrites.h"

namespace cuttle::translate::ingress {
namespace {

constexpr auto kTunes = OptionInfo::kTuning;
constexpr auto kLacks = OptionInfo::kUnsupported;
constexpr auto kActs = OptionInfo::kHonoured;

constexpr std::string_view kRedirectDoc =
    "Replace the start of `Location` and `Refresh` in the backend's responses. `~` or `~*` starts "
    "a "
    "pattern";
constexpr std::string_view kCookieDoc = "`FROM TO`: replace that attribute in each `Set-Cookie`";
constexpr std::string_view kNoStreamsDoc =
    "Servers of nginx's stream module cannot be declared; use the TCP and UDP ConfigMaps or a "
    "TCPRoute";
constexpr std::string_view kDefaultDoc = "The default of that annotation";

constexpr OptionInfo kRewriteAnnotations[] = {
    {"use-regex", "Every path of the host is a [pattern](snippets.md#regular-expressions)"},
    {"rewrite-target",
     "Replaces the whole path, with `$1` to `$9` and [variables](snippets.md#variables). It "
     "implies "
     "`use-regex`"},
    {"x-forwarded-prefix", "With `rewrite-target`, the backend gets this as `X-Forwarded-Prefix`"},
    {"app-root", "`/` gets 302 to this path"},
    {"server-alias", "More hostnames for the host, exact or with a leading `*.`"},
    {"ssl-redirect", "Redirects to HTTPS if the host has TLS. Default: `true`"},
    {"force-ssl-redirect", "Redirects to HTTPS even if it has none"},
    {"preserve-trailing-slash", "The redirect to HTTPS keeps a final `/`"},
    {"use-port-in-redirects", "Redirects name the port on which Cuttle listens"},
    {"relative-redirects", "A redirect to a path gets no scheme and host"},
    {"permanent-redirect", "Redirects to this URL, which may have variables"},
    {"permanent-redirect-code", "Its status. Default: 301"},
    {"temporal-redirect", "The same, and it wins over `permanent-redirect`"},
    {"temporal-redirect-code", "Its status. Default: 302"},
    {"from-to-www-redirect", "Redirects from the host's twin with or without `www.`"},
    {"upstream-vhost", "The `Host` that the backend gets"},
    {"custom-headers",
     "A ConfigMap of response headers, each of which must be in `global-allowed-response-headers`"},
    {"proxy-redirect-from", kRedirectDoc},
    {"proxy-redirect-to", kRedirectDoc},
    {"proxy-cookie-domain", kCookieDoc},
    {"proxy-cookie-path", kCookieDoc},
    {"proxy-body-size", "A longer request body gets 413, and `0` allows any. Default: `1m`"},
    {"proxy-request-buffering",
     "Unless it is `off`, a body of unknown length is held, up to 16 MiB, and sent with a "
     "`Content-Length`. Other bodies are streamed"},
    {"enable-cors", "Answers `OPTIONS` from allowed origins, and adds CORS headers to responses"},
    {"cors-allow-origin", "`*`, the default, or origins, whose first label may be `*`"},
    {"cors-allow-methods", "Default: `GET, PUT, POST, DELETE, PATCH, OPTIONS`"},
    {"cors-allow-headers", "Default: `Authorization`, `Content-Type` and seven more"},
    {"cors-allow-credentials", "Default: `true`"},
    {"cors-expose-headers", "Default: none"},
    {"cors-max-age", "In seconds. Default: 1728000"},
    {"configuration-snippet", "[Directives](snippets.md) for the Ingress's paths", kActs, true},
    {"server-snippet", "[Directives](snippets.md) for the whole host", kActs, true},
    {"stream-snippet", kNoStreamsDoc, kLacks},
    {"enable-rewrite-log",
     "There is no log of single rewrites; `cuttle explain` shows a rule's filters", kLacks},
    {"http2-push-preload", "Browsers and nginx have dropped HTTP/2 server push", kLacks},
};

constexpr OptionInfo kRewriteKeys[] = {
    {"ssl-redirect", kDefaultDoc},
    {"force-ssl-redirect", kDefaultDoc},
    {"preserve-trailing-slash", kDefaultDoc},
    {"use-port-in-redirects", kDefaultDoc},
    {"relative-redirects", kDefaultDoc},
    {"proxy-redirect-from", kDefaultDoc},
    {"proxy-redirect-to", kDefaultDoc},
    {"proxy-cookie-domain", kDefaultDoc},
    {"proxy-cookie-path", kDefaultDoc},
    {"proxy-body-size", kDefaultDoc},
    {"proxy-request-buffering", kDefaultDoc},
    {"app-root", "ingress-nginx too reads only the annotation", kLacks},
    {"http-redirect-code", "Of the redirects to HTTPS and to or from `www.`. Default: 308"},
    {"no-tls-redirect-locations",
     "Paths that start with one of these are not redirected to HTTPS. Default: "
     "`/.well-known/acme-challenge`"},
    {"hsts", "Responses over HTTPS get `Strict-Transport-Security`. Default: `true`"},
    {"hsts-max-age", "Default: 31536000"},
    {"hsts-include-subdomains", "Default: `true`"},
    {"hsts-preload", "Default: `false`"},
    {"proxy-set-headers", "A ConfigMap of request headers, with variables"},
    {"add-headers", "A ConfigMap of response headers, with variables"},
    {"hide-headers", "Headers that are removed from backends' responses"},
    {"global-allowed-response-headers", "The headers that `custom-headers` may set"},
    {"generate-request-id", "A request without `X-Request-ID` gets one. Default: `true`"},
    {"server-tokens", "With both, a backend's `Server` passes. Cuttle sends none of its own"},
    {"allow-backend-server-header",
     "With both, a backend's `Server` passes. Cuttle sends none of its own"},
    {"proxy-add-original-uri-header", "The backend gets `X-Original-URI`"},
    {"default-type", "The media type of a `return`'s text. Default: `text/html`"},
    {"block-user-agents", "403 for these values, or for patterns after `~` or `~*`", kActs, true},
    {"block-referers", "403 for these values, or for patterns after `~` or `~*`", kActs, true},
    {"http-snippet", "[Directives](snippets.md) that every host inherits", kActs, true},
    {"server-snippet", "[Directives](snippets.md) for every host", kActs, true},
    {"location-snippet", "[Directives](snippets.md) for every path", kActs, true},
    {"main-snippet", "It configures nginx's processes and modules", kLacks},
    {"stream-snippet", kNoStreamsDoc, kLacks},
    {"allow-snippet-annotations",
     "With `false`, the paths of an Ingress with a snippet answer 500. Default: `true`", kActs,
     true},
    {"annotation-value-word-blocklist",
     "The paths of an Ingress answer 500 if an annotation has one of these words", kActs, true},
    {"annotations-risk-level",
     "No annotation is pasted into a configuration, so none is ranked by that risk", kLacks},
    {"lua-shared-dicts", "It sizes the tables of ingress-nginx's own Lua", kTunes},
    {"plugins", "There is no Lua", kLacks, true},
};

}  // namespace

OptionGroup RewriteOptions() {
  return {"Paths, redirects and headers", kRewriteAnnotations, kRewriteKeys};
}

}  // namespace cuttle::translate::ingress
