#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "proxy/io/event_loop.h"
#include "proxy/io/usage.h"
#include "proxy/overload/budget.h"
#include "proxy/overload/holder.h"

namespace cuttle::overload {

// One worker's overload manager. As a resource runs short, it surveys who holds it, refuses the
// heaviest users' new work, and then sheds what they hold. The heaviest are those of the whole
// process, so a worker that has none of them does nothing.
//
// While nothing is short, a request costs it one link in a list and one test.
class Manager final : private io::UsageObserver, private io::Task {
 public:
  // Closes idle backend connections for as long as its argument says so.
  using CloseIdle = std::function<void(absl::FunctionRef<bool()>)>;

  Manager(io::EventLoop& loop, Budget& budget, telemetry::Stats& stats, int worker,
          CloseIdle close_idle);

  // Call both on the worker's thread, as all that follows.
  void Start();
  void Stop();

  // It stays until it is unlinked.
  void Add(Holder& holder) { holders_.PushBack(holder); }

  // Whether to take on new work for `user()`. It counts a refusal, and ends no holder.
  [[nodiscard]] bool Admit(const std::invocable auto& user) {
    return !pressed_ || AdmitUnderPressure(user());
  }

  // A client waits to be accepted, and no connection is idle.
  void OnConnectionLimit();

 private:
  // The fullness at which new work is refused, at which shedding begins, and at which it stops.
  struct Levels {
    double refuse;
    double shed;
    double shed_down_to;
  };

  // One resource, as of the last survey.
  struct View {
    // Whether a user with these largest shares is one of those who must give way.
    [[nodiscard]] bool IsHeavy(std::span<const double> shares) const;

    Tally tally;
    // Of this worker's holders alone.
    double own_total = 0;
    double fullness = 0;
    // The heaviest user's shares, while new work is being refused.
    std::optional<Tally::Shares> heaviest;
    // Growth is measured from here.
    double lowest_since = 0;
  };

  struct Entry {
    Holder* holder;
    Holding holding;
    Tally::Keys keys;
    ByResource<double> amounts;
  };

  void OnMemoryTaken() override;
  void OnSocketOpened() override;
  void CheckGrowth(Resource resource);
  void ReviewSoon();
  void Run() override;

  [[nodiscard]] Levels LevelsOf(Resource resource) const;
  [[nodiscard]] bool AnythingIsShort() const;
  [[nodiscard]] ByResource<double> AmountsOf(const Holding& holding) const;
  std::vector<Entry> Survey();
  bool AdmitUnderPressure(const User& user);
  // Returns whether it shed any.
  bool Shed(Resource resource, const std::vector<Entry>& entries);

  io::EventLoop& loop_;
  Budget& budget_;
  telemetry::Stats& stats_;
  const int worker_;
  const CloseIdle close_idle_;
  // Something is short, so surveys are being made.
  bool pressed_ = false;
  // Usage has grown since the last one.
  bool stale_ = false;
  io::List<Holder> holders_;
  ByResource<View> views_;
  io::Timer timer_;
};

}  // namespace cuttle::overload
