#include "proxy/http/h2/client.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "proxy/io/socket_options.h"

namespace cuttle::h2 {
namespace {

using http::Cause;

// As gRPC sets it (gRFC A18). HTTP/2 has its own flow control, so a healthy peer always reads.
constexpr std::chrono::seconds kUserTimeout(20);

// A backend that does not read one upload may keep the connection's window for it. With less than
// this left, new requests take another connection. Session::SendAllowance protects those on it.
constexpr int32_t kLeastSendWindow = 16 << 10;

}  // namespace

class Client::ClientStream final : public Stream {
 public:
  ClientStream(Client& client, const http::RequestHead& head, bool end,
               http::ResponseReceiver& receiver)
      : Stream(client), head_method_(head.method == "HEAD") {
    receiver_ = &receiver;
    // RFC 9113, section 10.6: in a table that clients share, one could test guesses at another's
    // secrets by the size of the records. Plain text has nothing to hide.
    all_sensitive_ = client.secure_;
    http::Arena arena;
    Fields fields;
    fields.Add(":method", head.method);
    fields.Add(":scheme", client.secure_ ? "https" : "http");
    fields.Add(":authority", head.authority, all_sensitive_);
    fields.Add(":path", head.query.empty() ? head.path : arena.Join({head.path, head.query}),
               all_sensitive_);
    // gRPC servers look for this, and its protocol puts it before the metadata.
    if (head.headers.HasToken(http::Field::kTe, "trailers")) fields.Add("te", "trailers");
    fields.Add(head.headers, all_sensitive_);
    fields.AddLength(head.content_length);
    id_ = nghttp2_submit_request2(session_.get(), nullptr, fields.data(), fields.size(),
                                  BodyProvider(end), static_cast<Stream*>(this));
    CHECK_GT(id_, 0) << nghttp2_strerror(id_);
  }

  void LimitReads(size_t size) override { read_limit_ = size; }
  [[nodiscard]] bool refusable() const override { return !heard_; }

 private:
  // Window cannot be taken back, and SETTINGS would hit every client on the connection. So each
  // stream starts small, and its window grows only as its own client takes the response.
  void ReturnWindow(size_t size) override {
    constexpr int64_t kGrowth = kLargeStreamWindow / io::kLargeWindow;
    passed_on_ += size;
    const auto grown = static_cast<int64_t>(std::min(passed_on_, read_limit_)) * kGrowth;
    const int64_t wanted =
        io::MemoryIsShort() ? kSmallStreamWindow : std::max<int64_t>(grown, kSmallStreamWindow);

    nghttp2_session* const session = session_.get();
    // nghttp2 counts from the protocol's default until our settings are acknowledged.
    const int64_t left =
        int64_t{nghttp2_session_get_stream_effective_local_window_size(session, id_)} -
        nghttp2_session_get_stream_effective_recv_data_length(session, id_) + kSmallStreamWindow -
        nghttp2_session_get_local_settings(session, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE);
    if (left > wanted / 2) return;
    nghttp2_submit_window_update(session, NGHTTP2_FLAG_NONE, id_,
                                 static_cast<int32_t>(wanted - left));
  }

  void OnHead(Block& block, bool end) override {
    if (block.too_large) return Reject(NGHTTP2_CANCEL);
    if (block.malformed || block.status == 0) return Reject();
    http::RequestHead& fields = block.request->head;
    http::ResponseHead head{.status = block.status,
                            .content_length = fields.content_length,
                            .headers = std::move(fields.headers)};
    // RFC 9113, section 8.1.1.
    if (head.interim()) {
      if (end) return Reject();
      head.content_length = http::kUnknownLength;
    } else {
      owed_ = head_method_ || head.status == 204 || head.status == 304 ? 0 : head.content_length;
      if (end && owed_ > 0) return Reject();
      has_head_ = true;
    }
    if (receiver_ != nullptr) static_cast<http::ResponseReceiver*>(receiver_)->OnHead(head, end);
  }

  const bool head_method_;
  size_t read_limit_ = io::kLargeWindow;
  size_t passed_on_ = 0;
};

Client::Client(io::EventLoop& loop, std::shared_ptr<Owner> owner)
    : Client(loop, std::move(owner), std::make_unique<Codec>(Role::kClient, kSmallStreamWindow),
             {}) {}

Client::Client(io::EventLoop& loop, std::shared_ptr<Owner> owner, std::unique_ptr<Codec> codec,
               Liveness::Ration ration)
    : Session(connection_, Role::kClient, std::move(codec)),
      owner_(std::move(owner)),
      connection_(loop, *this),
      liveness_(connection_, *this, ration) {}

void Client::Connect(const io::Address& address, std::unique_ptr<io::Cipher> cipher,
                     io::Duration timeout) {
  secure_ = cipher != nullptr;
  connection_.Connect(address, std::move(cipher));
  connection_.SetDeadline(timeout);
}

std::unique_ptr<http::Client::Parked> Client::Park() {
  struct ParkedHttp2 final : Parked {
    http::Client* Resume(io::EventLoop& loop, std::shared_ptr<Owner> owner) override {
      auto* const client = new Client(loop, std::move(owner), std::move(codec), ration);
      client->secure_ = connection.cipher != nullptr;
      client->connection_.Attach(std::move(connection));
      return client;
    }

    std::unique_ptr<Codec> codec;
    Liveness::Ration ration;
  };
  if (!available() || !liveness_.settled() || nghttp2_session_want_write(get()) != 0)
    return nullptr;
  std::optional<io::Connection::Detached> detached = connection_.Detach();
  if (!detached) return nullptr;
  auto parked = std::make_unique<ParkedHttp2>();
  parked->connection = *std::move(detached);
  parked->expires = connection_.loop().now() + kIdleTimeout;
  parked->codec = TakeCodec();
  parked->ration = liveness_.ration();
  return parked;
}

size_t Client::OnData(std::string_view data) {
  liveness_.OnInput();
  return Receive(data);
}

void Client::OnEstablished() {
  io::SetUserTimeout(connection_.socket(), kUserTimeout);
  connection_.ClearDeadline();
  FlushSoon();
}

uint32_t Client::advertised_streams() const {
  return nghttp2_session_get_remote_settings(get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
}

void Client::OnSettings() {
  owner_->expected_streams = std::max<uint32_t>(advertised_streams(), 1);
  // nghttp2 would keep these waiting until others end, which a stream may never do.
  RefuseUnsent(owner_->expected_streams);
}

bool Client::available() const {
  if (closed() || !liveness_.trusted()) return false;
  if (greeted() && nghttp2_session_get_remote_window_size(get()) < kLeastSendWindow) return false;
  const uint32_t limit = greeted() ? advertised_streams() : owner_->expected_streams;
  return stream_count() < std::min(limit, kMaxStreams) &&
         nghttp2_session_check_request_allowed(get()) != 0;
}

http::Stream& Client::Open(const http::RequestHead& head, bool end,
                           http::ResponseReceiver& receiver) {
  if (std::exchange(waits_idle_, false)) connection_.ClearDeadline();
  auto* const stream = new ClientStream(*this, head, end, receiver);
  Adopt(stream);
  liveness_.OnRequest();
  return *stream;
}

void Client::OnFlushed(bool /*sent_data*/) {
  if (closed()) return;
  if (idle() && !std::exchange(waits_idle_, true)) connection_.SetDeadline(kIdleTimeout);
  owner_->OnReleased(*this);
}

void Client::OnDeadline() {
  if (connection_.established()) return GoAway();
  Abandon(Cause::kConnectTimeout, Cause::kConnectTimeout);
  connection_.Close();
}

void Client::OnClosed(io::Connection::Ending ending) {
  Linked<http::Client>::Unlink();
  connection_.loop().Dispose(this);
  Abandon(http::CauseOf(ending, /*sent=*/true), http::CauseOf(ending, /*sent=*/false));
}

}  // namespace cuttle::h2
