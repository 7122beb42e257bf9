#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "agent/publish/holdings.h"
#include "agent/publish/session.h"
#include "agent/publish/slices.h"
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

  // Takes a serialized Update. No other call comes until the transport answers with
  // Publisher::Written, failed or not.
  virtual void Write(std::string update) = 0;

  // The publisher's last use of this stream. A `refusal` other than OK is for the proxy to log.
  virtual void Release(const absl::Status& refusal) = 0;
};

// Holds the snapshot and brings every stream up to date with its slice, from a thread of its own.
//
// Any thread may call any method. None blocks: each hands its work to that thread, in order. All
// streams must have been released before the publisher is destroyed.
class Publisher {
 public:
  struct Options {
    // These run on the publisher's thread. `proxy` names a stream, and is never used again. A
    // follower's proxy counts too, while it holds the listeners that we would give it.
    std::function<void(uint64_t proxy, const v1::Ack&, const std::string& dedicated_to)> on_ack;
    std::function<void(uint64_t proxy)> on_disconnect;
    // Each Report, Nack and valid Ack of one of our own proxies.
    std::function<void(uint64_t proxy, const std::string& dedicated_to, const v1::ProxyMessage&)>
        on_message;
    // A message ends with the resource that takes it past this size. Every stream may have one in
    // memory.
    size_t chunk_bytes = size_t{64} << 10;
  };

  explicit Publisher(Options options);

  void Publish(store::ResourceChanges changes);

  // A transport tells of a stream's life with these. `address` is for people. `dedicated_to`
  // names the slice that a proxy has proved its right to.
  void Open(Stream* stream, std::string address, std::string dedicated_to = "");
  void Receive(Stream* stream, v1::ProxyMessage message);
  void Written(Stream* stream);
  // Stream::Release follows, once, however often this is called.
  void Close(Stream* stream);

  // What the proxies of another agent hold now. `follower` is any name for its stream.
  void Relay(const void* follower, v1::Holdings holdings);

  // `use` runs on the publisher's thread, after the work of all earlier calls, and must be quick.
  void Read(absl::AnyInvocable<void(const Snapshot& whole, v1::ListProxiesResponse)> use);

  // Zero until the first snapshot is published.
  [[nodiscard]] uint64_t version() const { return version_; }
  [[nodiscard]] int proxies() const { return proxies_; }
  Holdings& holdings() { return holdings_; }

 private:
  struct Peer {
    uint64_t id = 0;
    std::string address;
    Session session;
    std::string slice;
    const Snapshot* snapshot = nullptr;
    // When it was sent what it has yet to apply.
    std::chrono::steady_clock::time_point behind_since;
    bool writing = false;
    // Set once the stream is to end. Not OK if it is the agent that ends it.
    std::optional<absl::Status> closed;
  };

  // A follower's.
  struct RemoteProxy {
    uint64_t id = 0;
    const Snapshot* snapshot = nullptr;
    v1::Holding holding;
    // Whether the holding has been passed on as an Ack, since its slice last had other listeners.
    bool counted = false;
  };

  void Post(absl::AnyInvocable<void()> task);
  void Run(const std::stop_token& stop);

  void Apply(store::ResourceChanges changes);
  void Handle(Peer& peer, const v1::ProxyMessage& message);
  void CountFailures(const Peer& peer, const v1::Ack& ack, int step);
  void Count(RemoteProxy& proxy);
  // Writes to the stream or releases it, if either is due.
  void Advance(Stream* stream);

  const Options options_;
  std::atomic<uint64_t> version_ = 0;
  std::atomic<int> proxies_ = 0;
  Holdings holdings_;

  // Only the publisher's thread touches these.
  Slices slices_;
  std::map<Stream*, Peer> peers_;
  std::map<const Snapshot*, std::set<Stream*>> readers_;
  std::map<const void*, std::map<uint64_t, RemoteProxy>> followers_;
  std::set<std::pair<const Snapshot*, RemoteProxy*>> remote_readers_;
  uint64_t last_id_ = 0;
  // How many proxies report each failure, so that it is logged once.
  std::map<std::string, int> failures_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<absl::AnyInvocable<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace cuttle::publish
