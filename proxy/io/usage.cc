#include "proxy/io/usage.h"

#include <array>
#include <atomic>
#include <cstdlib>

#include "absl/hash/hash.h"

namespace cuttle::io {
namespace {

constexpr ptrdiff_t kHeldBatch = 256 << 10;
constexpr auto kRelaxed = std::memory_order_relaxed;

// Requests read this one, so it has a cache line to itself.
struct alignas(64) {
  std::atomic<bool> value = false;
} memory_is_short;

constinit std::atomic<int64_t> held_bytes = 0;
constinit std::atomic<int64_t> open_descriptors = 0;
constinit std::array<std::atomic<int32_t>, 4096> ports_by_bucket = {};
constinit std::atomic<uint16_t> busiest_bucket = 0;

constinit thread_local ptrdiff_t unreported_bytes = 0;
constinit thread_local size_t unreported_input = 0;
constinit thread_local UsageObserver* usage_observer = nullptr;

}  // namespace

void NoteHeld(ptrdiff_t bytes) {
  unreported_bytes += bytes;
  if (std::abs(unreported_bytes) < kHeldBatch) return;
  held_bytes.fetch_add(std::exchange(unreported_bytes, 0), kRelaxed);
  if (bytes > 0 && usage_observer != nullptr) usage_observer->OnMemoryTaken();
}

void NoteInput(size_t bytes) {
  unreported_input += bytes;
  if (unreported_input < kHeldBatch) return;
  unreported_input = 0;
  if (usage_observer != nullptr) usage_observer->OnMemoryTaken();
}

int64_t HeldBytes() { return held_bytes.load(kRelaxed); }

bool MemoryIsShort() { return memory_is_short.value.load(kRelaxed); }

bool SetMemoryIsShort(bool is_short) {
  return MemoryIsShort() == is_short ? is_short
                                     : memory_is_short.value.exchange(is_short, kRelaxed);
}

void NoteDescriptors(int change) {
  open_descriptors.fetch_add(change, kRelaxed);
  if (change > 0 && usage_observer != nullptr) usage_observer->OnSocketOpened();
}

int64_t OpenDescriptors() { return open_descriptors.load(kRelaxed); }

PortLease::PortLease(const Address& destination) : bucket_(BucketOf(destination)) {
  if (ports_by_bucket[bucket_].fetch_add(1, kRelaxed) >= FindBusiest().ports) {
    busiest_bucket.store(bucket_, kRelaxed);
  }
}

PortLease::~PortLease() {
  if (bucket_ != 0) ports_by_bucket[bucket_].fetch_sub(1, kRelaxed);
}

uint16_t PortLease::BucketOf(const Address& destination) {
  return 1 + (absl::HashOf(destination) % (ports_by_bucket.size() - 1));
}

PortLease::Busiest PortLease::FindBusiest() {
  const uint16_t bucket = busiest_bucket.load(kRelaxed);
  return {bucket, ports_by_bucket[bucket].load(kRelaxed)};
}

void UsageObserver::SetForThisThread(UsageObserver* observer) { usage_observer = observer; }

}  // namespace cuttle::io
