#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "agent/publish/session.h"
#include "agent/store/changes.h"

namespace cuttle::v1 {
class ListProxiesResponse;
}

namespace cuttle::publish {

// The agent's end of one stream, whatever carries it. Both methods run on the publisher's thread,
// and must not block.
class Stream {
 public:
  virtual ~Stream() = default;

  // No other call comes until the transport answers with Publisher::Written, failed or not.
  virtual void Write(v1::Update update) = 0;

  // The publisher's last use of this stream.
  virtual void Release() = 0;
};

// Holds the snapshot and brings every stream up to date with it, from a thread of its own.
//
// Any thread may call any method. None blocks: each hands its work to that thread, in order. All
// streams must have been released before the publisher is destroyed.
class Publisher {
 public:
  struct Options {
    // These run on the publisher's thread. `proxy` names a stream, and is never used again.
    std::function<void(uint64_t proxy, const v1::Ack&)> on_ack;
    std::function<void(uint64_t proxy)> on_disconnect;
    // A message ends with the resource that takes it past this size.
    size_t chunk_bytes = size_t{512} << 10;
  };

  explicit Publisher(Options options);

  void Publish(store::ResourceChanges changes);

  // A transport tells of a stream's life with these. `address` is for people.
  void Open(Stream* stream, Role role, std::string address);
  void Receive(Stream* stream, v1::ProxyMessage message);
  void Written(Stream* stream);
  // Stream::Release follows, once, however often this is called.
  void Close(Stream* stream);

  // `done` runs on the publisher's thread, after the work of all earlier calls.
  void ListProxies(absl::AnyInvocable<void(v1::ListProxiesResponse)> done);

  // Zero until the first snapshot is published.
  [[nodiscard]] uint64_t version() const { return version_; }
  [[nodiscard]] int proxies() const { return proxies_; }

 private:
  struct Peer {
    uint64_t id = 0;
    std::string address;
    Session session;
    bool writing = false;
    bool closed = false;
  };

  void Post(absl::AnyInvocable<void()> task);
  void Run(const std::stop_token& stop);

  void Apply(store::ResourceChanges changes);
  void Handle(Peer& peer, const v1::ProxyMessage& message);
  void CountFailures(const Peer& peer, const v1::Ack& ack, int step);
  // Writes to the stream or releases it, if either is due.
  void Advance(Stream* stream);

  const Options options_;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<int> proxies_ = 0;

  // Only the publisher's thread touches these.
  Snapshot snapshot_;
  std::map<Stream*, Peer> peers_;
  uint64_t last_id_ = 0;
  // How many proxies report each failure, so that it is logged once.
  std::map<std::string, int> failures_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<absl::AnyInvocable<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace cuttle::publish
