#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "proxy/io/address.h"

// What traffic has taken of the resources that the whole process shares. proxy/overload compares
// these counts with its limits. They change when memory comes from the heap or a socket is opened,
// so a request on warm connections never writes to them. Any thread may call these functions.
namespace cuttle::io {

// Memory that traffic holds has grown, or shrunk. Pooled blocks are counted already.
void NoteHeld(ptrdiff_t bytes);
// Input may fill room that was taken long ago, and that becomes resident only now.
void NoteInput(size_t bytes);
// It lags by up to 256 KiB for each thread.
int64_t HeldBytes();

// While this holds, windows shrink and nothing is compressed.
bool MemoryIsShort();
// Returns the previous value.
bool SetMemoryIsShort(bool is_short);

// Fd keeps this count.
void NoteDescriptors(int change);
int64_t OpenDescriptors();

// Counts one outgoing connection against its destination. Each destination has the whole range of
// local ports to itself. Destinations are hashed into buckets, so a count may be too high.
class PortLease {
 public:
  struct Busiest {
    uint16_t bucket = 0;
    int64_t ports = 0;
  };

  PortLease() = default;
  explicit PortLease(const Address& destination);
  PortLease(PortLease&& other) noexcept : bucket_(std::exchange(other.bucket_, 0)) {}
  PortLease& operator=(PortLease other) noexcept {
    std::swap(bucket_, other.bucket_);
    return *this;
  }
  ~PortLease();

  // Never zero.
  static uint16_t BucketOf(const Address& destination);
  // The destination that had the most connections when one was last opened.
  static Busiest FindBusiest();

 private:
  uint16_t bucket_ = 0;
};

// Is told when its thread has taken more of a resource. It is called from inside allocations, so it
// must only take note.
class UsageObserver {
 public:
  // Null stops the calls.
  static void SetForThisThread(UsageObserver* observer);

  // Once for every 256 KiB.
  virtual void OnMemoryTaken() = 0;
  virtual void OnSocketOpened() = 0;

 protected:
  ~UsageObserver() = default;
};

}  // namespace cuttle::io
