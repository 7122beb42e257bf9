#pragma once

#include <chrono>
#include <list>
#include <string>
#include <string_view>

#include "proxy/io/event_loop.h"

namespace cuttle::telemetry {
struct Stats;
}

namespace cuttle::cpu {

// Shares one worker's processor time between tenants. It concerns only costly steps, such as a run
// of a script or the compression of a piece. A request that has none never meets it.
//
// In each pass of the loop, steps run at once until they have used one slice. The others wait in
// their tenant's queue, and one queue gets a slice in each pass, by deficit round robin. A step
// cannot be interrupted, so a tenant whose step was long then rests for as long as that took.
class Scheduler {
 public:
  static constexpr io::Duration kSlice = std::chrono::milliseconds(1);

  // It leaves its queue when it is unlinked or destroyed.
  class Waiter : public io::Linked<Waiter> {
   public:
    // MayRun is true of its tenant when this is called.
    virtual void OnTurn() = 0;

   protected:
    ~Waiter() = default;
  };

  Scheduler(io::EventLoop& loop, telemetry::Stats& stats)
      : loop_(loop), stats_(stats), timer_(loop, [this] { ServeNextQueue(); }) {}

  // Whether a step may start now. If so, Charge follows it.
  [[nodiscard]] bool MayRun(std::string_view tenant) { return MayRun(ShareOf(tenant)); }
  void Charge(std::string_view tenant, io::Duration used);
  // `heavy` says that its request has used a slice already. Those alternate with the others, so a
  // small response does not wait behind every download of its own tenant.
  void Wait(std::string_view tenant, Waiter& waiter, bool heavy);
  // From the start of this pass until the tenant's rest is over. Negative if it is over.
  [[nodiscard]] io::Duration RestOf(std::string_view tenant);

  // Counts and logs that a request was refused for want of processor time.
  void NoteRefusal(std::string_view tenant, std::string_view why);

 private:
  struct Share {
    explicit Share(std::string_view tenant) : tenant(tenant) {}

    [[nodiscard]] bool waiting() const { return !light.empty() || !heavy.empty(); }
    Waiter& PopWaiter();

    const std::string tenant;
    io::List<Waiter> light;
    io::List<Waiter> heavy;
    bool heavy_is_next = false;
    io::Duration credit = {};
    io::Time rests_until;
  };

  Share& ShareOf(std::string_view tenant);
  bool MayRun(const Share& share);
  io::Duration& UsedInThisPass();
  void ServeNextQueue();

  io::EventLoop& loop_;
  telemetry::Stats& stats_;
  io::Timer timer_;
  // In the order of their turns. Besides those that wait or rest, it has at most a few idle ones.
  std::list<Share> shares_;
  const Share* serving_ = nullptr;
  // The loop reads the clock once a pass, so the time identifies the pass.
  io::Time pass_;
  io::Duration used_ = {};
};

}  // namespace cuttle::cpu
