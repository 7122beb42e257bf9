// Holds each request back for a while: a config, a pause, a timer and a metric.
//
//   cc -shared -fPIC -I filters/abi filters/examples/delay.c -o delay.so
//
// Its config is {"milliseconds": 250}.

#include <stdio.h>
#include <stdlib.h>

#include "cuttle_filter.h"

static const cuttle_host* host;

struct delay {
  unsigned milliseconds;
  cuttle_metric* delayed;
};

static bool on_config(cuttle_config* config, cuttle_str json, void** self) {
  unsigned milliseconds = 0;
  int used = 0;
  // A real filter would use a JSON library.
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): five digits cannot overflow.
  if (sscanf(json.data, " { \"milliseconds\" : %5u } %n", &milliseconds, &used) != 1 ||
      (size_t)used != json.size || milliseconds > 5000) {
    host->report(config, CUTTLE_STR("the config must be {\"milliseconds\": N}, with N up to 5000"));
    return false;
  }
  struct delay* const delay = malloc(sizeof *delay);
  if (delay == NULL) return false;
  delay->milliseconds = milliseconds;
  delay->delayed = host->metric(config, CUTTLE_COUNTER, CUTTLE_STR("requests_total"),
                                CUTTLE_STR("Requests that were held back."));
  *self = delay;
  return true;
}

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  const struct delay* const delay = self;
  (void)end;
  host->add_to_metric(delay->delayed, 1);
  // If the client leaves first, the timer goes with its exchange.
  host->timer(x, delay->milliseconds, 0);
  return CUTTLE_PAUSE;
}

static cuttle_verdict on_timer(void* self, cuttle_exchange* x, uint64_t tag) {
  (void)self, (void)x, (void)tag;
  return CUTTLE_CONTINUE;
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {
      .size = sizeof filter,
      .version = CUTTLE_ABI_VERSION,
      .on_config = on_config,
      .on_destroy = free,
      .on_request_head = on_request_head,
      .on_timer = on_timer,
  };
  host = given;
  return host->size < sizeof *host ? NULL : &filter;
}
