// Uses gRPC streams, taken bodies and set_endpoints, rightly and wrongly. The header x-do says how.
// The reply lists each call whose result was not as cuttle_filter.h promises.

#include <stdio.h>
#include <string.h>

#include "cuttle_filter.h"

static const cuttle_host* host;

typedef struct {
  char wrong[2048];
  bool took;
} state;

#define S CUTTLE_STR
#define EXPECT(condition) expect(x, (condition), #condition "\n")

static void expect(cuttle_exchange* x, bool holds, const char* text) {
  state* s = host->state(x);
  if (!holds) strncat(s->wrong, text, sizeof s->wrong - strlen(s->wrong) - 1);
}

static cuttle_verdict report(cuttle_exchange* x) {
  const state* s = host->state(x);
  host->reply(x, 299, NULL, 0, (cuttle_str){s->wrong, strlen(s->wrong)});
  return CUTTLE_FAIL;
}

static cuttle_str header(cuttle_exchange* x, cuttle_str name) {
  return host->header(x, CUTTLE_REQUEST_HEADERS, name);
}

static bool does(cuttle_exchange* x, const char* order) {
  const cuttle_str given = header(x, S("x-do"));
  return given.size == strlen(order) && memcmp(given.data, order, given.size) == 0;
}

static bool open_call(cuttle_exchange* x, cuttle_call call, uint64_t tag) {
  if (call.size == 0) call.size = sizeof call;
  if (call.url.data == NULL) call.url = header(x, S("x-url"));
  return host->grpc_open(x, &call, tag);
}

static void misuse_streams(cuttle_exchange* x) {
  EXPECT(!host->grpc_send(x, 1, S("")));
  host->grpc_close(x, 1);
  host->grpc_deadline(x, 1, 1);
  EXPECT(!open_call(x, (cuttle_call){.size = 8}, 1));
  EXPECT(!open_call(x, (cuttle_call){.url = S("no url")}, 1));
  EXPECT(!open_call(x, (cuttle_call){.method = S("GET")}, 1));
  EXPECT(!open_call(x, (cuttle_call){.body = S("a")}, 1));
  EXPECT(!open_call(x, (cuttle_call){.flags = 1 << 20}, 1));
  EXPECT(!open_call(x, (cuttle_call){.flags = CUTTLE_CALL_TO_BACKEND}, 1));
  EXPECT(open_call(x, (cuttle_call){0}, 1));
  EXPECT(!open_call(x, (cuttle_call){0}, 1));
  host->grpc_close(x, 1);
  host->grpc_close(x, 1);
  EXPECT(!host->grpc_send(x, 1, S("")));
  host->cancel(x, 1);
  for (uint64_t tag = 1; tag <= 16; ++tag) EXPECT(open_call(x, (cuttle_call){0}, tag));
  EXPECT(!open_call(x, (cuttle_call){0}, 17));
}

static void misuse_endpoints(cuttle_exchange* x) {
  EXPECT(!host->set_endpoints(x, (cuttle_str){0}, 0));
  EXPECT(!host->set_endpoints(x, S("10.9.0.1"), 0));
  EXPECT(!host->set_endpoints(x, S("app.test:80"), 0));
  EXPECT(!host->set_endpoints(x, S("10.9.0.1:80,x"), 0));
  EXPECT(!host->set_endpoints(x, S("10.9.0.1:80"), 2));
  char list[65 * 12 + 1];
  for (int i = 0; i < 65; ++i) strcpy(list + 12 * i, "10.9.0.1:80,");
  EXPECT(host->set_endpoints(x, (cuttle_str){list, 64 * 12 - 1}, 0));
  EXPECT(!host->set_endpoints(x, (cuttle_str){list, 65 * 12 - 1}, 0));
}

static void misuse_taken_body(cuttle_exchange* x) {
  const cuttle_header good = {S("x-a"), S("b")}, bad = {S("x-a"), S("b\r\n")};
  EXPECT(!host->take_body(x));
  EXPECT(!host->collect_body(x, 10));
  EXPECT(!host->set_body(x, S("a")));
  EXPECT(!host->set(x, CUTTLE_PATH, S("/other")));
  EXPECT(!host->give_body(x, true, S("a"), false, NULL, 0));
  EXPECT(!host->give_body(x, false, S("a"), false, &good, 1));
  EXPECT(!host->give_body(x, false, S("a"), true, &bad, 1));
}

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  state* s = host->state(x);
  if (does(x, "choose")) {
    const uint32_t flags = header(x, S("x-fall-back")).data ? CUTTLE_ENDPOINTS_FALL_BACK : 0;
    return host->set_endpoints(x, header(x, S("x-list")), flags) ? CUTTLE_CONTINUE : CUTTLE_FAIL;
  }
  if (does(x, "call")) {
    EXPECT(open_call(x, (cuttle_call){.max_body_bytes = 100}, 7));
    EXPECT(host->grpc_send(x, 7, S("")));
    host->grpc_close(x, 7);
    if (header(x, S("x-hurry")).data) host->grpc_deadline(x, 7, 1);
    return CUTTLE_PAUSE;
  }
  EXPECT(!host->give_body(x, false, S("a"), true, NULL, 0));
  EXPECT((s->took = host->take_body(x)) == !end);
  if (s->took) {
    misuse_taken_body(x);
    return CUTTLE_CONTINUE;
  }
  misuse_streams(x);
  misuse_endpoints(x);
  return report(x);
}

// Adds "!" and a trailer to the body.
static cuttle_verdict on_request_body(void* self, cuttle_exchange* x, cuttle_str data, bool end) {
  const state* s = host->state(x);
  if (!s->took) return CUTTLE_CONTINUE;
  EXPECT(!host->take_body(x));
  EXPECT(!host->set_endpoints(x, S("10.9.0.1:80"), 0));
  EXPECT(host->give_body(x, false, data, false, NULL, 0));
  if (end) {
    const cuttle_header trailer = {S("x-sum"), S("1")};
    EXPECT(host->give_body(x, false, S("!"), true, &trailer, 1));
    EXPECT(!host->give_body(x, false, S("late"), true, NULL, 0));
  }
  return s->wrong[0] == '\0' ? CUTTLE_CONTINUE : report(x);
}

static cuttle_verdict on_grpc_message(void* self, cuttle_exchange* x, uint64_t tag,
                                      cuttle_str message) {
  expect(x, false, "message, ");
  return CUTTLE_CONTINUE;
}

static cuttle_verdict on_grpc_end(void* self, cuttle_exchange* x, uint64_t tag, int32_t status,
                                  cuttle_str error) {
  char text[32];
  snprintf(text, sizeof text, "status %d", status);
  expect(x, false, text);
  EXPECT(tag == 7 && (error.size == 0) == (status == 0));
  EXPECT(!host->grpc_send(x, tag, S("")));
  return report(x);
}

// Nothing can be reported any more, but nothing may outlive the request.
static void on_end(void* self, cuttle_exchange* x) {
  if (open_call(x, (cuttle_call){0}, 99) || host->grpc_send(x, 1, S("")) || host->take_body(x) ||
      host->give_body(x, false, S("a"), false, NULL, 0)) {
    __builtin_trap();
  }
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {.size = sizeof filter,
                                       .version = CUTTLE_ABI_VERSION,
                                       .state_size = sizeof(state),
                                       .on_request_head = on_request_head,
                                       .on_request_body = on_request_body,
                                       .on_end = on_end,
                                       .on_grpc_message = on_grpc_message,
                                       .on_grpc_end = on_grpc_end};
  host = given;
  return &filter;
}
