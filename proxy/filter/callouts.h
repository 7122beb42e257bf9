#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/any_invocable.h"
#include "cuttle_filter.h"
#include "proxy/filter/callout_request.h"
#include "proxy/filter/grpc_stream.h"
#include "proxy/io/list.h"
#include "proxy/upstream/directory.h"

namespace cuttle::filter {

// The call-outs, gRPC streams and timers that an exchange or a config has running, on one thread. A
// callback never runs inside the call that set it up, and may cancel them all.
class Callouts {
 public:
  static constexpr int kMaxCalls = 16;

  using Done = absl::AnyInvocable<void(const cuttle_call_result&)>;
  // Who asked for it, and its tag.
  using Key = GrpcStream::Key;

  Callouts(upstream::Context& upstream, upstream::Directory& directory)
      : upstream_(upstream), directory_(directory) {}
  Callouts(const Callouts&) = delete;
  Callouts& operator=(const Callouts&) = delete;
  ~Callouts() { Cancel(); }

  // With the streams.
  [[nodiscard]] int calls();
  // The memory of their requests and answers.
  [[nodiscard]] size_t held();

  void Call(Key key, CalloutRequest callout, Done done);
  void Open(Key key, CalloutRequest callout, GrpcStream::Events events);
  // Null if there is none.
  GrpcStream* FindStream(Key key);
  void ForEachStreamOf(const void* owner, absl::FunctionRef<void(GrpcStream&)> visit);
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
  io::List<GrpcStream> streams_;
  io::List<TaggedTimer> timers_;
};

}  // namespace cuttle::filter
