// The least that a filter can be. It sees each head and lets it pass.
//
//   cc -shared -fPIC -I filters/abi filters/examples/empty.c -o empty.so

#include "cuttle_filter.h"

static cuttle_verdict on_head(void* self, cuttle_exchange* x, bool end) {
  (void)self, (void)x, (void)end;
  return CUTTLE_CONTINUE;
}

const cuttle_filter* cuttle_filter_entry(const cuttle_host* host) {
  static const cuttle_filter filter = {
      .size = sizeof filter,
      .version = CUTTLE_ABI_VERSION,
      .on_request_head = on_head,
      .on_response_head = on_head,
  };
  (void)host;
  return &filter;
}
