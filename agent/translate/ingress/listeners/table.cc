#include "agent/translate/ingress/listeners/listeners.h"

namespace cuttle::translate::ingress {
namespace {

using enum OptionInfo::Support;

constexpr std::string_view kCiphersDoc =
    "The cipher suites of TLS 1.2, in OpenSSL's syntax. Those that Cuttle lacks, such as `DHE` and "
    "`3DES`, are reported";
constexpr std::string_view kTracesDoc =
    "`false` sends no spans. Otherwise they go to the config file's `observability.tracing`";
constexpr std::string_view kSpanNameDoc =
    "The name of spans. It may have `$namespace`, `$ingress_name`, `$service_name`, "
    "`$service_port` and `$location_path`";
constexpr std::string_view kParentDoc = "`false` starts a new trace, whatever `traceparent` says";

constexpr OptionInfo kAnnotations[] = {
    {"ssl-ciphers", kCiphersDoc},
    {"ssl-prefer-server-ciphers", "`false` lets the client's order of cipher suites decide"},
    {"ssl-passthrough",
     "The host's TLS goes as it is to the backend of its `/`, and meets no other annotation. It "
     "needs `kubernetes.ingress.ssl_passthrough`"},
    {"enable-access-log", "`false` keeps its requests out of the access log"},
    {"enable-opentelemetry", kTracesDoc},
    {"opentelemetry-operation-name", kSpanNameDoc},
    {"opentelemetry-trust-incoming-span", kParentDoc},
};

constexpr std::string_view kNoLogDoc = "Keeps all Ingresses out of the access log";
constexpr std::string_view kWorkersDoc = "Cuttle sizes its own workers, and never reloads";
constexpr std::string_view kTablesDoc = "Cuttle's tables grow as needed";
constexpr std::string_view kHeadsDoc = "A request's head may have 64 KiB";
constexpr std::string_view kConnectionsDoc =
    "Cuttle has its own limits and buffers for a connection";
constexpr std::string_view kSessionsDoc =
    "TLS sessions resume by tickets, whose keys Cuttle makes and rotates";
constexpr std::string_view kBatchesDoc = "Cuttle batches log lines and spans by itself";
constexpr std::string_view kLogFormatDoc =
    "The access log has fixed fields, as JSON or text, and goes to standard output";
constexpr std::string_view kErrorLogDoc = "Cuttle's own log is set by `observability.logging`";
constexpr std::string_view kCollectorDoc =
    "The collector and the sampling are set by `observability.tracing`";
constexpr std::string_view kKeyExchangeDoc =
    "Keys are exchanged by X25519MLKEM768, X25519, P-256, P-384 or P-521";
constexpr std::string_view kStatusPageDoc =
    "There is no `/nginx_status`. Metrics are on the admin port";
constexpr std::string_view kFailoverDoc =
    "A TCP connection that cannot be opened is always tried on up to four other endpoints";

constexpr OptionInfo kConfigKeys[] = {
    {"use-forwarded-headers",
     "Peers in `proxy-real-ip-cidr` may name the client's address, scheme, host and port in "
     "`X-Forwarded-*`"},
    {"enable-real-ip",
     "They may name the client's address. Their `X-Forwarded-Proto` counts for redirects too"},
    {"use-proxy-protocol",
     "Their connections must open with a PROXY header. Those of other peers must not"},
    {"proxy-real-ip-cidr",
     "Your load balancers. Without it they are the private and loopback ranges, and not everyone"},
    {"forwarded-for-header", "The header that has the client's address"},
    {"compute-full-forwarded-for",
     "With `use-forwarded-headers`, backends get the whole list in `X-Forwarded-For`"},
    {"ignore-invalid-headers",
     "`false` keeps request headers whose names have anything but letters, digits and `-`"},
    {"enable-underscores-in-headers", "Keeps those whose names have `_`"},
    {"ssl-protocols", "`TLSv1.2`, `TLSv1.3` or both. Older versions are reported"},
    {"ssl-ciphers", kCiphersDoc},
    {"ssl-reject-handshake", "Refuses handshakes that name no host of an Ingress"},
    {"use-http2", "`false` offers only HTTP/1.1 over TLS"},
    {"client-header-timeout",
     "Seconds to finish a handshake or send a request's head, by default 60"},
    {"keep-alive", "Seconds for which an idle connection stays open, by default 75 and at least 1"},
    {"disable-access-log", kNoLogDoc},
    {"disable-http-access-log", kNoLogDoc},
    {"enable-access-log-for-default-backend", "Logs the requests that no Ingress takes"},
    {"enable-opentelemetry", kTracesDoc},
    {"opentelemetry-operation-name", kSpanNameDoc},
    {"opentelemetry-trust-incoming-span", kParentDoc},
    {"proxy-stream-timeout",
     "How long a TCP connection or a UDP session may be idle, by default `600s` and `60s`"},

    {"worker-processes", kWorkersDoc, kTuning},
    {"worker-cpu-affinity", kWorkersDoc, kTuning},
    {"max-worker-connections", kWorkersDoc, kTuning},
    {"max-worker-open-files", kWorkersDoc, kTuning},
    {"enable-multi-accept", kWorkersDoc, kTuning},
    {"enable-aio-write", kWorkersDoc, kTuning},
    {"enable-serial-reloads", kWorkersDoc, kTuning},
    {"reuse-port", kWorkersDoc, kTuning},
    {"map-hash-bucket-size", kTablesDoc, kTuning},
    {"server-name-hash-bucket-size", kTablesDoc, kTuning},
    {"server-name-hash-max-size", kTablesDoc, kTuning},
    {"variables-hash-bucket-size", kTablesDoc, kTuning},
    {"variables-hash-max-size", kTablesDoc, kTuning},
    {"proxy-headers-hash-bucket-size", kTablesDoc, kTuning},
    {"proxy-headers-hash-max-size", kTablesDoc, kTuning},
    {"client-header-buffer-size", kHeadsDoc, kTuning},
    {"large-client-header-buffers", kHeadsDoc, kTuning},
    {"http2-max-field-size", kHeadsDoc, kTuning},
    {"http2-max-header-size", kHeadsDoc, kTuning},
    {"keep-alive-requests", kConnectionsDoc, kTuning},
    {"http2-max-requests", kConnectionsDoc, kTuning},
    {"http2-max-concurrent-streams", kConnectionsDoc, kTuning},
    {"grpc-buffer-size-kb", kConnectionsDoc, kTuning},
    {"ssl-buffer-size", kConnectionsDoc, kTuning},
    {"ssl-session-cache", kSessionsDoc, kTuning},
    {"ssl-session-cache-size", kSessionsDoc, kTuning},
    {"ssl-session-timeout", kSessionsDoc, kTuning},
    {"access-log-params", kBatchesDoc, kTuning},
    {"otel-max-queuesize", kBatchesDoc, kTuning},
    {"otel-max-export-batch-size", kBatchesDoc, kTuning},
    {"otel-schedule-delay-millis", kBatchesDoc, kTuning},
    {"disable-stream-access-log", "TCP and UDP traffic is never in the access log", kTuning},

    {"bind-address", "Cuttle listens on every address of its pod or machine", kUnsupported,
     /*guard=*/true},
    {"disable-ipv6", "Cuttle listens on every address of its pod or machine", kUnsupported},
    {"disable-ipv6-dns", "Names are resolved for both families", kUnsupported},
    {"worker-shutdown-timeout", "The config file's `shutdown_timeout` bounds the drain",
     kUnsupported},
    {"client-body-timeout", "A request's body has the idle timeout of its route", kUnsupported},
    {"proxy-protocol-header-timeout", "`client-header-timeout` holds for the PROXY header too",
     kUnsupported},
    {"forwarded-host-header", "The host is read from `X-Forwarded-Host`", kUnsupported},
    {"forwarded-for-proxy-protocol-header", "Cuttle needs no such header", kUnsupported},
    {"ssl-ecdh-curve", kKeyExchangeDoc, kUnsupported},
    {"ssl-dh-param", kKeyExchangeDoc, kUnsupported},
    {"ssl-session-tickets", kSessionsDoc, kUnsupported},
    {"ssl-session-ticket-key", kSessionsDoc, kUnsupported},
    {"ssl-early-data", "Early data can be replayed, so Cuttle takes none", kUnsupported},
    {"enable-ocsp", "Cuttle staples no OCSP responses", kUnsupported},
    {"log-format-upstream", kLogFormatDoc, kUnsupported},
    {"log-format-stream", kLogFormatDoc, kUnsupported},
    {"log-format-escape-json", kLogFormatDoc, kUnsupported},
    {"log-format-escape-none", kLogFormatDoc, kUnsupported},
    {"access-log-path", kLogFormatDoc, kUnsupported},
    {"http-access-log-path", kLogFormatDoc, kUnsupported},
    {"stream-access-log-path", kLogFormatDoc, kUnsupported},
    {"enable-syslog", kLogFormatDoc, kUnsupported},
    {"syslog-host", kLogFormatDoc, kUnsupported},
    {"syslog-port", kLogFormatDoc, kUnsupported},
    {"skip-access-log-urls", "An Ingress for those paths can have `enable-access-log: \"false\"`",
     kUnsupported},
    {"error-log-level", kErrorLogDoc, kUnsupported},
    {"error-log-path", kErrorLogDoc, kUnsupported},
    {"debug-connections", kErrorLogDoc, kUnsupported},
    {"opentelemetry-config", kCollectorDoc, kUnsupported},
    {"otlp-collector-host", kCollectorDoc, kUnsupported},
    {"otlp-collector-port", kCollectorDoc, kUnsupported},
    {"otel-service-name", kCollectorDoc, kUnsupported},
    {"otel-sampler", kCollectorDoc, kUnsupported},
    {"otel-sampler-ratio", kCollectorDoc, kUnsupported},
    {"otel-sampler-parent-based", kCollectorDoc, kUnsupported},
    {"nginx-status-ipv4-whitelist", kStatusPageDoc, kUnsupported},
    {"nginx-status-ipv6-whitelist", kStatusPageDoc, kUnsupported},
    {"proxy-stream-next-upstream", kFailoverDoc, kUnsupported},
    {"proxy-stream-next-upstream-timeout", kFailoverDoc, kUnsupported},
    {"proxy-stream-next-upstream-tries", kFailoverDoc, kUnsupported},
    {"proxy-stream-responses", "A UDP session takes any number of responses", kUnsupported},
};

}  // namespace

OptionGroup ListenerOptions() { return {"Listeners and telemetry", kAnnotations, kConfigKeys}; }

}  // namespace cuttle::translate::ingress
