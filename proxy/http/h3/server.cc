#include "proxy/http/h3/server.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"

namespace cuttle::h3 {
namespace {

// RFC 9114, section 5.2: the first GOAWAY only warns, so that requests on their way are served.
constexpr uint64_t kLargestStreamId = (uint64_t{1} << 62) - 4;
constexpr io::Duration kDrainGrace = std::chrono::seconds(1);

quiche_h3_config* SharedConfig() {
  static quiche_h3_config* const config = [] {
    quiche_h3_config* const made = quiche_h3_config_new();
    CHECK(made != nullptr);
    // quiche closes the connection past this. A head that is only somewhat too large gets a 431.
    quiche_h3_config_set_max_field_section_size(made, 2 * http::kMaxHeadBytes);
    quiche_h3_config_enable_extended_connect(made, true);
    return made;
  }();
  return config;
}

http::FieldSection ReadFields(quiche_h3_event& event) {
  http::FieldSection section{std::make_unique<http::Request>()};
  quiche_h3_event_for_each_header(
      &event,
      [](uint8_t* name_bytes, size_t name_size, uint8_t* value_bytes, size_t value_size, void* to) {
        auto& into = *static_cast<http::FieldSection*>(to);
        const std::string_view name(reinterpret_cast<char*>(name_bytes), name_size);
        const std::string_view value(reinterpret_cast<char*>(value_bytes), value_size);
        const http::Field field =
            name.starts_with(':') ? http::Field::kOther : http::Classify(name);
        into.malformed = !into.FitsRequest(name, value, field);
        // quiche does not say which fields the client kept out of its table.
        const bool sensitive =
            field == http::Field::kAuthorization || field == http::Field::kCookie;
        if (!into.malformed) into.Add(name, value, field, sensitive);
        return into.malformed || into.too_large ? -1 : 0;
      },
      &section);
  return section;
}

}  // namespace

Server::Server(quic::Connection& connection, http::Service& service)
    : connection_(connection),
      service_(service),
      http_(quiche_h3_conn_new_with_transport(connection.get(), SharedConfig())),
      idle_since_(connection.loop().now()),
      idle_timer_(connection.loop(), [this] { connection_.Close(quic::Connection::kNoError); }),
      drain_timer_(connection.loop(), [this] { GoAway(next_id_); }) {}

Server::~Server() {
  if (http_ != nullptr) quiche_h3_conn_free(http_);
}

void Server::OnFlush() {
  // The client allowed no control stream, and quiche is closing the connection.
  if (http_ == nullptr) return;
  // Reading a body to its end brings the event that says so, or its trailers.
  for (bool read = true; read;) {
    Poll();
    read = false;
    streams_.ForEach([&read](Stream& stream) { read |= stream.Read(); });
  }
  if (owes_goaway_) {
    owes_goaway_ = quiche_h3_send_goaway(http_, connection_.get(), *first_refused_) != 0;
  }
  streams_.ForEach([this](Stream& stream) {
    if (!stream.Write()) Remove(stream);
  });
  // The first takes what room there is.
  if (!streams_.empty()) streams_.PushBack(streams_.front());
  if (streams_.empty() && first_refused_.value_or(kLargestStreamId) < kLargestStreamId) {
    return connection_.Close(quic::Connection::kNoError);
  }
  UpdateDeadline();
}

// After an error, quiche closes the connection.
void Server::Poll() {
  while (true) {
    quiche_h3_event* event = nullptr;
    const int64_t id = quiche_h3_conn_poll(http_, connection_.get(), &event);
    if (id < 0) return;
    OnEvent(id, *event);
    quiche_h3_event_free(event);
  }
}

void Server::OnEvent(uint64_t id, quiche_h3_event& event) {
  const enum quiche_h3_event_type type = quiche_h3_event_type(&event);
  if (type == QUICHE_H3_EVENT_GOAWAY || type == QUICHE_H3_EVENT_PRIORITY_UPDATE || id % 4 != 0) {
    return;
  }
  Stream*& known = by_id_[id];
  const bool is_new = known == nullptr;
  if (is_new) streams_.PushBack(*(known = new Stream(*this, id)));
  Stream& stream = *known;
  if (is_new && id >= first_refused_.value_or(UINT64_MAX)) {
    return stream.Reset(Error::kRejected, http::Cause::kRefused);
  }
  next_id_ = std::max(next_id_, id + 4);
  if (type == QUICHE_H3_EVENT_HEADERS) {
    progress_ = true;
    http::FieldSection section = ReadFields(event);
    stream.OnFields(section, !quiche_h3_event_headers_has_more_frames(&event));
  } else if (type == QUICHE_H3_EVENT_DATA) {
    stream.OnReadable();
  } else if (type == QUICHE_H3_EVENT_FINISHED) {
    stream.OnEnd();
  } else {
    stream.OnReset();
  }
}

void Server::Remove(Stream& stream) {
  stream.Abandon(http::Cause::kReset);
  // quiche's HTTP/3 layer forgets a stream that it has not answered only when it fails to.
  const auto* const text = reinterpret_cast<const uint8_t*>("x");
  const quiche_h3_header any = {text, 1, text, 1};
  quiche_h3_send_response(http_, connection_.get(), stream.id(), &any, 1, /*fin=*/true);
  by_id_.erase(stream.id());
  stream.Unlink();
  connection_.loop().Dispose(&stream);
}

// Only requests and their answers put the deadline off. Pings and other frames do not.
void Server::UpdateDeadline() {
  const bool busy = streams_.AnyOf([](const Stream& stream) { return stream.busy(); });
  connection_.SetKeepAlive(busy);
  if (busy) return idle_timer_.Cancel();
  if (!std::exchange(progress_, false) && idle_timer_.pending()) return;
  idle_since_ = connection_.loop().now();
  idle_timer_.SetIn(service_.timeouts().idle);
}

size_t Server::overhead() const {
  size_t total = 0;
  streams_.ForEach([&total](const Stream& stream) { total += stream.busy() ? 0 : stream.held(); });
  return total;
}

void Server::Drain() {
  GoAway(kLargestStreamId);
  drain_timer_.SetIn(kDrainGrace);
}

void Server::GoAway(uint64_t first_refused) {
  first_refused_ = first_refused;
  owes_goaway_ = true;
  connection_.FlushSoon();
}

void Server::OnClosed() {
  idle_timer_.Cancel();
  drain_timer_.Cancel();
  by_id_.clear();
  while (!streams_.empty()) {
    Stream& stream = streams_.PopFront();
    connection_.loop().Dispose(&stream);
    stream.Abandon(http::Cause::kReset);
  }
}

}  // namespace cuttle::h3
