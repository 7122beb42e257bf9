#include "proxy/http/h2/session.h"

#include "absl/log/check.h"
#include "proxy/http/h2/memory.h"

namespace cuttle::h2 {
namespace {

using http::Cause;

constexpr int32_t kClientConnectionWindow = 2 << 20;
constexpr int32_t kBackendConnectionWindow = 4 << 20;

// A client that ignores the settings that shrink its stream windows gets no more of the
// connection's past this. One that heeds them stays below it.
constexpr size_t kMaxWithheld = size_t{6} << 20;

// The end of a backend's connection window. Servers replenish it long before so little is left.
constexpr size_t kReservedWindow = size_t{8} << 10;

// A peer that provokes frames and does not read them is cut off at this many. nghttp2 has limits of
// its own for resets, CONTINUATION frames, pings and settings.
constexpr size_t kMaxQueuedFrames = 2048;

// A block that is too large must still be decoded, and one byte of it can stand for 4 KiB. A
// connection gets this much of that work in its life.
constexpr size_t kMaxExcessBytes = size_t{1} << 20;

// nghttp2 counts useless frames, and among them those that were on their way when we reset their
// stream. A client's allowance covers a full window of them for each of a thousand refused uploads.
constexpr uint64_t kUselessFrameBurst = 16'000;
constexpr uint64_t kUselessFramesPerSecond = 500;

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

Session& Self(void* session) { return *static_cast<Session*>(session); }

bool EndsStream(const nghttp2_frame& frame) {
  return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
         (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

// RFC 9113, sections 8.2 and 8.3. `block` has the fields that came before.
bool FitsResponse(const Block& block, std::string_view name, http::Field field,
                  std::string_view value) {
  const http::Headers& before = block.request->head.headers;
  if (name.starts_with(':')) {
    const int64_t status = http::ParseDecimal(value).value_or(0);
    return name == ":status" && block.status == 0 && before.size() == 0 && value.size() == 3 &&
           status >= 100 && status != 101;
  }
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<const uint8_t*>(text.data());
  };
  if (nghttp2_check_header_name(bytes(name), name.size()) == 0 ||
      nghttp2_check_header_value_rfc9113(bytes(value), value.size()) == 0) {
    return false;
  }
  if (field != http::Field::kContentLength) return !http::IsConnectionSpecific(field);
  return !before.Has(field) && http::ParseDecimal(value).has_value();
}

}  // namespace

const nghttp2_session_callbacks* Session::Callbacks() {
  nghttp2_session_callbacks* callbacks = nullptr;
  CHECK_EQ(nghttp2_session_callbacks_new(&callbacks), 0);

  // curl gives up an upload by ending it short of its Content-Length. nghttp2 would close the whole
  // connection for that, unless the stream is being reset. While the response is still on its way
  // that cannot be, so the end is hidden: nghttp2 goes on reading the header that it passes here.
  nghttp2_session_callbacks_set_on_begin_frame_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame_hd* frame, void* self) {
        if (frame->type != NGHTTP2_DATA || (frame->flags & NGHTTP2_FLAG_END_STREAM) == 0) return 0;
        Stream* const stream = Self(self).Find(frame->stream_id);
        if (stream == nullptr) return 0;
        if (stream->linger_timer_) {
          stream->StopLingering();
        } else if (stream->answered_ && std::cmp_less(frame->length, stream->owed_)) {
          const_cast<nghttp2_frame_hd*>(frame)->flags &= ~NGHTTP2_FLAG_END_STREAM;
        }
        return 0;
      });
  nghttp2_session_callbacks_set_on_begin_headers_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame* frame, void* self) {
        Self(self).block_ = {{std::make_unique<http::Request>()}, frame->hd.stream_id};
        if (Self(self).Find(frame->hd.stream_id) == nullptr)
          Self(self).OnNewStream(frame->hd.stream_id);
        return 0;
      });
  nghttp2_session_callbacks_set_on_header_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame*, const uint8_t* name, size_t name_size,
                    const uint8_t* value, size_t value_size, uint8_t flags, void* self) {
        Self(self).OnHeader(View(name, name_size), View(value, value_size),
                            (flags & NGHTTP2_NV_FLAG_NO_INDEX) != 0);
        return Self(self).excess_bytes_ > kMaxExcessBytes ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
      });
  // Without this, nghttp2 may drop a malformed field and let the message pass.
  nghttp2_session_callbacks_set_on_invalid_header_callback(
      callbacks,
      [](nghttp2_session*, const nghttp2_frame*, const uint8_t*, size_t, const uint8_t*, size_t,
         uint8_t, void*) -> int { return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE; });
  nghttp2_session_callbacks_set_on_frame_recv_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame* frame, void* self) {
        Self(self).OnFrame(*frame);
        return 0;
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      callbacks,
      [](nghttp2_session*, uint8_t, int32_t id, const uint8_t* data, size_t size, void* self) {
        Self(self).received_ += size;
        if (Stream* const stream = Self(self).Find(id)) stream->OnData(View(data, size));
        return 0;
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, [](nghttp2_session*, int32_t id,
                                                                       uint32_t code, void* self) {
    if (Stream* const stream = Self(self).Find(id)) {
      Self(self).Remove(*stream, code == NGHTTP2_REFUSED_STREAM ? Cause::kRefused : Cause::kReset);
    }
    return 0;
  });

  nghttp2_session_callbacks_set_send_callback2(
      callbacks,
      [](nghttp2_session*, const uint8_t* data, size_t size, int, void* self) -> nghttp2_ssize {
        if (Self(self).connection_.congested()) return NGHTTP2_ERR_WOULDBLOCK;
        Self(self).connection_.Write(View(data, size));
        return static_cast<nghttp2_ssize>(size);
      });
  nghttp2_session_callbacks_set_send_data_callback(
      callbacks,
      [](nghttp2_session*, nghttp2_frame* frame, const uint8_t* header, size_t size,
         nghttp2_data_source*, void* self) -> int {
        io::Connection& connection = Self(self).connection_;
        if (connection.congested()) return NGHTTP2_ERR_WOULDBLOCK;
        Stream* const stream = Self(self).Find(frame->hd.stream_id);
        // A reset drops the output, also that of a frame that was waiting for the connection.
        if (stream == nullptr || stream->output_.size() < size)
          return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
        connection.Write(View(header, kFrameHeaderSize));
        connection.Write(stream->output_.view().substr(0, size));
        stream->ConsumeOutput(size);
        stream->unanswered_ += size;
        Self(self).sent_data_ = true;
        return 0;
      });
  nghttp2_session_callbacks_set_on_frame_send_callback(
      callbacks, [](nghttp2_session*, const nghttp2_frame* frame, void* self) {
        Self(self).OnFrameSent(*frame);
        return 0;
      });
  // nghttp2 drops a response or trailers that are too large to send, and leaves the stream open.
  nghttp2_session_callbacks_set_on_frame_not_send_callback(
      callbacks, [](nghttp2_session* session, const nghttp2_frame* frame, int error, void*) {
        if (error == NGHTTP2_ERR_FRAME_SIZE_ERROR && frame->hd.type == NGHTTP2_HEADERS &&
            frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
          nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, frame->hd.stream_id,
                                    NGHTTP2_INTERNAL_ERROR);
        }
        return 0;
      });
  return callbacks;
}

Session::Codec::Codec(Role role, int32_t stream_window) {
  static const nghttp2_session_callbacks* const callbacks = Callbacks();
  nghttp2_option* options = nullptr;
  CHECK_EQ(nghttp2_option_new(&options), 0);
  nghttp2_option_set_no_auto_window_update(options, 1);
  nghttp2_option_set_max_send_header_block_length(options, 4 * http::kMaxHeadBytes);
  if (role == Role::kServer) {
    nghttp2_option_set_glitch_rate_limit(options, kUselessFrameBurst, kUselessFramesPerSecond);
  } else {
    // Many clients share the connection, so none may end it: not by cancelling its own requests,
    // and not by finding a malformed response, which nghttp2 would take for a connection error.
    nghttp2_option_set_glitch_rate_limit(options, UINT64_MAX, UINT64_MAX);
    nghttp2_option_set_no_http_messaging(options, 1);
  }
  const auto create =
      role == Role::kServer ? nghttp2_session_server_new3 : nghttp2_session_client_new3;
  nghttp2_mem memory = PooledMemory(held);
  CHECK_EQ(create(&session, callbacks, nullptr, options, &memory), 0);
  nghttp2_option_del(options);

  absl::InlinedVector<nghttp2_settings_entry, 3> settings = {
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, static_cast<uint32_t>(stream_window)}};
  if (role == Role::kServer) {
    settings.push_back({NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams});
    settings.push_back({NGHTTP2_SETTINGS_ENABLE_CONNECT_PROTOCOL, 1});
  } else {
    settings.push_back({NGHTTP2_SETTINGS_ENABLE_PUSH, 0});
  }
  nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(
      session, NGHTTP2_FLAG_NONE, 0,
      role == Role::kServer ? kClientConnectionWindow : kBackendConnectionWindow);
}

Session::Session(io::Connection& connection, Role role, std::unique_ptr<Codec> codec)
    : connection_(connection), role_(role), codec_(std::move(codec)) {
  nghttp2_session_set_user_data(get(), this);
}

Stream* Session::Find(int32_t id) const {
  return static_cast<Stream*>(nghttp2_session_get_stream_user_data(get(), id));
}

bool Session::busy() const {
  return streams_.AnyOf([](const Stream& stream) { return stream.receiver_ != nullptr; });
}

size_t Session::held() const {
  size_t total = codec_->held + (block_.request ? block_.request->arena.held() : 0);
  streams_.ForEach([&total](const Stream& stream) {
    if (stream.receiver_ == nullptr) total += stream.held();
  });
  return total;
}

// --- Receiving ---------------------------------------------------------------------------------

size_t Session::Receive(std::string_view data) {
  const nghttp2_ssize result =
      nghttp2_session_mem_recv2(get(), reinterpret_cast<const uint8_t*>(data.data()), data.size());
  if (result < 0 || nghttp2_session_get_outbound_queue_size(get()) > kMaxQueuedFrames) {
    connection_.Close(io::Connection::Ending::kBroken);
  }
  FlushSoon();
  return data.size();
}

// nghttp2 has checked a request's fields against RFC 9113, section 8.
void Session::OnHeader(std::string_view name, std::string_view value, bool sensitive) {
  if (!block_.request || block_.too_large) {
    excess_bytes_ += name.size() + value.size() + 4;
    return;
  }
  const http::Field field = name.starts_with(':') ? http::Field::kOther : http::Classify(name);
  if (role_ == Role::kClient && !FitsResponse(block_, name, field, value)) block_.malformed = true;
  block_.Add(name, value, field, sensitive);
}

void Session::OnFrame(const nghttp2_frame& frame) {
  codec_->greeted = true;
  Stream* const stream = Find(frame.hd.stream_id);
  if (stream != nullptr) stream->heard_ = true;
  switch (frame.hd.type) {
    case NGHTTP2_HEADERS: {
      OnMessageFrame();
      Block block = std::exchange(block_, {});
      if (stream != nullptr && block.request) stream->OnBlock(block, EndsStream(frame));
      break;
    }
    case NGHTTP2_DATA:
      OnMessageFrame();
      if (stream != nullptr) stream->unanswered_ = 0;
      if (stream != nullptr && EndsStream(frame)) stream->OnEnd();
      break;
    case NGHTTP2_WINDOW_UPDATE:
      if (stream != nullptr) stream->unanswered_ = 0;
      break;
    case NGHTTP2_RST_STREAM:
      if (stream != nullptr) stream->input_ended_ = true;
      break;
    case NGHTTP2_SETTINGS:
      OnSettings();
      break;
    case NGHTTP2_PING:
      if ((frame.hd.flags & NGHTTP2_FLAG_ACK) != 0) OnPingAnswered();
      break;
    default:
      break;
  }
}

// --- Sending -----------------------------------------------------------------------------------

void Session::Run() {
  if (closed_ || !connection_.established()) return;
  if (received_ > 0 && (role_ == Role::kClient || withheld_ < kMaxWithheld)) {
    nghttp2_session_consume_connection(get(), std::exchange(received_, 0));
  }
  if (std::exchange(any_held_back_, false)) {
    streams_.ForEach(
        [this](const Stream& stream) { nghttp2_session_resume_data(get(), stream.id_); });
  }
  if (nghttp2_session_send(get()) != 0) return connection_.Close(io::Connection::Ending::kBroken);

  // The stream that one made way for may have finished just now.
  if (any_held_back_ && sent_data_) FlushSoon();

  if (std::exchange(any_congested_, false)) {
    streams_.ForEach([this](Stream& stream) {
      if (!stream.congested_) return;
      if (stream.HasQueued(io::kCongestionMark / 2)) {
        any_congested_ = true;
      } else {
        stream.congested_ = false;
        if (stream.receiver_ != nullptr) stream.receiver_->OnDrained();
      }
    });
  }
  if (nghttp2_session_want_read(get()) == 0 && nghttp2_session_want_write(get()) == 0) {
    // nghttp2 stops like this after a last GOAWAY, and reports no more about open streams. If that
    // was the peer's, it is owed one in return (RFC 9113, section 6.8).
    sent_goaway_ ? Finish() : GoAway();
  }
  OnFlushed(std::exchange(sent_data_, false));
}

// A backend that does not read one upload may keep all the window that it is given for it. The
// other requests could not be moved then, since it has their heads and may act on them. So the end
// of the window is for the unfinished body that has least waiting there, and comes back as the
// backend reads that.
size_t Session::SendAllowance(const Stream& stream, size_t size) {
  if (role_ == Role::kServer) return size;
  const size_t window = std::max(nghttp2_session_get_remote_window_size(get()), 0);
  const size_t unreserved = window - std::min(window, kReservedWindow);
  const auto goes_first = [&stream](const Stream& other) {
    return other.receiver_ != nullptr && other.unanswered_ < stream.unanswered_ &&
           !(other.output_ended_ && other.output_.empty());
  };
  if (size <= unreserved || !streams_.AnyOf(goes_first)) return size;
  any_held_back_ = true;
  return unreserved;
}

void Session::OnFrameSent(const nghttp2_frame& frame) {
  if (frame.hd.type == NGHTTP2_GOAWAY) sent_goaway_ = true;
  Stream* const stream = Find(frame.hd.stream_id);
  if (stream == nullptr) return;
  if (frame.hd.type == NGHTTP2_HEADERS) stream->head_sent_ = true;
  if (role_ == Role::kServer && EndsStream(frame) && !stream->input_ended_) stream->Linger();
}

// --- Streams -----------------------------------------------------------------------------------

void Session::Adopt(Stream* stream) {
  streams_.PushBack(*stream);
  ++stream_count_;
  if (!connection_.established()) stream->congested_ = any_congested_ = true;
}

void Session::RefuseUnsent(size_t kept) {
  size_t seen = 0;
  streams_.ForEach([&](Stream& stream) {
    if (++seen > kept && !stream.head_sent_ && stream.receiver_ != nullptr) {
      stream.Reset(NGHTTP2_CANCEL, Cause::kRefused);
    }
  });
}

void Session::ReportSilence() {
  streams_.ForEach([](Stream& stream) {
    if (stream.receiver_ != nullptr)
      static_cast<http::ResponseReceiver*>(stream.receiver_)->OnSilence();
  });
}

void Session::Remove(Stream& stream, Cause cause) {
  nghttp2_session_set_stream_user_data(get(), stream.id_, nullptr);
  if (block_.stream_id == stream.id_) block_ = {};
  if (!stream.input_ended_) OnStreamCut(stream.id_);
  if (stream.withheld_ > 0) FlushSoon();
  withheld_ -= std::exchange(stream.withheld_, 0);
  stream.ConsumeOutput(stream.output_.size());
  stream.linger_timer_.reset();
  stream.Unlink();
  --stream_count_;
  connection_.loop().Dispose(&stream);
  if (stream.receiver_ != nullptr) std::exchange(stream.receiver_, nullptr)->OnReset(cause);
}

void Session::GoAway() {
  if (closed_) return;
  nghttp2_session_terminate_session(get(), NGHTTP2_NO_ERROR);
  nghttp2_session_send(get());
  Finish();
}

void Session::Finish() {
  Abandon(Cause::kReset, Cause::kRefused);
  connection_.Finish();
}

void Session::Abandon(Cause if_sent, Cause if_not_sent) {
  closed_ = true;
  while (!streams_.empty()) {
    Stream& stream = streams_.front();
    Remove(stream, stream.head_sent_ ? if_sent : if_not_sent);
  }
}

}  // namespace cuttle::h2
