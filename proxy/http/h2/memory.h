#pragma once

#include <nghttp2/nghttp2.h>

namespace cuttle::h2 {

// An allocator for nghttp2. The several small objects that it makes for each stream come from the
// thread's pool.
nghttp2_mem* PooledMemory();

}  // namespace cuttle::h2
