#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agent/model/static_config.h"
#include "agent/reconcile/batch.h"
#include "agent/source/event.h"
#include "agent/store/changes.h"
#include "agent/translate/core/options.h"

namespace cuttle::v1 {
class Ack;
}

namespace cuttle::reconcile {

// The thread that owns the agent's state. It takes all events that are waiting, reruns the
// translations that depend on them, and reports what changed. There is no timer: events that
// arrive meanwhile form the next batch. A change that widens the routes waits while their guards
// may be unknown: see guard_barrier.h and file_hold.h.
//
// Any thread may call any method. So may a callback, except for Stop.
class Reconciler final : public source::EventSink {
 public:
  struct Options {
    translate::Options translation;
    // Whether objects come from a cluster too. Nothing is reported until each origin has synced.
    bool cluster = false;
    // Null: the defaults.
    model::ConfigPtr config;

    // These run on the reconciler's thread, and must not block. Any may be left unset.
    std::function<void(const Batch&)> on_batch;
    std::function<void(store::ResourceChanges)> on_resources;
    std::function<void(store::StatusChanges)> on_statuses;
    std::function<void(store::ReferenceChanges)> on_references;
    // Unset: no change waits for a check.
    std::function<void(source::GuardCheck)> on_check;
  };

  explicit Reconciler(Options options);
  ~Reconciler() override;

  void Post(model::Origin origin, std::vector<source::Event> events) override;
  void Synced(model::Origin origin) override;
  void FilesIncomplete() override;

  // Replaces `Options::config`.
  void SetConfig(model::ConfigPtr config);

  // A proxy holds `ack.version()`, one of `on_resources`, apart from `ack.failures()`. `proxy` is
  // any number that names its stream, and `dedicated_to` is as in v1::Listener.
  void Acknowledge(uint64_t proxy, const v1::Ack& ack, const std::string& dedicated_to = "");

  // The stream has ended, so its failures no longer count.
  void ForgetProxy(uint64_t proxy);

  // Ends the thread. No callback runs afterwards and later calls do nothing, so that what the
  // callbacks use can be destroyed before the reconciler is.
  void Stop();

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace cuttle::reconcile
