#include "filters/rate_limit/connection.h"

#include <event2/event.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "absl/container/inlined_vector.h"
#include "absl/log/check.h"

namespace cuttle::filters::rate_limit {
namespace {

// Ours are a number, "OK" or a line of error.
constexpr size_t kMaxReplyBytes = 4096;
// Commands count as waiting until they are answered, which bounds them, unless a server answers
// without reading.
constexpr size_t kMaxUnsentBytes = 16 << 20;

absl::Status LastError() { return absl::UnavailableError(std::system_category().message(errno)); }

absl::Status NotAStore() { return absl::UnavailableError("it does not answer as Valkey does"); }

}  // namespace

Connection::Connection(Owner& owner) : owner_(owner), reader_(redisReaderCreate()) {
  CHECK(reader_ != nullptr);
  // An array's length is allocated before its elements arrive. Zero would mean no limit.
  reader_->maxelements = 1;
}

Connection::~Connection() {
  readable_.reset();
  writable_.reset();
  if (fd_ >= 0) close(fd_);
  redisReaderFree(reader_);
}

absl::Status Connection::Open(event_base* base, const Address& address) {
  fd_ = socket(address.socket.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd_ < 0) return LastError();
  const int on = 1;
  setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connect(fd_, reinterpret_cast<const sockaddr*>(&address.socket), address.size) != 0 &&
      errno != EINPROGRESS) {
    return LastError();
  }
  readable_.reset(event_new(base, fd_, EV_READ | EV_PERSIST, OnEvent, this));
  writable_.reset(event_new(base, fd_, EV_WRITE, OnEvent, this));
  event_add(readable_.get(), nullptr);
  return absl::OkStatus();
}

void Connection::Send(std::span<const std::string_view> command) {
  absl::InlinedVector<const char*, 8> words;
  absl::InlinedVector<size_t, 8> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const int64_t size = redisFormatCommandArgv(&text, words.size(), words.data(), sizes.data());
  CHECK(size > 0);
  if (unsent_.empty()) event_active(writable_.get(), EV_WRITE, 0);
  unsent_.append(text, size);
  redisFreeCommand(text);
}

void Connection::OnEvent(int /*fd*/, short what, void* self) {
  auto& connection = *static_cast<Connection*>(self);
  const absl::Status status = (what & EV_READ) != 0 ? connection.Read() : connection.Write();
  if (!status.ok()) connection.owner_.OnBroken(status);
}

absl::Status Connection::Write() {
  const ssize_t sent = send(fd_, unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent < 0 && errno != EAGAIN) return LastError();
  if (sent > 0) unsent_.erase(0, sent);
  if (!unsent_.empty()) event_add(writable_.get(), nullptr);
  return absl::OkStatus();
}

absl::Status Connection::Read() {
  std::array<char, kMaxReplyBytes> buffer;
  const ssize_t size = recv(fd_, buffer.data(), buffer.size(), 0);
  if (size == 0) return absl::UnavailableError("it closed the connection");
  if (size < 0) return errno == EAGAIN ? absl::OkStatus() : LastError();
  if (read_since_reply_ > kMaxReplyBytes || unsent_.size() > kMaxUnsentBytes) return NotAStore();
  read_since_reply_ += size;
  if (redisReaderFeed(reader_, buffer.data(), size) != REDIS_OK) return NotAStore();
  while (true) {
    void* next = nullptr;
    if (redisReaderGetReply(reader_, &next) != REDIS_OK) return NotAStore();
    if (next == nullptr) return absl::OkStatus();
    const std::unique_ptr<void, decltype(&freeReplyObject)> reply(next, freeReplyObject);
    read_since_reply_ = 0;
    absl::Status status = owner_.OnReply(*static_cast<const redisReply*>(next));
    if (!status.ok()) return status;
  }
}

}  // namespace cuttle::filters::rate_limit
