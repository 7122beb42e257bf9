#pragma once

#include <atomic>
#include <cstdint>

#include "cuttle/v1/cluster.pb.h"
#include "proxy/io/address.h"
#include "proxy/io/event_loop.h"

namespace cuttle::upstream {

// What traffic has shown of an endpoint. All workers share it, and it passes from one version of a
// cluster to the next. While all is well it is only read. It takes no lock, so two workers that
// write at once may lose a sample.
//
// A client can send requests on which any endpoint fails. So there are two tallies. One is for the
// client that had the last failure, and has all of that client's failures. The other is for all
// other clients, and has only the first of each such run. Successes count for both.
class HostStats {
 public:
  // Quicker answers are all equally quick.
  static constexpr io::Duration kLeastLatency = std::chrono::milliseconds(5);

  explicit HostStats(io::Time added = {}) : added_(added) {}

  // When the endpoint joined its cluster.
  [[nodiscard]] io::Time added() const { return added_; }

  // For all clients.
  [[nodiscard]] bool ejected(io::Time now) const { return common_.ejected(now); }
  [[nodiscard]] bool ejected(io::Time now, const io::Address& client) const {
    return ejected(now) || (last_client_.ejected(now) && IsLastClient(client));
  }

  // The part of its usual traffic that it should get, given its recent failures and slow answers.
  // It is never zero, so that a recovery is seen.
  [[nodiscard]] float Health(const io::Address& client) const {
    return last_client_.errors.load(kRelaxed) == 0 ? 1 : HealthAfterErrors(client);
  }

  // A moving average. Zero until the first answer.
  [[nodiscard]] io::Duration latency() const { return latency_.load(kRelaxed); }
  void NoteLatency(io::Duration sample);

  void NoteSuccess();

  // Lowers its health. With an `ejection` it is also one more failure in a row, and the result says
  // whether there are now enough of those to Eject it.
  bool NoteError(const io::Address& client, const v1::Ejection* ejection, io::Time now);
  // For all clients, or only for the one whose failures they were.
  void Eject(const v1::Ejection& ejection, io::Time now);

  // No request can cause this, so it counts for all clients. Returns whether it is now ejected.
  bool NoteUnreachable(const v1::Ejection& ejection, io::Time now);
  // Ends a run of those, for a relay whose endpoint may never send a byte.
  void NoteConnected();

 private:
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

  struct Tally {
    [[nodiscard]] bool ejected(io::Time now) const { return now < ejected_until.load(kRelaxed); }
    [[nodiscard]] bool HasEnoughFailures(const v1::Ejection& ejection) const;
    void Eject(const v1::Ejection& ejection, io::Time now);

    // A moving average of the share of requests that failed or were slow.
    std::atomic<float> errors = 0;
    // Each in a row.
    std::atomic<uint32_t> failures = 0;
    std::atomic<uint32_t> ejections = 0;
    std::atomic<io::Time> ejected_until = io::Time::min();
  };

  [[nodiscard]] bool IsLastClient(const io::Address& client) const;
  [[nodiscard]] float HealthAfterErrors(const io::Address& client) const;

  const io::Time added_;
  std::atomic<io::Duration> latency_ = io::Duration::zero();
  Tally common_;
  Tally last_client_;
  std::atomic<uint64_t> last_client_id_ = 0;
};

}  // namespace cuttle::upstream
