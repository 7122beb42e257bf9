// The streams of a Connection.

#include "proxy/quic/connection.h"

namespace cuttle::quic {

std::optional<uint64_t> Connection::NextReadable() {
  const int64_t stream = quiche_conn_stream_readable_next(connection_);
  return stream < 0 ? std::nullopt : std::optional<uint64_t>(stream);
}

Connection::Input Connection::Read(uint64_t stream, size_t most) {
  using State = Input::State;
  const std::span<char> room = loop().scratch().first(most);
  bool end = false;
  uint64_t code = 0;
  const ssize_t size = quiche_conn_stream_recv(
      connection_, stream, reinterpret_cast<uint8_t*>(room.data()), room.size(), &end, &code);
  if (size >= 0) {
    return {{room.data(), static_cast<size_t>(size)}, end ? State::kEnded : State::kOpen};
  }
  if (size != QUICHE_ERR_DONE) return {{}, State::kReset};
  if (!HasEnded(stream)) return {{}, State::kWaiting};
  // quiche reports neither a reset that follows the end and discards bytes, nor an end that comes
  // with a repetition of bytes that were read. In doubt, the stream was cut short.
  quiche_stats stats;
  quiche_conn_stats(connection_, &stats);
  return {{}, stats.reset_stream_count_remote == 0 ? State::kEnded : State::kReset};
}

bool Connection::HasEnded(uint64_t stream) const {
  return quiche_conn_stream_finished(connection_, stream);
}

void Connection::StopReading(uint64_t stream, uint64_t code) {
  quiche_conn_stream_shutdown(connection_, stream, QUICHE_SHUTDOWN_READ, code);
}

ssize_t Connection::Write(uint64_t stream, std::string_view data, bool end) {
  uint64_t code = 0;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(data.empty() ? "" : data.data());
  const ssize_t taken =
      quiche_conn_stream_send(connection_, stream, bytes, data.size(), end, &code);
  return taken == QUICHE_ERR_DONE ? 0 : taken;
}

Connection::Output Connection::OutputOf(uint64_t stream) {
  const ssize_t room = quiche_conn_stream_capacity(connection_, stream);
  if (room == QUICHE_ERR_INVALID_STREAM_STATE) return Output::kGone;
  return room < 0 ? Output::kStopped : Output::kOpen;
}

void Connection::Reset(uint64_t stream, uint64_t code) {
  quiche_conn_stream_shutdown(connection_, stream, QUICHE_SHUTDOWN_WRITE, code);
}

}  // namespace cuttle::quic
