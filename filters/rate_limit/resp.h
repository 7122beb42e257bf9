#pragma once

#include <hiredis/hiredis.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

// RESP, the protocol of Valkey and Redis, with no I/O. The server may be a tenant's, and hiredis's
// own client would buffer a reply of any size.
namespace cuttle::filters::rate_limit {

std::string FormatCommand(std::span<const std::string_view> command);

// Parses the replies of one connection, and refuses long ones.
class ReplyReader {
 public:
  using OnReply = absl::FunctionRef<absl::Status(const redisReply&)>;

  ReplyReader();

  // Calls `on_reply` for each reply that `data` completes, until the first error of either.
  absl::Status Feed(std::string_view data, OnReply on_reply);

 private:
  std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader_;
  size_t read_since_reply_ = 0;
};

}  // namespace cuttle::filters::rate_limit
