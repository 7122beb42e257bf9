#include "proxy/overload/manager.h"

#include <cstddef>
#include <memory>

#include "gtest/gtest.h"

namespace cuttle::overload {
namespace {

constexpr ptrdiff_t kBudget = 8 << 20;

class Request final : public Holder {
 public:
  explicit Request(size_t bytes) : bytes_(bytes) {}

  [[nodiscard]] Holding holding() const override {
    return {.user = {.route = "a"}, .bytes = bytes_};
  }
  void Shed() override {}

 private:
  size_t bytes_;
};

// Whether the only user is given more work while the budget is full and it holds this much.
bool AdmitsUserWith(size_t bytes) {
  const std::unique_ptr<io::EventLoop> loop = io::EventLoop::Create().value();
  Budget budget(/*workers=*/1);
  budget.Configure(kBudget, /*max_connections=*/0);
  const auto stats = std::make_unique<telemetry::Stats>();
  Manager manager(*loop, budget, *stats, /*worker=*/0, [](auto) {});
  manager.Start();
  Request request(bytes);
  manager.Add(request);

  io::NoteHeld(kBudget);
  const bool admitted = manager.Admit([&] { return request.holding().user; });
  manager.Stop();
  io::NoteHeld(-kBudget);
  return admitted;
}

TEST(Manager, RefusesTheUserThatHoldsTheMemory) { EXPECT_FALSE(AdmitsUserWith(kBudget / 2)); }

TEST(Manager, DoesNotBlameALightUserForMemoryThatEndedWorkStillHolds) {
  EXPECT_TRUE(AdmitsUserWith(4 << 10));
}

}  // namespace
}  // namespace cuttle::overload
