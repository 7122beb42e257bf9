#pragma once

#include <chrono>

#include "proxy/http/message.h"
#include "proxy/io/buffer.h"
#include "proxy/io/event_loop.h"

namespace cuttle::upstream {

// A small response whose body has not all come, kept back for a moment. Once the client has a head,
// the backend's death fails the request; until then it can still be repeated.
struct HeldResponse : io::Pooled {
  static constexpr int64_t kMaxLength = int64_t{64} << 10;
  static constexpr io::Duration kMaxWait = std::chrono::milliseconds(100);

  HeldResponse(io::EventLoop& loop, const http::ResponseHead& borrowed,
               absl::AnyInvocable<void()> expired)
      : head(borrowed.CopyTo(arena)), timer(loop, std::move(expired)) {
    timer.SetIn(kMaxWait);
  }

  http::Arena arena;
  http::ResponseHead head;
  io::Buffer body;
  io::Timer timer;
};

}  // namespace cuttle::upstream
