// Keeps a connection to the "HOST:PORT" of its config, and reports what happens to it.
// Each request sends a line on it. The server's "bye" closes it, and its "flood" fills it.

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuttle_filter.h"

enum { TIMER = 5, LOOKUP, CONNECTION };

static const cuttle_host* host;

struct dialer {
  cuttle_config* config;
  char name[64];
  uint16_t port;
  atomic_int requests;
};

static bool equals(cuttle_str text, const char* other) {
  return text.size == strlen(other) && memcmp(text.data, other, text.size) == 0;
}

static bool on_config(cuttle_config* config, cuttle_str json, void** self) {
  struct dialer* const dialer = *self = calloc(1, sizeof *dialer);
  dialer->config = config;
  sscanf(json.data, "\"%63[^:]:%hu", dialer->name, &dialer->port);
  host->wake(config);  // Too early to be posted anywhere.
  return true;
}

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  struct dialer* const dialer = self;
  ++dialer->requests;
  host->wake(dialer->config);
  return CUTTLE_CONTINUE;
}

static void on_io_start(void* self) { host->io_timer(((struct dialer*)self)->config, 1, TIMER); }

static void on_io_timer(void* self, uint64_t tag) {
  struct dialer* const dialer = self;
  const cuttle_str name = {dialer->name, strlen(dialer->name)};
  if (tag == TIMER) host->resolve(dialer->config, name, LOOKUP);
}

static void on_resolved(void* self, uint64_t tag, const cuttle_resolve_result* result) {
  struct dialer* const dialer = self;
  if (tag != LOOKUP || result->address_count == 0) return;
  for (size_t i = 0; i < result->address_count; ++i) {
    if (host->connect(dialer->config, result->addresses[i], dialer->port, CONNECTION)) {
      host->send(dialer->config, CUTTLE_STR("hello\n"), CONNECTION);
      return;
    }
  }
  host->report(dialer->config, CUTTLE_STR("not allowed"));
}

static void on_wake(void* self) {
  struct dialer* const dialer = self;
  for (int count = atomic_exchange(&dialer->requests, 0); count > 0; --count) {
    host->send(dialer->config, CUTTLE_STR("request\n"), CONNECTION);
  }
}

static void on_data(void* self, uint64_t tag, cuttle_str data) {
  static char zeros[1 << 20];
  cuttle_config* const config = ((struct dialer*)self)->config;
  if (equals(data, "bye")) {
    host->disconnect(config, tag);
    host->send(config, CUTTLE_STR("too late"), tag);
  }
  for (int i = 0; equals(data, "flood") && i < 17; ++i) {
    host->send(config, (cuttle_str){zeros, sizeof zeros}, tag);
  }
  host->report(config, data);
}

static void on_disconnect(void* self, uint64_t tag, cuttle_str reason) {
  if (tag == CONNECTION) host->report(((struct dialer*)self)->config, reason);
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {.size = sizeof filter,
                                       .version = CUTTLE_ABI_VERSION,
                                       .on_config = on_config,
                                       .on_destroy = free,
                                       .on_request_head = on_request_head,
                                       .on_io_start = on_io_start,
                                       .on_wake = on_wake,
                                       .on_io_timer = on_io_timer,
                                       .on_resolved = on_resolved,
                                       .on_data = on_data,
                                       .on_disconnect = on_disconnect};
  host = given;
  return &filter;
}
