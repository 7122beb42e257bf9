// Pauses each request, and holds the number of bytes that its header X-Bytes names.

#include <stdlib.h>
#include <string.h>

#include "cuttle_filter.h"

static const cuttle_host* host;

static cuttle_verdict on_request_head(void* self, cuttle_exchange* x, bool end) {
  (void)self, (void)end;
  const cuttle_str digits = host->header(x, CUTTLE_REQUEST_HEADERS, CUTTLE_STR("x-bytes"));
  size_t bytes = 0;
  for (size_t i = 0; i < digits.size; ++i) bytes = (10 * bytes) + (size_t)(digits.data[i] - '0');
  void** const block = host->state(x);
  *block = malloc(bytes);
  if (*block == NULL) return CUTTLE_FAIL;
  memset(*block, 1, bytes);
  host->hold_memory(x, bytes);
  return CUTTLE_PAUSE;
}

static void on_end(void* self, cuttle_exchange* x) {
  (void)self;
  free(*(void**)host->state(x));
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {.size = sizeof filter,
                                       .version = CUTTLE_ABI_VERSION,
                                       .state_size = sizeof(void*),
                                       .on_request_head = on_request_head,
                                       .on_end = on_end};
  host = given;
  return host->size < sizeof *host ? NULL : &filter;
}
