#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "proxy/filter/callout_request.h"
#include "proxy/filter/held_memory.h"
#include "proxy/upstream/call.h"

namespace cuttle::filter {

// One streaming gRPC call of a filter, as plain HTTP/2 on its worker. It frames messages and reads
// the status. No event runs inside one of its methods, and any may stop it. It disposes of itself.
class GrpcStream final : public io::Linked<GrpcStream>,
                         public io::Disposable,
                         private io::Task,
                         private upstream::Directory::Waiter,
                         private http::ResponseReceiver {
 public:
  // Who has opened it, and its tag.
  using Key = std::pair<const void*, uint64_t>;

  struct Events {
    absl::AnyInvocable<void(std::string_view message)> on_message;
    // With gRPC's status. It has stopped by then.
    absl::AnyInvocable<void(int status, std::string_view error)> on_end;
    // It is no longer congested.
    absl::AnyInvocable<void()> on_drained;
  };

  GrpcStream(upstream::Context& upstream, upstream::Directory& directory, Key key,
             CalloutRequest callout, Events events);

  // False after CloseSend.
  bool Send(std::string_view message);
  void CloseSend();
  // Zero for none.
  void SetDeadline(io::Duration delay);
  // Withholds the server's window. The server is not to blame for any delay meanwhile.
  void HoldBack(bool held_back);
  // Cancels the call. No event follows.
  void Stop();

  [[nodiscard]] bool congested() const { return !call_ || call_->congested(); }
  [[nodiscard]] size_t held() const;

  const Key key;

 private:
  void Run() override;
  void OnFound(std::shared_ptr<upstream::Cluster> cluster) override;
  void OnHead(http::ResponseHead& head, bool end) override;
  void OnBody(std::string_view data, bool end) override;
  void OnTrailers(const http::Headers& trailers) override;
  void OnDrained() override;
  void OnReset(http::Cause cause) override;

  void Write(std::string_view data, bool end);
  // Returns how many bytes were whole messages.
  size_t DeliverMessages(std::string_view data);
  void UpdateTimer();
  void Finish(int status, std::string_view error);

  upstream::Context& upstream_;
  upstream::Directory& directory_;
  CalloutRequest callout_;
  Events events_;
  std::optional<upstream::Call> call_;
  // What was sent before there was a call, and the start of the server's next message.
  std::string unsent_;
  std::string partial_;
  HeldMemory memory_;

  io::Timer timer_;
  io::Duration delay_ = {};
  io::Time deadline_ = io::kNever;
  // When the server will have taken nothing for too long.
  io::Time stall_deadline_ = io::kNever;
  bool send_closed_ = false;
  bool held_back_ = false;
  bool stopped_ = false;
};

}  // namespace cuttle::filter
