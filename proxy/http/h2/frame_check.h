#pragma once

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace cuttle::h2 {

// Reads a client's frames ahead of nghttp2, for the errors of RFC 9113 that nghttp2 passes over
// without a callback: frames on streams that the client has closed or skipped, and bad PRIORITY
// frames. One for each connection, on its thread.
class FrameCheck {
 public:
  // The beginning of the input. It never reaches past the end of a frame.
  struct Piece {
    // Zero if more must come first.
    size_t size = 0;
    // It has been dealt with, and is not for nghttp2.
    bool dropped = false;
    // It is DATA on a stream that the client has closed. nghttp2 ignores that.
    bool late_data = false;
  };

  // `session` must have been given every piece before this one. It is told of any error.
  Piece Next(nghttp2_session* session, std::string_view input);

  // We have closed a stream before the client did, so frames may still be on their way.
  void NoteCut(int32_t id) { last_cut_ = std::max(last_cut_, id); }

 private:
  [[nodiscard]] bool ClosedByClient(nghttp2_session* session, int32_t id) const;
  bool ResetOnOverflow(nghttp2_session* session, int32_t id, int32_t increment);

  size_t frame_left_ = NGHTTP2_CLIENT_MAGIC_LEN;
  int32_t last_opened_ = 0;
  // Closed streams are not remembered, so any up to this one gets the benefit of the doubt.
  int32_t last_cut_ = 0;
  // The first stream whose window overflowed, or zero.
  int32_t overflowed_ = 0;
};

}  // namespace cuttle::h2
