#include "proxy/http/h2/client.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"

namespace cuttle::h2 {

using http::Cause;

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

 private:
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
};

Client::Client(io::EventLoop& loop, std::shared_ptr<Owner> owner)
    : Session(connection_, Role::kClient), owner_(std::move(owner)), connection_(loop, *this) {}

void Client::Connect(const io::Address& address, std::unique_ptr<io::Cipher> cipher,
                     io::Duration timeout) {
  secure_ = cipher != nullptr;
  connection_.Connect(address, std::move(cipher));
  connection_.SetDeadline(timeout);
}

void Client::OnEstablished() {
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
  const uint32_t limit = greeted() ? advertised_streams() : owner_->expected_streams;
  return !closed() && stream_count() < std::min(limit, kMaxStreams) &&
         nghttp2_session_check_request_allowed(get()) != 0;
}

http::Stream& Client::Open(const http::RequestHead& head, bool end,
                           http::ResponseReceiver& receiver) {
  if (std::exchange(waits_idle_, false)) connection_.ClearDeadline();
  auto* const stream = new ClientStream(*this, head, end, receiver);
  Adopt(stream);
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
