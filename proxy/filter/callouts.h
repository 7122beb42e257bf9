#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "cuttle_filter.h"
#include "proxy/http/message.h"
#include "proxy/io/list.h"
#include "proxy/upstream/directory.h"

namespace cuttle::filter {

// Where one config's call-outs may go.
struct CalloutPolicy {
  bool refuse_local = false;
  // Null for the system's.
  std::shared_ptr<const std::string> cas;
  // For CUTTLE_CALL_TO_BACKEND.
  std::shared_ptr<upstream::Cluster> backend;
};

// A call-out that has been checked and copied. Any thread may make one.
struct CalloutRequest {
  // Nothing if it is malformed.
  static std::optional<CalloutRequest> From(const cuttle_call& call, const CalloutPolicy& policy);

  std::unique_ptr<http::Request> request;
  std::string body;
  // If this is null, it goes to `target`.
  std::shared_ptr<upstream::Cluster> cluster;
  upstream::Directory::Target target;
  io::Duration timeout = std::chrono::seconds(5);
  size_t max_body_bytes = size_t{1} << 20;
};

// The call-outs and timers that an exchange or a config has running, on one thread. A callback
// never runs inside the call that set it up, and may cancel them all.
class Callouts {
 public:
  static constexpr int kMaxCalls = 16;

  using Done = absl::AnyInvocable<void(const cuttle_call_result&)>;
  // Who asked for it, and its tag.
  using Key = std::pair<const void*, uint64_t>;

  Callouts(upstream::Context& upstream, upstream::Directory& directory)
      : upstream_(upstream), directory_(directory) {}
  Callouts(const Callouts&) = delete;
  Callouts& operator=(const Callouts&) = delete;
  ~Callouts() { Cancel(); }

  [[nodiscard]] int calls() const { return call_count_; }
  // The memory of their requests and answers.
  [[nodiscard]] size_t held();

  void Call(Key key, CalloutRequest callout, Done done);
  void SetTimer(Key key, io::Duration delay, absl::AnyInvocable<void()> done);
  void Cancel(Key key);
  void CancelAllOf(const void* owner);
  void Cancel();

 private:
  class Callout;
  struct TaggedTimer;

  upstream::Context& upstream_;
  upstream::Directory& directory_;
  io::List<Callout> calls_;
  io::List<TaggedTimer> timers_;
  int call_count_ = 0;
};

}  // namespace cuttle::filter
