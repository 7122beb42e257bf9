// Adds a line to the end of each plain-text response as it streams by: state, and body hooks.
//
//   cc -shared -fPIC -I filters/abi filters/examples/banner.c -o banner.so

#include <stdlib.h>
#include <string.h>

#include "cuttle_filter.h"

static const cuttle_host* host;

static const char banner[] = "\n-- served by Cuttle\n";

struct state {
  bool adding;
};

static cuttle_verdict on_response_head(void* self, cuttle_exchange* x, bool end) {
  (void)self;
  const cuttle_str type = host->header(x, CUTTLE_RESPONSE_HEADERS, CUTTLE_STR("content-type"));
  const cuttle_str coding =
      host->header(x, CUTTLE_RESPONSE_HEADERS, CUTTLE_STR("content-encoding"));
  if (!end && host->status(x) == 200 && coding.data == NULL && type.size >= 10 &&
      memcmp(type.data, "text/plain", 10) == 0) {
    struct state* const state = host->state(x);
    state->adding = host->forget_length(x);
  }
  return CUTTLE_CONTINUE;
}

static cuttle_verdict on_response_body(void* self, cuttle_exchange* x, cuttle_str data, bool end) {
  const struct state* const state = host->state(x);
  (void)self;
  if (!state->adding || !end) return CUTTLE_CONTINUE;

  const size_t size = data.size + sizeof banner - 1;
  char* const last = malloc(size);
  if (last == NULL) return CUTTLE_FAIL;
  memcpy(last, data.data, data.size);
  memcpy(last + data.size, banner, size - data.size);
  host->set_body(x, (cuttle_str){last, size});
  free(last);
  return CUTTLE_CONTINUE;
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* given) {
  static const cuttle_filter filter = {
      .size = sizeof filter,
      .version = CUTTLE_ABI_VERSION,
      .state_size = sizeof(struct state),
      .on_response_head = on_response_head,
      .on_response_body = on_response_body,
  };
  host = given;
  return host->size < sizeof *host ? NULL : &filter;
}
