// A filter that does as the request says. Its config is a JSON string, "NAME" or "NAME/VERSION".
// The request's header x-NAME lists orders, each HOOK:ACTION or HOOK:ACTION=ARGUMENT, where HOOK is
// q (request) or s (response) and then h (head), b (body) or t (trailers).

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuttle_filter.h"

static const cuttle_host* host;
static cuttle_metric *configs, *exchanges, *parked_total;

struct puppet {
  cuttle_config* config;
  char header[40];
  char label[80];
  int generation;
};

struct state {
  char orders[512];
  bool counted;
};

// Every ticket that was ever parked.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static cuttle_ticket parked[64];
static size_t parked_count;

static cuttle_str str(const char* text) { return (cuttle_str){text, strlen(text)}; }

static void* resume_twice(void* ticket) {
  host->resume((cuttle_ticket)ticket);
  host->resume((cuttle_ticket)ticket);
  return NULL;
}

static void* resume_parked(void* unused) {
  pthread_mutex_lock(&mutex);
  for (size_t i = 0; i < parked_count; ++i) host->resume(parked[i]);
  pthread_mutex_unlock(&mutex);
  host->resume(0);
  host->resume(UINT64_MAX);
  return unused;
}

// It is joined, so that the resume comes before the hook has even returned.
static void on_another_thread(void* (*work)(void*), void* argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, argument) == 0) pthread_join(thread, NULL);
}

static bool on_config(cuttle_config* config, cuttle_str json, void** self) {
  if (json.data[0] != '"') {
    host->report(config, CUTTLE_STR("a puppet needs a name\n\xff"));
    return false;
  }
  const struct puppet* const previous = host->previous(config);
  struct puppet* const puppet = calloc(1, sizeof *puppet);
  puppet->config = config;
  puppet->generation = previous == NULL ? 1 : previous->generation + 1;
  snprintf(puppet->header, sizeof puppet->header, "x-%.*s", (int)strcspn(json.data + 1, "/\""),
           json.data + 1);
  snprintf(puppet->label, sizeof puppet->label, "%.*s#%d", (int)json.size - 2, json.data + 1,
           puppet->generation);
  if (configs == NULL) {
    configs = host->metric(config, CUTTLE_GAUGE, CUTTLE_STR("configs"), CUTTLE_STR("Alive."));
    exchanges = host->metric(config, CUTTLE_GAUGE, CUTTLE_STR("exchanges"), CUTTLE_STR("Open."));
    parked_total =
        host->metric(config, CUTTLE_COUNTER, CUTTLE_STR("parked_total"), CUTTLE_STR("Parked."));
  }
  host->add_to_metric(configs, 1);
  if (host->credential(config, CUTTLE_STR("poll")).data != NULL) host->config_timer(config, 0, 7);
  *self = puppet;
  return true;
}

static void on_destroy(void* self) {
  host->add_to_metric(configs, -1);
  free(self);
}

// With the credential "poll", it keeps fetching that URL, and reports the answer as its trouble.
static void on_config_timer(void* self, uint64_t tag) {
  cuttle_config* const config = ((struct puppet*)self)->config;
  const cuttle_call call = {.size = sizeof call,
                            .method = CUTTLE_STR("GET"),
                            .url = host->credential(config, CUTTLE_STR("poll"))};
  host->config_call(config, &call, tag);
}

static void on_config_call_done(void* self, uint64_t tag, const cuttle_call_result* result) {
  cuttle_config* const config = ((struct puppet*)self)->config;
  host->report(config, result->status == 0 ? result->error : result->body);
  host->config_timer(config, 10, tag);
}

// Writes each byte `times` times, in upper case if that is once.
static bool rewrite(cuttle_exchange* x, size_t times) {
  const cuttle_str old = host->body(x, NULL);
  char* const next = malloc(old.size * times + 1);
  for (size_t i = 0; i < old.size * times; ++i)
    next[i] = times == 1 ? toupper(old.data[i]) : old.data[i / times];
  const bool done = host->set_body(x, (cuttle_str){next, old.size * times});
  free(next);
  return done;
}

static bool show_properties(cuttle_exchange* x, cuttle_fields fields) {
  for (cuttle_property property = CUTTLE_METHOD; property <= CUTTLE_CAUSE; ++property) {
    char name[16];
    snprintf(name, sizeof name, "x-p%d", property);
    const cuttle_str value = host->get(x, property);
    if (value.data != NULL) host->set_header(x, fields, str(name), value);
  }
  return true;
}

static bool call(cuttle_exchange* x, const char* url, uint32_t flags) {
  const cuttle_header header = {CUTTLE_STR("x-from"), CUTTLE_STR("puppet")};
  const cuttle_call request = {sizeof request,     flags,   CUTTLE_STR("POST"),
                               str(url),           &header, 1,
                               CUTTLE_STR("ping"), 2000,    4096};
  return host->call(x, &request, 42);
}

static cuttle_verdict act(struct puppet* puppet, cuttle_exchange* x, cuttle_fields fields,
                          const char* action, const char* argument) {
#define IS(word) (strcmp(action, word) == 0)
#define OR_FAIL(done, verdict) ((done) ? (verdict) : CUTTLE_FAIL)
  if (IS("fail")) return CUTTLE_FAIL;
  if (IS("nonsense")) return 77;
  if (IS("hang")) return CUTTLE_PAUSE;
  if (IS("thread")) return on_another_thread(resume_twice, (void*)host->ticket(x)), CUTTLE_PAUSE;
  if (IS("timer")) return host->timer(x, 0, 1), CUTTLE_PAUSE;
  if (IS("stray")) return host->timer(x, 0, 1), CUTTLE_CONTINUE;
  if (IS("cancel")) return host->cancel(x, 1), CUTTLE_CONTINUE;
  if (IS("judge")) {
    bool last = false;
    host->body(x, &last);
    return last && !host->has_trailers(x) ? CUTTLE_FAIL : CUTTLE_CONTINUE;
  }
  if (IS("release")) return on_another_thread(resume_parked, NULL), CUTTLE_CONTINUE;
  if (IS("park")) {
    pthread_mutex_lock(&mutex);
    parked[parked_count++] = host->ticket(x);
    pthread_mutex_unlock(&mutex);
    host->add_to_metric(parked_total, 1);
    return CUTTLE_PAUSE;
  }
  if (IS("collect")) return OR_FAIL(host->collect_body(x, atoi(argument)), CUTTLE_PAUSE);
  if (IS("call")) return OR_FAIL(call(x, argument, 0), CUTTLE_PAUSE);
  if (IS("call2")) return OR_FAIL(call(x, argument, CUTTLE_CALL_HTTP2), CUTTLE_PAUSE);
  if (IS("callback")) return OR_FAIL(call(x, argument, CUTTLE_CALL_TO_BACKEND), CUTTLE_PAUSE);
  if (IS("reply"))
    return host->reply(x, atoi(argument), NULL, 0, str(puppet->header)), CUTTLE_CONTINUE;

  bool done = false;
  if (IS("mark")) done = host->add_header(x, fields, CUTTLE_STR("x-seen"), str(puppet->label));
  if (IS("header")) done = host->set_header(x, fields, str(argument), CUTTLE_STR("forged"));
  if (IS("inject"))
    done = host->set_header(x, fields, CUTTLE_STR("x-a"), CUTTLE_STR("b\r\nx-c: d"));
  if (IS("show")) done = show_properties(x, fields);
  if (IS("forget")) done = host->forget_length(x);
  if (IS("upper")) done = rewrite(x, 1);
  if (IS("double")) done = rewrite(x, 2);
  if (IS("body")) done = host->set_body(x, str(argument));
  if (IS("status")) done = host->set_status(x, atoi(argument));
  if (IS("path")) done = host->set(x, CUTTLE_PATH, str(argument));
  if (IS("query")) done = host->set(x, CUTTLE_BACKEND_QUERY, str(argument));
  if (IS("backend")) done = host->set_backend(x, str(strchr(argument, '@') + 1), atoi(argument), 0);
  if (IS("known")) done = host->set_backend(x, str(argument), 80, CUTTLE_BACKEND_KNOWN);
  if (IS("remember")) done = (host->set_attribute(x, CUTTLE_STR("a"), str(argument)), true);
  if (IS("recall"))
    done =
        host->set_header(x, fields, CUTTLE_STR("x-recalled"), host->attribute(x, CUTTLE_STR("a")));
  return OR_FAIL(done, CUTTLE_CONTINUE);
}

// Carries out the orders for one hook, until one of them does not continue.
static cuttle_verdict obey(void* self, cuttle_exchange* x, const char* hook, cuttle_fields fields) {
  struct state* const state = host->state(x);
  if (!state->counted) {
    state->counted = true;
    host->add_to_metric(exchanges, 1);
    const cuttle_str orders =
        host->header(x, CUTTLE_REQUEST_HEADERS, str(((struct puppet*)self)->header));
    if (orders.data != NULL)
      snprintf(state->orders, sizeof state->orders, "%.*s", (int)orders.size, orders.data);
  }
  char orders[sizeof state->orders];
  strcpy(orders, state->orders);
  char* rest = NULL;
  for (char* order = strtok_r(orders, " ", &rest); order != NULL;
       order = strtok_r(NULL, " ", &rest)) {
    if (strncmp(order, hook, 2) != 0) continue;
    char* const equals = strchr(order, '=');
    if (equals != NULL) *equals = '\0';
    const cuttle_verdict verdict =
        act(self, x, fields, order + 3, equals == NULL ? "" : equals + 1);
    if (verdict != CUTTLE_CONTINUE) return verdict;
  }
  return CUTTLE_CONTINUE;
}

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  return obey(self, x, "qh", CUTTLE_REQUEST_HEADERS);
}
static cuttle_verdict on_request_body(void* self, cuttle_exchange* x, cuttle_str data, bool end) {
  return obey(self, x, "qb", CUTTLE_REQUEST_HEADERS);
}
static cuttle_verdict on_request_trailers(void* self, cuttle_exchange* x) {
  return obey(self, x, "qt", CUTTLE_REQUEST_TRAILERS);
}
static cuttle_verdict on_response_head(void* self, cuttle_exchange* x, bool end) {
  return obey(self, x, "sh", CUTTLE_RESPONSE_HEADERS);
}
static cuttle_verdict on_response_body(void* self, cuttle_exchange* x, cuttle_str data, bool end) {
  return obey(self, x, "sb", CUTTLE_RESPONSE_HEADERS);
}
static cuttle_verdict on_response_trailers(void* self, cuttle_exchange* x) {
  return obey(self, x, "st", CUTTLE_RESPONSE_TRAILERS);
}

// The hooks "qr" and "sr" run when a pause ends.
static cuttle_verdict on_resume(void* self, cuttle_exchange* x) {
  return !host->at_response(x) ? obey(self, x, "qr", CUTTLE_REQUEST_HEADERS)
                               : obey(self, x, "sr", CUTTLE_RESPONSE_HEADERS);
}

static cuttle_verdict on_timer(void* self, cuttle_exchange* x, uint64_t tag) {
  return on_resume(self, x);
}

static cuttle_verdict on_call_done(void* self, cuttle_exchange* x, uint64_t tag,
                                   const cuttle_call_result* result) {
  if (tag != 42) return CUTTLE_FAIL;
  host->reply(x, result->status == 0 ? 599 : result->status, result->headers, result->header_count,
              result->status == 0 ? result->error : result->body);
  return CUTTLE_CONTINUE;
}

static void on_end(void* self, cuttle_exchange* x) {
  if (((struct state*)host->state(x))->counted) host->add_to_metric(exchanges, -1);
}

#ifndef PUPPET_VERSION
#define PUPPET_VERSION CUTTLE_ABI_VERSION
#endif

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  // By position, as a module in another language would fill it in.
  static const cuttle_filter filter = {sizeof filter,
                                       PUPPET_VERSION,
                                       sizeof(struct state),
                                       on_config,
                                       on_destroy,
                                       on_config_call_done,
                                       on_config_timer,
                                       on_request_head,
                                       on_request_body,
                                       on_request_trailers,
                                       on_response_head,
                                       on_response_body,
                                       on_response_trailers,
                                       on_resume,
                                       on_call_done,
                                       on_timer,
                                       on_end};
  host = given;
  return &filter;
}
