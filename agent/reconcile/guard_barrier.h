#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "agent/model/static_config.h"
#include "agent/reconcile/held_events.h"

namespace cuttle::reconcile {

// Holds back each change that widens the routes, until a check that began after it arrived shows
// that what was written to the cluster before it is known. Without that, a route whose policy's
// watch is behind would be served open, and so would a deleted route whose own watch is behind.
//
// The files have one queue, and so has each namespace of the cluster. A queue has at most one check
// under way, and its changes are released in order. Changes that do not widen are never held. One
// that both widens and tightens, such as moving a policy, is held, and so must be awaited in turn
// by the changes that may rely on it. Not thread-safe.
class GuardBarrier {
 public:
  struct Check {
    // Whose changes wait for it.
    std::string queue;
    source::CheckScope scope;
  };

  GuardBarrier(FindObject find, std::string own_namespace)
      : find_(std::move(find)), own_namespace_(std::move(own_namespace)) {}

  // Nothing is held until this is called, once the cluster's first lists are complete. They were
  // taken at different times, so it returns a check of them, as one of the files' queue.
  Check Start();

  // Takes out of `events` and `config` what must wait, and puts in what has waited long enough.
  // `config` is null if there is no new one. `checked` are the queues whose checks have ended.
  // Returns the checks to begin.
  std::vector<Check> Filter(Events& events, model::ConfigPtr& config,
                            const std::vector<std::string>& checked);

  // Whether the files' queue is waiting, as it is after Start.
  [[nodiscard]] bool holds_files() const;

 private:
  struct Changes {
    [[nodiscard]] bool empty() const { return held.events().empty() && config == nullptr; }

    HeldEvents held;
    model::ConfigPtr config;
  };

  struct Queue {
    // From the oldest: those whose check has ended, those whose check is under way, and the rest.
    Changes checked;
    Changes current;
    Changes next;
    bool checking = false;
    // Of the last check that began.
    source::CheckScope scope;
    // The queues that `checked` must not overtake, each with the number of its checks that must
    // still end. It may include this one.
    std::map<std::string, int> awaited;
    // The queues that it waits for however long they take: its own, the administrator's, and those
    // of the namespaces that its changes name.
    std::set<std::string> relies_on;
    // How many checks of changes to guards have ended since the last release.
    int postponed_edits = 0;
  };

  void Hold(Events& events);
  void HoldConfig(model::ConfigPtr& config);
  // Each returns whether it has taken the event.
  bool HoldIfWidening(const EventId& id, const source::Event& event);
  bool HoldIfReplaced(const EventId& id, const source::Event& event);
  // Drops the versions of an object that a queue holds.
  void Supersede(const std::string& name, const EventId& id);

  void EndCheck(const std::string& name);
  void FindAwaited(Queue& queue);
  void Release(Events& events, model::ConfigPtr& config);
  std::vector<Check> BeginChecks();

  [[nodiscard]] bool MayTighten(const Queue& queue, const Changes& changes, bool routes_too) const;
  // For a check of `queue.current`.
  void SetScope(Queue& queue) const;

  FindObject find_;
  const std::string own_namespace_;
  bool started_ = false;
  model::ConfigPtr config_in_force_;
  std::map<std::string, Queue> queues_;
  // The queues that may need a check, and those that have had one and are not yet released.
  std::set<std::string> touched_;
  std::set<std::string> unreleased_;
};

}  // namespace cuttle::reconcile
