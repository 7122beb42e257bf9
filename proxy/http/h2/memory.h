#pragma once

#include <nghttp2/nghttp2.h>

#include <cstddef>

namespace cuttle::h2 {

// An allocator for one nghttp2 session, which keeps the session's bytes in `held`. The several
// small objects that it makes for each stream come from the thread's pool.
nghttp2_mem PooledMemory(size_t& held);

}  // namespace cuttle::h2
