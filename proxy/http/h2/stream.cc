#include "proxy/http/h2/stream.h"

#include <algorithm>

#include "proxy/http/h2/session.h"

namespace cuttle::h2 {
namespace {

constexpr io::Duration kLingerTimeout = std::chrono::seconds(2);

}  // namespace

void Fields::Add(std::string_view name, std::string_view value, bool sensitive) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  const uint8_t flags = sensitive ? NGHTTP2_NV_FLAG_NO_INDEX : NGHTTP2_NV_FLAG_NONE;
  fields_.push_back({bytes(name), bytes(value), name.size(), value.size(), flags});
}

void Fields::Add(const http::Headers& headers, bool all_sensitive) {
  for (const http::Header& header : headers) {
    if (http::IsPerHop(header.field)) continue;
    Add(header.name, header.value, header.sensitive || all_sensitive);
  }
}

void Fields::AddLength(int64_t length) {
  if (length == http::kUnknownLength) return;
  length_ = std::to_string(length);
  Add("content-length", length_);
}

// --- Sending -----------------------------------------------------------------------------------

const nghttp2_data_provider2* Stream::BodyProvider(bool end) {
  static constexpr nghttp2_data_provider2 kProvider = {
      .read_callback = [](nghttp2_session*, int32_t id, uint8_t*, size_t room, uint32_t* flags,
                          nghttp2_data_source*, void* session) {
        return static_cast<Session*>(session)->Find(id)->NextFrame(room, *flags);
      }};
  output_ended_ = end;
  session_.FlushSoon();
  return end ? nullptr : &kProvider;
}

void Stream::SendBody(std::string_view data, bool end) {
  if (output_ended_) return;
  output_.Append(data);
  session_.queued_ += data.size();
  output_ended_ = end;
  if (HasQueued(io::kCongestionMark)) congested_ = session_.any_congested_ = true;
  nghttp2_session_resume_data(session_.get(), id_);
  session_.FlushSoon();
}

void Stream::SendTrailers(const http::Headers& trailers) {
  for (const http::Header& header : trailers) {
    if (!http::IsPerHop(header.field)) {
      trailers_.push_back({std::string(header.name), std::string(header.value),
                           header.sensitive || all_sensitive_});
    }
  }
  SendBody({}, /*end=*/true);
}

bool Stream::HasQueued(size_t mark) const { return !output_.empty() && session_.queued_ >= mark; }

void Stream::ConsumeOutput(size_t size) {
  output_.Consume(size);
  session_.queued_ -= size;
}

// Says how long the next DATA frame is. The session then copies it from the output.
nghttp2_ssize Stream::NextFrame(size_t room, uint32_t& flags) {
  const size_t size = session_.SendAllowance(*this, std::min(room, output_.size()));
  if (size == 0 && !(output_ended_ && output_.empty())) return NGHTTP2_ERR_DEFERRED;
  flags |= NGHTTP2_DATA_FLAG_NO_COPY;
  if (size == output_.size() && output_ended_) {
    flags |= NGHTTP2_DATA_FLAG_EOF;
    if (!trailers_.empty()) {
      flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
      Fields fields;
      for (const auto& [name, value, sensitive] : trailers_) fields.Add(name, value, sensitive);
      nghttp2_submit_trailer(session_.get(), id_, fields.data(), fields.size());
    }
  }
  return static_cast<nghttp2_ssize>(size);
}

// --- Receiving ---------------------------------------------------------------------------------

void Stream::OnBlock(Block& block, bool end) {
  input_ended_ = end;
  if (!has_head_) return OnHead(block, end);
  if (block.too_large) return Reject(NGHTTP2_ENHANCE_YOUR_CALM);
  if (block.malformed || block.status != 0 || !end || owed_ > 0 || awaits_tunnel_) return Reject();
  if (receiver_ != nullptr) receiver_->OnTrailers(block.request->head.headers);
}

void Stream::OnData(std::string_view data) {
  if (!has_head_ || awaits_tunnel_) return Reject();
  if (owed_ != http::kUnknownLength) {
    if (std::ssize(data) > owed_) return Reject();
    owed_ -= std::ssize(data);
  }
  if (receiver_ != nullptr) receiver_->OnBody(data, /*end=*/false);
  if (paused_) {
    withheld_ += data.size();
    session_.withheld_ += data.size();
  } else {
    ReturnWindow(data.size());
  }
}

void Stream::OnEnd() {
  input_ended_ = true;
  if (tunnel_refused_) return;
  if (!has_head_ || owed_ > 0 || awaits_tunnel_) return Reject();
  if (receiver_ != nullptr) receiver_->OnBody({}, /*end=*/true);
}

void Stream::Pause(bool paused) {
  paused_ = paused;
  if (paused || withheld_ == 0) return;
  session_.withheld_ -= withheld_;
  ReturnWindow(std::exchange(withheld_, 0));
  session_.FlushSoon();
}

// --- Endings -----------------------------------------------------------------------------------

void Stream::Close() {
  receiver_ = nullptr;
  awaits_tunnel_ = false;
  Pause(false);
  session_.FlushSoon();
  if (session_.role_ == Session::Role::kServer) {
    if (!output_ended_) Reset(NGHTTP2_INTERNAL_ERROR, http::Cause::kReset);
  } else if (!input_ended_ || nghttp2_session_get_stream_local_close(session_.get(), id_) != 1) {
    Reset(NGHTTP2_CANCEL, http::Cause::kReset);
  }
}

// RFC 9113, section 8.1, lets a server reset the stream at once, but some clients then discard the
// response that they have not read yet. So the body is dropped for a while first, as in HTTP/1.
void Stream::Linger() {
  // A client that has no stream left would have to wait for this one.
  if (session_.stream_count_ >= kMaxStreams) return StopLingering();
  linger_timer_ =
      std::make_unique<io::Timer>(session_.connection_.loop(), [this] { StopLingering(); });
  linger_timer_->SetIn(kLingerTimeout);
}

void Stream::StopLingering() {
  nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, id_, NGHTTP2_NO_ERROR);
  session_.FlushSoon();
}

void Stream::Reject(uint32_t code) {
  Reset(code, session_.role_ == Session::Role::kServer ? http::Cause::kMalformedRequest
                                                       : http::Cause::kMalformedResponse);
}

void Stream::Reset(uint32_t code, http::Cause cause) {
  // If a request's head is still queued, nghttp2 drops that instead, though its manual does not say
  // so. The documented way, to cancel in before_frame_send, comes after HPACK has seen the fields.
  nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, id_, code);
  // The reset may wait long for a peer that is not reading.
  ConsumeOutput(output_.size());
  output_ended_ = false;
  session_.FlushSoon();
  if (receiver_ != nullptr) std::exchange(receiver_, nullptr)->OnReset(cause);
}

}  // namespace cuttle::h2
