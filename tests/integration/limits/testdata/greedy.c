// A filter that asks for each thing until it is refused, and answers with how many it got.
// One whose config is a JSON string only gives the request that path.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuttle_filter.h"

// Ends a loop that no limit does.
enum { kPlenty = 100000 };

static const cuttle_host* host;
static int metrics;

static bool on_config(cuttle_config* config, cuttle_str json, void** self) {
  if (json.data[0] == '"') *self = strndup(json.data + 1, json.size - 2);
  for (char name[16]; metrics < kPlenty; ++metrics) {
    const cuttle_str text = {name, snprintf(name, sizeof name, "m%d", metrics)};
    if (host->metric(config, CUTTLE_GAUGE, text, text) == NULL) break;
  }
  return true;
}

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  if (self != NULL) {
    host->set(x, CUTTLE_PATH, (cuttle_str){self, strlen(self)});
    return CUTTLE_CONTINUE;
  }

  const cuttle_call call = {.size = sizeof call,
                            .method = CUTTLE_STR("GET"),
                            .url = host->header(x, CUTTLE_REQUEST_HEADERS, CUTTLE_STR("x-url"))};
  int calls = 0;
  while (calls < kPlenty && host->call(x, &call, calls)) ++calls;

  size_t fields = host->headers(x, CUTTLE_REQUEST_HEADERS, NULL, 0);
  const cuttle_str name = CUTTLE_STR("x");
  while (fields < kPlenty && host->add_header(x, CUTTLE_REQUEST_HEADERS, name, name)) ++fields;

  char body[80];
  const int size =
      snprintf(body, sizeof body, "%d metrics, %d calls, %zu fields", metrics, calls, fields);
  host->reply(x, 200, NULL, 0, (cuttle_str){body, size});
  return CUTTLE_CONTINUE;
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {.size = sizeof filter,
                                       .version = CUTTLE_ABI_VERSION,
                                       .state_size = STATE_SIZE,
                                       .on_config = on_config,
                                       .on_destroy = free,
                                       .on_request_head = on_request_head};
  host = given;
  return &filter;
}
