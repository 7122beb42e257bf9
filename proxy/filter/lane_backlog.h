#pragma once

#include <optional>
#include <string>

#include "proxy/filter/chain.h"
#include "proxy/filter/held_memory.h"

// The part of a Lane that is made only when something waits or is edited.
namespace cuttle::filter {

struct Lane::Backlog final : io::Pooled, cpu::Scheduler::Waiter {
  struct Bytes {
    [[nodiscard]] bool waiting() const { return end || !data.empty(); }

    std::string data;
    bool end = false;
  };

  explicit Backlog(Lane& lane)
      : lane(lane),
        deadline(lane.chain_.runtime().upstream().loop(), [&lane] { lane.OnDeadline(); }) {}

  void OnTurn() override { lane.OnTurn(); }

  Lane& lane;
  Bytes input;
  Bytes held;
  uint32_t held_at = 0;
  // Who last asked to collect, and how much.
  const Stage* collector = nullptr;
  size_t wanted = 0;
  // The bytes that would make the message whole, until its end has passed the filters.
  std::string last;
  // Where the piece's data is, once it is not borrowed.
  std::string piece;
  // From set_body. It waits until the hook, which may still be reading the old bytes, has returned.
  std::optional<std::string> replacement;
  std::optional<http::Headers> trailers;
  http::ResponseHead response;
  bool by_filter = false;
  io::Timer deadline;
  // Whose turn on the worker it last waited for, and from HoldUntilTurn, what is then to be done.
  std::string tenant;
  absl::AnyInvocable<void()> work;
  HeldMemory memory;
  // With a feeder: the bytes that its taker has given since they last moved freely, and whether it
  // has given the end.
  size_t given = 0;
  bool given_end = false;
};

}  // namespace cuttle::filter
