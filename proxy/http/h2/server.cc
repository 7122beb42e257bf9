#include "proxy/http/h2/server.h"

#include <string>
#include <utility>

namespace cuttle::h2 {
namespace {

using http::Cause;
using http::Field;

// How long a client gets to answer the ping that follows the first GOAWAY.
constexpr io::Duration kDrainGrace = std::chrono::seconds(5);

// A connection with more streams than this has its responses read in small pieces.
constexpr size_t kFewStreams = 8;

// When stalled uploads hold this much, all of the connection's stream windows shrink. They grow
// again when a quarter of it is left, and at most once in kLeastShrinkTime.
constexpr size_t kStalledUploadMark = size_t{1} << 20;
constexpr io::Duration kLeastShrinkTime = std::chrono::seconds(1);

}  // namespace

class Server::ServerStream final : public Stream, private http::Responder {
 public:
  ServerStream(Server& server, int32_t id) : Stream(server), server_(server) { id_ = id; }

  [[nodiscard]] size_t window() const override {
    return server_.stream_count() <= kFewStreams ? io::kLargeWindow : io::kSmallWindow;
  }

 private:
  void ReturnWindow(size_t size) override {
    nghttp2_session_consume_stream(session_.get(), id_, size);
  }

  void OnHead(Block& block, bool end) override {
    has_head_ = true;
    // nghttp2 takes new streams until the GOAWAY has left, but that will tell the client that it
    // may send them again.
    if (id_ > server_.last_stream_) return Reset(NGHTTP2_REFUSED_STREAM, Cause::kRefused);
    server_.had_request_ = true;
    head_method_ = block.request->head.method == "HEAD";
    owed_ = block.request->head.content_length;
    if (const std::optional<Cause> refusal = block.CompleteRequest(http::Version::kHttp2, end)) {
      server_.service_.OnRefused(*refusal);
      http::ResponseHead head{.status = http::Describe(*refusal).status};
      return http::SendText(*this, *this, head, http::Describe(*refusal).text);
    }
    awaits_tunnel_ = !block.request->head.upgrade.empty();
    server_.service_.Serve(*this, *this, std::move(block.request), end);
  }

  void SetReceiver(http::Receiver& receiver) override { receiver_ = &receiver; }

  void SendHead(const http::ResponseHead& head, bool end) override {
    const std::string status = std::to_string(http::StatusToSend(head));
    Fields fields;
    fields.Add(":status", status);
    for (const http::Header& header : head.headers) {
      if (http::IsSent(header, head)) fields.Add(header.name, header.value, header.sensitive);
    }
    if (head.interim()) {
      nghttp2_submit_headers(session_.get(), NGHTTP2_FLAG_NONE, id_, nullptr, fields.data(),
                             fields.size(), nullptr);
      return session_.FlushSoon();
    }
    answered_ = true;
    if (head.status == 101) awaits_tunnel_ = false;
    tunnel_refused_ = awaits_tunnel_;
    if (!head.headers.Has(Field::kDate)) fields.Add("date", http::CurrentDate());
    fields.AddLength(head.content_length);
    nghttp2_submit_response2(session_.get(), id_, fields.data(), fields.size(),
                             BodyProvider(end || head_method_));
  }

  Server& server_;
  bool head_method_ = false;
};

Server::Server(io::Connection& connection, http::Service& service)
    : h2::Session(connection, Role::kServer,
                  std::make_unique<Codec>(Role::kServer, kLargeStreamWindow)),
      connection_(connection),
      service_(service),
      idle_since_(connection.loop().now()),
      drain_timer_(connection.loop(), [this] { RefuseNewStreams(); }) {
  connection_.set_handler(*this);
}

size_t Server::OnData(std::string_view data) {
  const FrameCheck::Piece piece = frame_check_.Next(get(), data);
  // A client that cancels from another thread may send that, so its other streams still finish.
  if (piece.late_data) RefuseNewStreams(NGHTTP2_STREAM_CLOSED);
  Receive(data.substr(0, piece.dropped ? 0 : piece.size));
  if (piece.size == data.size() || piece.size == 0) AdjustStreamWindows();
  return piece.size;
}

void Server::AdjustStreamWindows() {
  const bool large = stream_window_ == kLargeStreamWindow;
  const bool should_be_small =
      io::MemoryIsShort() || withheld() >= (large ? kStalledUploadMark : kStalledUploadMark / 4);
  if (large != should_be_small) return;
  // One change at a time, or a client that acknowledges none would have them pile up.
  const uint32_t acknowledged =
      nghttp2_session_get_local_settings(get(), NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE);
  const io::Time now = connection_.loop().now();
  if (std::cmp_not_equal(acknowledged, stream_window_) ||
      (!large && now < stream_window_since_ + kLeastShrinkTime)) {
    return;
  }
  stream_window_ = large ? kSmallStreamWindow : kLargeStreamWindow;
  stream_window_since_ = now;
  const nghttp2_settings_entry setting = {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE,
                                          static_cast<uint32_t>(stream_window_)};
  nghttp2_submit_settings(get(), NGHTTP2_FLAG_NONE, &setting, 1);
}

void Server::OnNewStream(int32_t id) {
  auto* const stream = new ServerStream(*this, id);
  nghttp2_session_set_stream_user_data(get(), id, static_cast<Stream*>(stream));
  Adopt(stream);
}

// Only requests and their answers put the deadline off. Pings and other frames do not.
void Server::OnFlushed(bool sent_data) {
  const bool progress = std::exchange(had_request_, false) || sent_data;
  Wait wait = busy() ? Wait::kNothing : Wait::kRequest;
  // An unfinished header block holds up the whole connection.
  if (in_header_block() || !greeted()) wait = Wait::kHead;
  if (std::exchange(wait_, wait) == wait && !progress) return;

  idle_since_ = connection_.loop().now();
  if (wait == Wait::kNothing) return connection_.ClearDeadline();
  const http::Service::Timeouts timeouts = service_.timeouts();
  connection_.SetDeadline(wait == Wait::kHead ? timeouts.head : timeouts.idle);
}

io::Time Server::idle_since() const {
  const bool owes_nothing = stream_count() <= (in_header_block() ? 1 : 0) && !busy();
  return owes_nothing && connection_.flushed() ? idle_since_ : io::kNever;
}

// RFC 9113, section 6.8: the first GOAWAY only warns, so that requests on their way are served.
void Server::Drain() {
  nghttp2_submit_shutdown_notice(get());
  nghttp2_submit_ping(get(), NGHTTP2_FLAG_NONE, nullptr);
  drain_timer_.SetIn(kDrainGrace);
  FlushSoon();
}

void Server::OnPingAnswered() {
  if (drain_timer_.pending()) RefuseNewStreams();
}

void Server::RefuseNewStreams(uint32_t error_code) {
  drain_timer_.Cancel();
  if (last_stream_ != INT32_MAX) return;
  last_stream_ = nghttp2_session_get_last_proc_stream_id(get());
  nghttp2_submit_goaway(get(), NGHTTP2_FLAG_NONE, last_stream_, error_code, nullptr, 0);
  FlushSoon();
}

void Server::Terminate() { connection_.Close(); }

void Server::OnClosed(io::Connection::Ending /*ending*/) {
  Abandon(Cause::kReset, Cause::kReset);
  service_.OnSessionEnded();
}

}  // namespace cuttle::h2
