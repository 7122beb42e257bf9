#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proxy/cpu/scheduler.h"
#include "proxy/filter/slot.h"

namespace cuttle::filter {

class Lane;

// What the filter chains of one worker share.
class Runtime {
 public:
  // Takes a reference away to be dropped on the control thread.
  using Retire = std::function<void(std::shared_ptr<const void>)>;

  Runtime(upstream::Context& upstream, upstream::Directory& directory, Retire retire);
  ~Runtime();

  [[nodiscard]] upstream::Context& upstream() const { return upstream_; }
  [[nodiscard]] upstream::Directory& directory() const { return directory_; }
  cpu::Scheduler& scheduler() { return scheduler_; }

  // Names it for Post. Never zero.
  [[nodiscard]] size_t number() const;
  // Any thread may call this. Runs `work` on that runtime's thread, unless the runtime has gone.
  static void Post(size_t number, absl::AnyInvocable<void()> work);

  void Apply(const std::vector<Change>& changes);

  // Null if the slot is empty. Release it afterwards.
  ConfigRef* Acquire(Slot& slot) const {
    ConfigRef* const ref = slot.ref(upstream_.worker());
    if (ref != nullptr) ++ref->users;
    return ref;
  }
  void Release(ConfigRef* ref) {
    if (--ref->users == 0) Drop(ref);
  }

  // A ticket is its runtime's number and a count, so none is ever issued twice, and one that comes
  // back late or twice finds nothing. With no lane it is void from the start.
  cuttle_ticket Issue(Lane* lane);
  void Revoke(cuttle_ticket ticket) { tickets_.erase(ticket); }
  // Any thread may call this.
  static void Resume(cuttle_ticket ticket);

 private:
  void Drop(ConfigRef* ref);

  upstream::Context& upstream_;
  upstream::Directory& directory_;
  const Retire retire_;
  cpu::Scheduler scheduler_{upstream_.loop(), upstream_.stats()};
  cuttle_ticket last_ticket_ = 0;
  absl::flat_hash_map<cuttle_ticket, Lane*> tickets_;
  io::List<ConfigIo> config_ios_;
};

}  // namespace cuttle::filter
