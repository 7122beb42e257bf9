#pragma once

#include <hiredis/hiredis.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "filters/rate_limit/loop.h"

namespace cuttle::filters::rate_limit {

// A pipelined connection to Valkey or Redis, on the Loop's thread.
//
// hiredis writes and reads the protocol, but the socket is ours. The server may be a tenant's, and
// hiredis's own client would buffer a reply of any size.
class Connection {
 public:
  class Owner {
   public:
    // An error ends the connection.
    virtual absl::Status OnReply(const redisReply& reply) = 0;
    // It must destroy the connection.
    virtual void OnBroken(const absl::Status& why) = 0;

   protected:
    ~Owner() = default;
  };

  explicit Connection(Owner& owner);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Once. Commands may be sent straight away.
  absl::Status Open(event_base* base, const Address& address);
  // The commands of one pass of the loop leave in one write.
  void Send(std::span<const std::string_view> command);

 private:
  static void OnEvent(int fd, short what, void* self);
  absl::Status Write();
  absl::Status Read();

  Owner& owner_;
  redisReader* reader_;
  int fd_ = -1;
  Event readable_;
  Event writable_;
  std::string unsent_;
  size_t read_since_reply_ = 0;
};

}  // namespace cuttle::filters::rate_limit
