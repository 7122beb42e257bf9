// The interface between Cuttle and a filter. It is C99, and all that a filter needs.
//
// A module is a shared object ID.so that defines cuttle_filter_entry. It is trusted code, and
// once accepted is never unloaded. docs/guides/filters.md is the guide.
//
// Compatibility. Tables and argument structs start with their size and grow only at the end, and
// constants keep their values. So a module keeps working with every later Cuttle.
//
// Ownership. Unless an entry says otherwise, the host copies what it is given, and what it returns
// or passes to a hook is a view that is valid until that hook returns.
//
// Threads. Each entry is marked:
//
//   [config]  On the one thread that runs all such hooks of that config, one at a time. Workers may
//             be using it meanwhile, and the agent validating another. Blocking here delays
//             changes.
//   [worker]  Inside a hook of that exchange. An exchange stays on one thread, and several threads
//             share a config. Never block here.
//   [io]      Inside an [io] hook of that config. These all run on one worker's thread, one at a
//             time, while [config] and [worker] hooks may be running elsewhere. Never block here.
//   [any]     On any thread, the filter's own too.

#ifndef CUTTLE_FILTER_H_
#define CUTTLE_FILTER_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN: this is C.

// Changes only if a module built for the last one could no longer work.
#define CUTTLE_ABI_VERSION 1

// Bytes, with no NUL at the end. `data` is NULL for something that is absent.
typedef struct cuttle_str {
  const char* data;
  size_t size;
} cuttle_str;

// From a string literal.
#ifdef __cplusplus
#define CUTTLE_STR(literal) (cuttle_str{"" literal, sizeof(literal) - 1})
#else
#define CUTTLE_STR(literal) ((cuttle_str){"" literal, sizeof(literal) - 1})
#endif

typedef struct cuttle_header {
  cuttle_str name;
  cuttle_str value;
} cuttle_header;

// One version of one filter's configuration. The host owns it. Valid until on_destroy returns.
typedef struct cuttle_config cuttle_config;

// One filter's part in one request. The host owns it. Valid until on_end returns.
typedef struct cuttle_exchange cuttle_exchange;

// Names one pause. It is a plain number, safe to keep for ever, and never zero.
typedef uint64_t cuttle_ticket;

// The host owns it, and it lasts as long as the process.
typedef struct cuttle_metric cuttle_metric;

// What a hook returns. After a call of `reply` it plays no part.
typedef int32_t cuttle_verdict;
enum {
  // Pass the head, the piece of body or the trailers on.
  CUTTLE_CONTINUE = 0,
  // Hold it, and all that follows in its direction, until on_resume, on_call_done or on_timer
  // returns another verdict. At the deadline, 10 s by default, the request fails with 504.
  CUTTLE_PAUSE = 1,
  // Answer 500, or break off a response that has begun. Any unknown value does the same.
  CUTTLE_FAIL = 2,
};

// A list of header fields. One that has not arrived yet, or has gone on, is empty and read-only;
// but the request's headers can be read to the end.
typedef int32_t cuttle_fields;
enum {
  CUTTLE_REQUEST_HEADERS = 0,
  CUTTLE_REQUEST_TRAILERS = 1,
  CUTTLE_RESPONSE_HEADERS = 2,
  CUTTLE_RESPONSE_TRAILERS = 3,
};

// Text about an exchange. Those marked * can be set until the request's head has gone on.
typedef int32_t cuttle_property;
enum {
  // * Setting one of these three has the request routed again, once this filter lets it go on.
  // If another rule wins, that rule's filters run from the first, but for this head hook. If the
  // same rule wins, earlier guards and modules get on_end, and start again on the new target.
  CUTTLE_METHOD = 0,
  CUTTLE_PATH = 1,   // Normalized, before the route's rewrite.
  CUTTLE_QUERY = 2,  // Without its '?'. Absent if there is none.
  // "host[:port]" as the client sent it.
  CUTTLE_AUTHORITY = 3,
  // The same in lower case and without the port, as routes see it.
  CUTTLE_HOST = 4,
  // "http" or "https", of the client's connection.
  CUTTLE_SCHEME = 5,
  // "HTTP/1.0", "HTTP/1.1", "HTTP/2.0" or "HTTP/3.0".
  CUTTLE_PROTOCOL = 6,
  // The protocol that the client asks to switch to. After a 101, the bodies are the tunnel's bytes.
  CUTTLE_UPGRADE = 7,
  // The client's IP address, as far as trusted proxies vouch for it.
  CUTTLE_CLIENT_ADDRESS = 8,
  // PEM: the client's certificate, then any others that it sent. The client holds the first one's
  // key, but a listener that does not require a certificate has not verified it.
  CUTTLE_CLIENT_CERTIFICATES = 9,
  // "Kind/namespace/name" of the object that the route came from.
  CUTTLE_ROUTE = 10,
  // The rule's name, or else its position in the route.
  CUTTLE_RULE = 11,
  // * What the backend gets, in place of the route's rewrite. Nothing is routed again. Once the
  // request has gone on: what it was sent with.
  CUTTLE_BACKEND_PATH = 12,
  CUTTLE_BACKEND_AUTHORITY = 13,
  // Who made the response: absent for a backend, "filter_reply" for a filter, "route_reply" for a
  // redirect, preflight or probe, and otherwise the error's cause, such as "no_endpoint".
  CUTTLE_CAUSE = 14,
  // * As CUTTLE_BACKEND_PATH, for the query.
  CUTTLE_BACKEND_QUERY = 15,
  // CUTTLE_PATH as the client spelt it, less dot segments. Unless it is rewritten, the backend gets
  // this.
  CUTTLE_RAW_PATH = 16,
  // The IP address and the port that the client connected to, or that its PROXY header names.
  CUTTLE_LOCAL_ADDRESS = 17,
  CUTTLE_LOCAL_PORT = 18,
  // The name in the client's TLS handshake. Absent if there was none.
  CUTTLE_SERVER_NAME = 19,
  // "true" if the listener has verified the client's certificate, and otherwise absent.
  CUTTLE_CLIENT_VERIFIED = 20,
  // How common backends may read CUTTLE_RAW_PATH, with spaces between the paths. Absent if all read
  // it as CUTTLE_PATH. A filter that judges the path should judge these too. They include
  // CUTTLE_REWRITTEN_PATHS where the rewrite leads into a guarded rule of the same backend.
  CUTTLE_PATH_READINGS = 21,
  // The other methods that backends may take it for, with spaces between them: an override, as from
  // X-HTTP-Method-Override, and GET for HEAD. Absent if there is none. A filter should judge these
  // too.
  CUTTLE_METHOD_READINGS = 22,
  // What the rule's rewrite makes of CUTTLE_PATH, then the other readings of that, with spaces
  // between them. Absent unless a rewrite changes the path and keeps a part of it.
  CUTTLE_REWRITTEN_PATHS = 23,
  // "ip:port" of the endpoint that the request was last sent to. Absent before that.
  CUTTLE_ENDPOINT = 24,
  // "true" while the request is in its listener's filters, and otherwise absent. CUTTLE_ROUTE then
  // names the listener's owner. A new target runs no filter again: the route is found afterwards.
  CUTTLE_BEFORE_ROUTING = 25,
  // CUTTLE_RAW_PATH and the query with its '?', as they were before any `rewrite`. What is withheld
  // is left out.
  CUTTLE_ORIGINAL_TARGET = 26,
  // CUTTLE_BACKEND_QUERY if a filter has set that, even to nothing, and otherwise CUTTLE_QUERY.
  CUTTLE_CURRENT_QUERY = 27,
};

enum { CUTTLE_LOG_DEBUG = 0, CUTTLE_LOG_INFO = 1, CUTTLE_LOG_WARNING = 2, CUTTLE_LOG_ERROR = 3 };

enum { CUTTLE_COUNTER = 0, CUTTLE_GAUGE = 1 };

// Flags of a call-out.
enum {
  // Speak HTTP/2: with prior knowledge, or for https by ALPN.
  CUTTLE_CALL_HTTP2 = 1,
  // Connect to the backend that was configured for this filter, as that was configured. The URL
  // gives only Host and the target.
  CUTTLE_CALL_TO_BACKEND = 2,
};

// Flags of set_backend.
enum {
  // Take the endpoints that the agent has sent for this name. DNS is not asked.
  CUTTLE_BACKEND_KNOWN = 1,
};

// Flags of set_endpoints.
enum {
  // When the list has no endpoint left to try, the balancer chooses. Otherwise the answer is 503.
  CUTTLE_ENDPOINTS_FALL_BACK = 1,
};

// Flags of rewrite.
enum {
  // Route the request again, once this filter lets it go on. Whichever rule wins, all of its
  // filters
  // run from the first, this one too. Within one namespace, attributes named "var.*" are kept.
  // After ten times, or on a listener with filters, the answer is 500.
  CUTTLE_REWRITE_ROUTE_AGAIN = 1,
};

// What `withhold` takes out of a request.
enum {
  CUTTLE_WITHHOLD_HEADER = 0,
  // A name that ends in '*' is a prefix.
  CUTTLE_WITHHOLD_COOKIE = 1,
  CUTTLE_WITHHOLD_QUERY_PARAMETER = 2,
};

// An HTTP request of the filter's own. Redirects are not followed. Content-Length is always the
// true one; a GET or HEAD with no body has it only if `headers` lists it. User-Agent is Cuttle's
// unless `headers` has one.
typedef struct cuttle_call {
  uint32_t size;  // sizeof(cuttle_call)
  uint32_t flags;
  cuttle_str method;
  cuttle_str url;  // http://host[:port]/path?query, or https://
  const cuttle_header* headers;
  size_t header_count;
  cuttle_str body;
  uint32_t timeout_ms;      // For all of it. Zero: 5 s.
  uint32_t max_body_bytes;  // A longer answer is an error. Zero: 1 MiB.
} cuttle_call;

typedef struct cuttle_call_result {
  uint32_t size;
  // Zero if no whole answer came. Then `error` says why, and repeats nothing of the request.
  int32_t status;
  cuttle_str error;
  const cuttle_header* headers;  // Followed by the trailers, if there were any.
  size_t header_count;
  cuttle_str body;
} cuttle_call_result;

typedef struct cuttle_resolve_result {
  uint32_t size;
  // Empty if the name was found.
  cuttle_str error;
  // IP addresses as text. They may include some that `connect` will refuse.
  const cuttle_str* addresses;
  size_t address_count;
} cuttle_resolve_result;

// What Cuttle offers. A function that returns false has done nothing.
typedef struct cuttle_host {
  uint32_t size;
  uint32_t version;

  // --- The process ---

  // [any] Control characters in `message` are escaped.
  void (*log)(int32_t level, cuttle_str message);
  // [any] Has on_resume called. Does nothing if that pause, or its exchange, is over.
  void (*resume)(cuttle_ticket ticket);
  // [any] Does nothing with NULL.
  void (*add_to_metric)(cuttle_metric* metric, int64_t amount);

  // --- A config ---

  // [config] In on_config: what the last version of this configuration returned, if it has the
  // same filter, or else NULL. It is still in use: share its state, do not take it.
  void* (*previous)(cuttle_config* config);
  // [any] Whether on_destroy follows at once, because the agent only wants to know if the config is
  // good. Start no thread and open no connection. Call-outs and timers are dropped.
  bool (*validating)(cuttle_config* config);
  // [any] A value from a Secret. Valid until on_destroy returns.
  cuttle_str (*credential)(cuttle_config* config, cuttle_str name);
  // [any] Whether a connection of the filter's own may go to this IP address. A tenant's config
  // may not reach loopback or link-local ones. Call-outs, set_backend and `connect` check this
  // themselves.
  bool (*may_connect)(cuttle_config* config, cuttle_str ip);
  // [any] Shows `message` in the status of the object that configured the filter: in on_config,
  // as why it is refused; later, as trouble that lasts until an empty message. Put no secret in it.
  void (*report)(cuttle_config* config, cuttle_str message);
  // [config] Finds or makes the metric cuttle_filter_ID_NAME, which all configs of the filter
  // share. End a counter's name with _total. NULL for a bad name, or past 1,024 metrics.
  cuttle_metric* (*metric)(cuttle_config* config, int32_t kind, cuttle_str name, cuttle_str help);
  // [any] on_config_call_done follows with `tag`, unless the config is replaced or removed first.
  // False for a malformed call.
  bool (*config_call)(cuttle_config* config, const cuttle_call* call, uint64_t tag);
  // [any] on_config_timer follows with `tag`, likewise. It replaces a timer with the same tag.
  void (*config_timer)(cuttle_config* config, uint32_t milliseconds, uint64_t tag);

  // --- An exchange ---

  // [worker] `state_size` bytes, zero at first and aligned to 16. Valid until on_end returns.
  void* (*state)(cuttle_exchange* x);
  // [worker] Valid until on_end returns.
  cuttle_str (*get)(cuttle_exchange* x, cuttle_property property);
  // [worker] False if it cannot be set, or not now, or not to this.
  bool (*set)(cuttle_exchange* x, cuttle_property property, cuttle_str value);
  // [worker] Of the response, or zero before there is one.
  int32_t (*status)(cuttle_exchange* x);
  // [worker] From 200 to 599, until the response's head has gone on.
  bool (*set_status)(cuttle_exchange* x, int32_t status);

  // Names are compared without case. Host, Content-Length, Transfer-Encoding, Connection and the
  // like describe one hop: they are not listed, and cannot be edited.

  // [worker] The values of that name, joined by commas, or for Cookie by "; ".
  cuttle_str (*header)(cuttle_exchange* x, cuttle_fields fields, cuttle_str name);
  // [worker] Fills `out` with the first `capacity` fields, and returns how many there are. Their
  // text stays valid through edits.
  size_t (*headers)(cuttle_exchange* x, cuttle_fields fields, cuttle_header* out, size_t capacity);
  // [worker] These three return false for a name or value that HTTP does not allow, and past 512
  // fields. Removing or setting a name also removes its spellings with other punctuation, such as
  // '_' for '-'. CDN-Loop is never removed.
  bool (*add_header)(cuttle_exchange* x, cuttle_fields fields, cuttle_str name, cuttle_str value);
  bool (*set_header)(cuttle_exchange* x, cuttle_fields fields, cuttle_str name, cuttle_str value);
  bool (*remove_header)(cuttle_exchange* x, cuttle_fields fields, cuttle_str name);

  // The next five concern the message that the running hook is about, or that the filter has
  // paused.

  // [worker] Its Content-Length, or -1.
  int64_t (*content_length)(cuttle_exchange* x);
  // [worker] At the head: drops Content-Length. A filter that will change the size of the pieces
  // must call it, or the exchange fails.
  bool (*forget_length)(cuttle_exchange* x);
  // [worker] At the head, before returning CUTTLE_PAUSE: on_resume follows when the whole body has
  // come, or more than `max_bytes`, or both. Meanwhile the route's timeouts apply, and not the
  // deadline of a pause, and no verdict but CUTTLE_FAIL counts. The body hooks still see all of it
  // later. A tunnel counts as having no body. False if the filter has been given that much already.
  bool (*collect_body)(cuttle_exchange* x, size_t max_bytes);
  // [worker] At the head: what has been collected, and in `*whole` whether that is all. At a piece
  // of the body: that piece, and whether it is the last. `whole` may be NULL.
  cuttle_str (*body)(cuttle_exchange* x, bool* whole);
  // [worker] At the head: replaces the whole body, and sets Content-Length. At a piece: replaces
  // that piece. `data` may be empty. False at the head of a tunnel, or of a request for one.
  bool (*set_body)(cuttle_exchange* x, cuttle_str data);

  // [worker] Answers in place of the backend, or replaces a response whose head has not gone on.
  // The answer passes the response hooks of the filters that the response had yet to reach. A gRPC
  // client gets the matching gRPC status. If a response has begun, it is broken off. With a status
  // outside 200 to 599 or a bad header, the answer is 500.
  void (*reply)(cuttle_exchange* x, int32_t status, const cuttle_header* headers, size_t count,
                cuttle_str body);
  // [worker] Sends the request to this DNS name or IP address, in plain HTTP/1.1 and with
  // "host:port" as Host, in place of the rule's backend.
  bool (*set_backend)(cuttle_exchange* x, cuttle_str host, uint16_t port, uint32_t flags);

  // [worker] The ticket for the pause that this hook is about to return or to keep up. It may be
  // given to `resume` before the hook has returned, and is good for one on_resume.
  cuttle_ticket (*ticket)(cuttle_exchange* x);
  // [worker] on_call_done follows with `tag`, unless the exchange ends first. False for a malformed
  // call, and with 16 in flight.
  bool (*call)(cuttle_exchange* x, const cuttle_call* call, uint64_t tag);
  // [worker] on_timer follows with `tag`, likewise. It replaces a timer with the same tag.
  void (*timer)(cuttle_exchange* x, uint32_t milliseconds, uint64_t tag);

  // [worker] Attributes pass text between the filters of one request. No client can set one.
  // Valid until it is set again, or on_end returns.
  cuttle_str (*attribute)(cuttle_exchange* x, cuttle_str name);
  void (*set_attribute)(cuttle_exchange* x, cuttle_str name, cuttle_str value);

  // [worker] Drops this filter's call-outs, gRPC stream and timer with `tag`. No hook follows for
  // them.
  void (*cancel)(cuttle_exchange* x, uint64_t tag);
  // [worker] Whether the running hook is about the response. Both messages may be paused at once.
  bool (*at_response)(cuttle_exchange* x);
  // [worker] At the last piece of a body, or at the head with all of it collected: whether trailers
  // follow.
  bool (*has_trailers)(cuttle_exchange* x);

  // [worker] At the request's head: takes a header, cookie or query parameter out of the request,
  // so that later filters and the backend do not see it. The request is not routed again for this.
  // If it is for another reason, it first gets back all that was withheld.
  bool (*withhold)(cuttle_exchange* x, int32_t kind, cuttle_str name);
  // [worker] At the request's head: puts back all that was withheld, except a header that has been
  // set again meanwhile.
  bool (*restore_withheld)(cuttle_exchange* x);

  // --- A config's own TCP connections, for a filter that has on_io_start ---

  // [any] on_wake follows. One call of it may answer several of these.
  void (*wake)(cuttle_config* config);
  // [io] on_io_timer follows with `tag`. It replaces a timer with the same tag.
  void (*io_timer)(cuttle_config* config, uint32_t milliseconds, uint64_t tag);
  // [io] Looks up a DNS name or an IP address, with no cache. on_resolved follows with `tag`.
  void (*resolve)(cuttle_config* config, cuttle_str name, uint64_t tag);
  // [io] Opens a connection that `tag` names, in place of any other with that tag. It has no
  // timeout, and can be sent on at once. False for port 0, and unless `may_connect` allows `ip`.
  bool (*connect)(cuttle_config* config, cuttle_str ip, uint16_t port, uint64_t tag);
  // [io] What is sent in one pass of the loop leaves in one write. With over 16 MiB unsent, the
  // connection fails. Does nothing if there is no such connection.
  void (*send)(cuttle_config* config, cuttle_str data, uint64_t tag);
  // [io] Closes it, and drops what is unsent. No hook follows for it.
  void (*disconnect)(cuttle_config* config, uint64_t tag);

  // --- Sharing the worker and the memory with other requests ---

  // [worker] Ask before costly work, and again after about each millisecond of it. If it is true,
  // return CUTTLE_PAUSE: on_resume follows at the turn of the route's namespace, and this is then
  // false. At the deadline of a pause the request fails with 503. If it is false, the hook's
  // processor time from here on is charged to that namespace.
  bool (*should_yield)(cuttle_exchange* x);
  // [worker] For work that cannot yield: the microseconds of processor time that the request has
  // left. Stop when they are up. The hook's time is taken from them, and if none are left when it
  // returns, the answer is 503 whatever its verdict or reply. The largest `extra_us` that is given
  // is added to the budget. Give what the administrator has asked for, or what the size of a
  // collected body calls for, and nothing that a tenant has chosen.
  uint64_t (*cpu_budget)(cuttle_exchange* x, uint32_t extra_us);
  // [worker] Says how much memory the filter now holds for this exchange, until it says otherwise
  // or on_end returns. It counts towards the process's budget, and whoever holds most is shed
  // first.
  void (*hold_memory)(cuttle_exchange* x, size_t bytes);
  // [worker] Ask before optional work that would hold memory, and skip that if it is true. Each
  // such answer is counted as an overload action.
  bool (*memory_is_short)(cuttle_exchange* x);

  // --- Streaming gRPC calls ---

  // [worker] Starts a call that `tag` names. The URL's path is the method, as "/package.Service/
  // Method"; `method` and `body` must be empty. `timeout_ms` is how long the server may take no
  // bytes while some wait, and `max_body_bytes` bounds each message that it sends. Messages can be
  // sent at once. False for a malformed call, a tag in use, and with 16 calls in flight.
  bool (*grpc_open)(cuttle_exchange* x, const cuttle_call* call, uint64_t tag);
  // [worker] Sends one serialized message. False if there is no such stream, or after grpc_close.
  bool (*grpc_send)(cuttle_exchange* x, uint64_t tag, cuttle_str message);
  // [worker] Says that no more messages follow. The server's still come.
  void (*grpc_close)(cuttle_exchange* x, uint64_t tag);
  // [worker] The stream ends with DEADLINE_EXCEEDED after this long, unless this is called again.
  // Zero: never. While the host holds the server back there is no deadline, and then it starts
  // anew.
  void (*grpc_deadline)(cuttle_exchange* x, uint64_t tag, uint32_t milliseconds);

  // --- A body in full duplex ---

  // [worker] At the head: drops Content-Length, and makes this filter the end of the body. Its body
  // and trailers hooks get the rest as it comes, even while it holds the head, for which the
  // route's timeouts then apply in place of the deadline of a pause. Nothing that they let pass
  // goes on: the body is what it gives to give_body. Once a request's body is taken, only a
  // listener's filters can change its target. False if there is no body, and for a tunnel.
  //
  // The host applies backpressure. It holds the source back while the filter's gRPC streams or the
  // receiver are congested, and holds those streams back while much of what was given waits.
  bool (*take_body)(cuttle_exchange* x);
  // [worker] In any hook: adds to the request's or the response's body. `trailers` come only with
  // the end. False unless the filter has taken that body and not ended it, and for a bad trailer.
  bool (*give_body)(cuttle_exchange* x, bool response, cuttle_str data, bool end,
                    const cuttle_header* trailers, size_t trailer_count);

  // --- Choosing endpoints ---

  // [worker] At the request's head: a list such as "10.0.0.1:80,[fd00::1]:80", of at most 64. The
  // request goes to the first that is a usable endpoint of its backend, and each further attempt to
  // the next. Any other address is passed over. False for a malformed list.
  bool (*set_endpoints)(cuttle_exchange* x, cuttle_str list, uint32_t flags);

  // --- Rewriting and dropping ---

  // [worker] At the request's head: sets CUTTLE_BACKEND_PATH and, unless `query` is absent,
  // CUTTLE_BACKEND_QUERY. The path is sent in its normal form, with nothing of the client's
  // spelling. False if either is malformed, or if a backend could find ".." in the path.
  bool (*rewrite)(cuttle_exchange* x, cuttle_str path, cuttle_str query, uint32_t flags);
  // [worker] As `reply`, but with no answer: an HTTP/1 connection is closed, and any other stream
  // is reset. The access log has the status 444.
  void (*drop)(cuttle_exchange* x);
} cuttle_host;

// What a filter offers. Any hook may be NULL, which costs nothing. `self` is what on_config gave.
//
// Filters run in the same order in both directions. Response hooks also run for a response that
// Cuttle or a filter made before this filter had seen the request. They run for one response only:
// if a later filter replaces it, or it fails there, the new one goes on from that filter.
typedef struct cuttle_filter {
  uint32_t size;     // sizeof(cuttle_filter)
  uint32_t version;  // CUTTLE_ABI_VERSION
  // Bytes of state that each exchange needs, at most 4,096.
  size_t state_size;

  // [config] Once for each change. `json` has a NUL after its end. Store what the filter makes of
  // it in `*self`, which the filter owns. To refuse, call `report` and return false; on_destroy is
  // then not called.
  bool (*on_config)(cuttle_config* config, cuttle_str json, void** self);
  // [config] After the last exchange that used it has ended.
  void (*on_destroy)(void* self);
  // [config]
  void (*on_config_call_done)(void* self, uint64_t tag, const cuttle_call_result* result);
  void (*on_config_timer)(void* self, uint64_t tag);

  // [worker] At a head, `end` says that nothing follows. Otherwise the body hook is called until
  // its own `end`, for which `data` may be empty, and then the trailers hook if there are any. The
  // receiver does not get a whole message before those have let it go on.
  cuttle_verdict (*on_request_head)(void* self, cuttle_exchange* x, bool end);
  cuttle_verdict (*on_request_body)(void* self, cuttle_exchange* x, cuttle_str data, bool end);
  cuttle_verdict (*on_request_trailers)(void* self, cuttle_exchange* x);
  cuttle_verdict (*on_response_head)(void* self, cuttle_exchange* x, bool end);
  cuttle_verdict (*on_response_body)(void* self, cuttle_exchange* x, cuttle_str data, bool end);
  cuttle_verdict (*on_response_trailers)(void* self, cuttle_exchange* x);

  // [worker] These give the verdict on the head, piece or trailers that the ticket, call-out or
  // timer was asked for in. If the filter is not holding that, only `reply` and CUTTLE_FAIL count.
  // With no on_resume, resuming continues.
  cuttle_verdict (*on_resume)(void* self, cuttle_exchange* x);
  cuttle_verdict (*on_call_done)(void* self, cuttle_exchange* x, uint64_t tag,
                                 const cuttle_call_result* result);
  cuttle_verdict (*on_timer)(void* self, cuttle_exchange* x, uint64_t tag);

  // [worker] Last and once, however the exchange ended, and even if no other hook has run. Free
  // what the state points to. Only functions that read still work.
  void (*on_end)(void* self, cuttle_exchange* x);

  // [io] The first of these hooks, when the config takes effect. Without it none is called. They go
  // on after the config has been replaced, and end before on_destroy. The host then closes the
  // connections.
  void (*on_io_start)(void* self);
  // [io] After `wake`, and once after on_io_start.
  void (*on_wake)(void* self);
  // [io]
  void (*on_io_timer)(void* self, uint64_t tag);
  void (*on_resolved)(void* self, uint64_t tag, const cuttle_resolve_result* result);
  void (*on_data)(void* self, uint64_t tag, cuttle_str data);
  // [io] The connection could not be made, has failed, or was closed by its peer. It is gone.
  void (*on_disconnect)(void* self, uint64_t tag, cuttle_str reason);

  // [worker] A stream serves both messages, so of these verdicts only `reply` and CUTTLE_FAIL
  // count. End a pause with its ticket.
  cuttle_verdict (*on_grpc_message)(void* self, cuttle_exchange* x, uint64_t tag,
                                    cuttle_str message);
  // [worker] The stream is gone. `status` is gRPC's. Unless it is zero, `error` says why, and
  // repeats nothing of the request or the server's text.
  cuttle_verdict (*on_grpc_end)(void* self, cuttle_exchange* x, uint64_t tag, int32_t status,
                                cuttle_str error);
} cuttle_filter;

// The one symbol that a module exports. It is called before any hook, and again only if it was
// refused. `host`, and the table that is returned, last as long as the process. Return NULL if
// `host->size` is too small for a function that the filter needs.
__attribute__((visibility("default"))) const cuttle_filter* cuttle_filter_entry(
    const cuttle_host* host);

// NOLINTEND

#ifdef __cplusplus
}
#endif

#endif  // CUTTLE_FILTER_H_
