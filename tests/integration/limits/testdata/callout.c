// A filter that sends a request to the host in X-Host, at the port that is its config. One with
// X-URL makes a call-out that asks for no limits, and gets its size or its error as the answer.

#include <stdio.h>
#include <stdlib.h>

#include "cuttle_filter.h"

static const cuttle_host* host;

static bool on_config(cuttle_config* config, cuttle_str json, void** self) {
  char port[8];
  snprintf(port, sizeof port, "%.*s", (int)json.size, json.data);
  *self = (void*)atol(port);
  return true;
}

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  const cuttle_str name = host->header(x, CUTTLE_REQUEST_HEADERS, CUTTLE_STR("x-host"));
  if (name.size != 0) {
    return host->set_backend(x, name, (long)self, 0) ? CUTTLE_CONTINUE : CUTTLE_FAIL;
  }
  const cuttle_call call = {.size = sizeof call,
                            .method = CUTTLE_STR("GET"),
                            .url = host->header(x, CUTTLE_REQUEST_HEADERS, CUTTLE_STR("x-url"))};
  return host->call(x, &call, 0) ? CUTTLE_PAUSE : CUTTLE_FAIL;
}

static cuttle_verdict on_call_done(void* self, cuttle_exchange* x, uint64_t tag,
                                   const cuttle_call_result* result) {
  char text[32];
  const cuttle_str size = {text, snprintf(text, sizeof text, "%zu bytes", result->body.size)};
  host->reply(x, 200, NULL, 0, result->status == 0 ? result->error : size);
  return CUTTLE_CONTINUE;
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {.size = sizeof filter,
                                       .version = CUTTLE_ABI_VERSION,
                                       .on_config = on_config,
                                       .on_request_head = on_request_head,
                                       .on_call_done = on_call_done};
  host = given;
  return &filter;
}
