#pragma once

#include <cstdint>

#include "proxy/io/buffer.h"
#include "proxy/io/socket.h"

namespace cuttle::io {

// From this size on, a system call of its own is cheaper than a copy.
inline constexpr size_t kBulkSize = size_t{16} << 10;

// Moves bytes from one TCP socket to another inside the kernel, which passes pages on instead of
// copying them. It is empty between calls, so one serves a whole thread and a connection that waits
// holds no descriptors for it.
class Pipe {
 public:
  struct Moved {
    size_t received = 0;
    size_t sent = 0;
    // `from` had an error, which a read will no longer report.
    bool broken = false;
  };

  // Takes at most `most` bytes from `from`, and no more than `to` seems to have room for. They go
  // after `queued`, and into that if `to` refuses them all the same. Takes and sends none where
  // reading and writing would do better.
  Moved Move(const Fd& from, const Fd& to, uint64_t most, Buffer& queued);

 private:
  bool Open();

  Fd write_end_;
  Fd read_end_;
};

}  // namespace cuttle::io
