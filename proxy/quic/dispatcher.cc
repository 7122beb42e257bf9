#include "proxy/quic/dispatcher.h"

#include <quiche.h>

#include <algorithm>
#include <array>

#include "proxy/io/usage.h"
#include "proxy/quic/connection.h"

namespace cuttle::quic {
namespace {

// RFC 9000, sections 7.2, 10.3 and 14.1.
constexpr size_t kMinInitialBytes = 1200;
constexpr size_t kMinFirstIdBytes = 8;
constexpr size_t kMinResetBytes = 21;
constexpr size_t kMaxResetBytes = 43;

// A sender's address may be forged. So past either of these, a handshake begins only once its
// client has answered a Retry.
constexpr int kHandshakesBeforeRetry = 64;
constexpr int kUnprovenPerSecond = 256;
// Past this, the oldest makes room.
constexpr int kMaxHandshakes = 1024;

constexpr int kMaxForwarded = 1024;

constexpr io::Duration kClosingPeriod = std::chrono::milliseconds(500);

std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Sends what quiche has written, unless `size` is an error.
bool Reply(const Socket& socket, std::span<const uint8_t> packet, ssize_t size,
           const io::ReturnPath& path) {
  if (size > 0) io::SendDatagram(socket.fd(), AsText(packet.first(size)), path);
  return size > 0;
}

}  // namespace

struct Dispatcher::Header {
  // As quiche_header_info numbers them.
  enum Type : uint8_t { kInitial = 1, kShort = 5, kVersionNegotiation = 6 };

  struct Field {
    [[nodiscard]] std::span<const uint8_t> get() const { return {bytes.data(), size}; }

    // No datagram that we read is longer.
    std::array<uint8_t, 2048> bytes;
    size_t size = bytes.size();
  };

  bool Parse(std::string_view data) {
    return quiche_header_info(reinterpret_cast<const uint8_t*>(data.data()), data.size(),
                              sizeof(ConnectionId), &version, &type, source.bytes.data(),
                              &source.size, id.bytes.data(), &id.size, token.bytes.data(),
                              &token.size) == 0;
  }

  uint32_t version = 0;
  uint8_t type = 0;
  Field source;
  Field id;
  Field token;
};

Dispatcher::Dispatcher(io::EventLoop& loop, telemetry::Stats& stats, Workers& workers, int index)
    : loop_(loop), stats_(stats), workers_(workers), index_(index) {
  workers_.seats_[index].dispatcher = this;
}

void Dispatcher::Dispatch(const io::Datagram& datagram, const io::Address& listener,
                          Socket* socket) {
  Header header;
  if (!header.Parse(datagram.data)) return stats_.quic_dropped.Add();
  std::optional<Destination> destination = DecodeId(header.id.get());
  if (destination && destination->worker >= workers_.seats_.size()) destination.reset();
  if (destination && destination->worker != index_) {
    return Forward(datagram, listener, destination->worker);
  }
  if (Connection* const connection = Find(header, destination)) {
    // quiche takes a late packet to a retired ID for a violation of the protocol. Neither that nor
    // one on another port gets a reset, whose token could end the connection.
    if (connection->listener() != listener ||
        (destination && !connection->answers_to(header.id.get()))) {
      return stats_.quic_dropped.Add();
    }
    if (destination) connection->OnAddressProven();
    return connection->Receive(datagram);
  }
  if (socket == nullptr || (destination && IsClosing(destination->number))) {
    return stats_.quic_dropped.Add();
  }
  const bool answered = header.type == Header::kShort
                            ? destination && SendReset(header, datagram, *socket)
                            : Accept(header, datagram, *socket);
  if (!answered) stats_.quic_dropped.Add();
}

Connection* Dispatcher::Find(const Header& header,
                             const std::optional<Destination>& destination) const {
  const auto find = [](const auto& map, const auto& key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : found->second;
  };
  if (destination) return find(by_number_, destination->number);
  return header.type == Header::kInitial ? find(by_first_id_, AsText(header.id.get())) : nullptr;
}

void Dispatcher::Forward(const io::Datagram& datagram, const io::Address& listener, int worker) {
  Workers::Seat& seat = workers_.seats_[worker];
  if (seat.forwarded >= kMaxForwarded) return stats_.quic_dropped.Add();
  ++seat.forwarded;
  stats_.quic_forwarded.Add();
  seat.dispatcher->loop_.Post(
      [&seat, data = std::string(datagram.data), path = datagram.path, listener] {
        --seat.forwarded;
        Socket* own = nullptr;
        seat.dispatcher->listeners_.ForEach([&](Socket& socket) {
          if (socket.address() == listener) own = &socket;
        });
        seat.dispatcher->Dispatch({data, path}, listener, own);
      });
}

bool Dispatcher::Accept(const Header& header, const io::Datagram& datagram, Socket& socket) {
  if (socket.handler() == nullptr || datagram.data.size() < kMinInitialBytes ||
      header.type == Header::kVersionNegotiation) {
    return false;
  }
  const std::span<const uint8_t> id = header.id.get();
  const std::span<const uint8_t> source = header.source.get();
  std::array<uint8_t, kMinInitialBytes> reply;
  if (!quiche_version_is_supported(header.version)) {
    return Reply(socket, reply,
                 quiche_negotiate_version(source.data(), source.size(), id.data(), id.size(),
                                          reply.data(), reply.size()),
                 datagram.path);
  }
  if (header.type != Header::kInitial || id.size() < kMinFirstIdBytes) return false;

  const io::Address client(datagram.path.peer.any);
  const std::optional<Destination> ours = DecodeId(id);
  const auto original_id = CheckRetryToken(header.token.get(), client, id, loop_.now());
  // It is late for a connection that has ended, or its token is no longer good.
  if (ours && !original_id) return false;
  if (!original_id && NeedsRetry()) {
    stats_.quic_retries.Add();
    const ConnectionId next = EncodeId(NewDestination(), 0);
    const std::vector<uint8_t> token = MakeRetryToken(client, next, id, loop_.now());
    return Reply(
        socket, reply,
        quiche_retry(source.data(), source.size(), id.data(), id.size(), next.data(), next.size(),
                     token.data(), token.size(), header.version, reply.data(), reply.size()),
        datagram.path);
  }
  if (handshake_count_ >= kMaxHandshakes) handshakes_.front().Close(Connection::kExcessiveLoad);
  socket.handler()->OnInitial({socket, datagram, ours ? *ours : NewDestination(), id,
                               original_id.value_or(std::span<const uint8_t>())});
  return true;
}

bool Dispatcher::IsClosing(uint64_t number) const {
  return std::ranges::any_of(closing_, [&](const Closing& one) {
    return one.number == number && loop_.now() < one.until;
  });
}

bool Dispatcher::NeedsRetry() {
  if (loop_.now() >= second_ends_) {
    second_ends_ = loop_.now() + std::chrono::seconds(1);
    unproven_ = 0;
  }
  return handshake_count_ >= kHandshakesBeforeRetry || io::MemoryIsShort() ||
         ++unproven_ > kUnprovenPerSecond;
}

// It is shorter than what it answers, so that two servers cannot keep resetting each other.
bool Dispatcher::SendReset(const Header& header, const io::Datagram& datagram,
                           const Socket& socket) {
  std::array<uint8_t, kMaxResetBytes> packet;
  if (datagram.data.size() <= kMinResetBytes) return false;
  const std::span reset =
      std::span(packet).first(std::min(packet.size(), datagram.data.size() - 1));
  FillRandomly(reset);
  // It passes for a short header.
  reset[0] = (reset[0] & 0x3f) | 0x40;
  std::ranges::copy(ResetTokenFor(header.id.get()), reset.end() - sizeof(ResetToken));
  stats_.quic_resets.Add();
  return Reply(socket, reset, std::ssize(reset), datagram.path);
}

void Dispatcher::MoveConnectionsOff(const Socket& socket) {
  // A connection that cannot move closes, and so leaves the map.
  std::vector<Connection*> moving;
  for (const auto& [number, connection] : by_number_) {
    if (connection->uses(socket)) moving.push_back(connection);
  }
  for (Connection* const connection : moving) connection->MoveToOwnSocket();
}

void Dispatcher::Add(Connection& connection) {
  by_number_[connection.number()] = &connection;
  by_first_id_[connection.first_id()] = &connection;
  handshakes_.PushBack(connection);
  ++handshake_count_;
  ++workers_.connections_;
  stats_.quic_connections.Add();
}

void Dispatcher::OnHandshakeEnded(Connection& connection) {
  io::Linked<Connection>& link = connection;
  if (link.linked()) --handshake_count_;
  link.Unlink();
}

void Dispatcher::Remove(Connection& connection) {
  OnHandshakeEnded(connection);
  by_number_.erase(connection.number());
  closing_[closed_count_++ % closing_.size()] = {connection.number(), loop_.now() + kClosingPeriod};
  by_first_id_.erase(connection.first_id());
  --workers_.connections_;
  stats_.quic_connections.Add(-1);
}

}  // namespace cuttle::quic
