#include "proxy/http/h2/frame_check.h"

#include "proxy/http/h2/session.h"

namespace cuttle::h2 {
namespace {

constexpr size_t kPrioritySize = 5;
constexpr size_t kWindowUpdateSize = 4;

// A number in network order, less the reserved bit that leads those of four bytes.
int32_t ReadNumber(std::string_view bytes) {
  uint32_t number = 0;
  for (const char byte : bytes) number = (number << 8) | static_cast<uint8_t>(byte);
  return static_cast<int32_t>(number & INT32_MAX);
}

}  // namespace

FrameCheck::Piece FrameCheck::Next(nghttp2_session* session, std::string_view input) {
  bool late_data = false;
  if (frame_left_ == 0) {
    if (input.size() < kFrameHeaderSize) return {};
    const size_t length = ReadNumber(input.substr(0, 3));
    const auto type = static_cast<uint8_t>(input[3]);
    const int32_t id = ReadNumber(input.substr(5, 4));
    const size_t size = kFrameHeaderSize + length;
    // nghttp2 refused the newest stream, or ignored it after a GOAWAY.
    if (nghttp2_session_get_last_proc_stream_id(session) < last_opened_) NoteCut(last_opened_);

    if (type == NGHTTP2_HEADERS && id > last_opened_) {
      last_opened_ = id;
    } else if (type == NGHTTP2_HEADERS && ClosedByClient(session, id)) {
      nghttp2_session_terminate_session(session, NGHTTP2_PROTOCOL_ERROR);
    } else if (type == NGHTTP2_DATA && ClosedByClient(session, id)) {
      late_data = true;
    } else if (type == NGHTTP2_PRIORITY && length == kPrioritySize) {
      if (input.size() < size) return {};
      if (id == 0 || id == ReadNumber(input.substr(kFrameHeaderSize, 4))) {
        nghttp2_session_terminate_session(session, NGHTTP2_PROTOCOL_ERROR);
      }
    } else if (type == NGHTTP2_WINDOW_UPDATE && length == kWindowUpdateSize) {
      if (input.size() < size) return {};
      if (ResetOnOverflow(session, id, ReadNumber(input.substr(kFrameHeaderSize, 4)))) {
        return {.size = size, .dropped = true};
      }
    }
    frame_left_ = size;
  }
  const size_t size = std::min(frame_left_, input.size());
  frame_left_ -= size;
  return {.size = size, .late_data = late_data};
}

bool FrameCheck::ClosedByClient(nghttp2_session* session, int32_t id) const {
  return id > last_cut_ && id <= last_opened_ &&
         nghttp2_session_find_stream(session, id) == nullptr;
}

// Section 6.9.1 makes this an error of the stream. A client that could have us reset its streams
// at will would escape the limit on resets, so at a second stream nghttp2 ends the connection.
bool FrameCheck::ResetOnOverflow(nghttp2_session* session, int32_t id, int32_t increment) {
  const int64_t window = nghttp2_session_get_stream_remote_window_size(session, id);
  if (id == 0 || window + increment <= NGHTTP2_MAX_WINDOW_SIZE) return false;
  if (overflowed_ == 0) {
    overflowed_ = id;
    nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_FLOW_CONTROL_ERROR);
  }
  return id == overflowed_;
}

}  // namespace cuttle::h2
