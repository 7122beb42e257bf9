#include "agent/publish/publisher.h"

#include <algorithm>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "agent/publish/sanitize.h"
#include "cuttle/v1/inspect.pb.h"
#include "google/protobuf/util/time_util.h"

namespace cuttle::publish {
namespace {

// For dedicated proxies.
constexpr size_t kMaxStreamsPerAccount = 256;

std::string NewEpoch() {
  std::random_device random;
  return absl::StrFormat("%08x%08x", random(), random());
}

std::string Describe(const v1::ResourceFailure& failure) {
  const std::string kind = absl::AsciiStrToLower(
      absl::StripPrefix(v1::ResourceKind_Name(failure.key().kind()), "RESOURCE_KIND_"));
  return absl::StrFormat("%s %s: %s", kind, failure.key().name(), failure.message());
}

}  // namespace

Publisher::Publisher(Options options)
    : options_(std::move(options)),
      slices_(NewEpoch()),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Publisher::Post(absl::AnyInvocable<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

void Publisher::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    auto batch = std::exchange(tasks_, {});
    lock.unlock();
    for (; !batch.empty(); batch.pop_front()) batch.front()();
    lock.lock();
  }
}

void Publisher::Publish(store::ResourceChanges changes) {
  Post([this, changes = std::move(changes)]() mutable { Apply(std::move(changes)); });
}

void Publisher::Open(Stream* stream, std::string address, std::string dedicated_to) {
  Post([this, stream, address = std::move(address), slice = std::move(dedicated_to)] {
    Peer peer{
        .id = ++last_id_, .address = address, .slice = slice, .snapshot = &slices_.Acquire(slice)};
    readers_[peer.snapshot].insert(stream);
    if (!slice.empty() && readers_[peer.snapshot].size() > kMaxStreamsPerAccount) {
      peer.closed = absl::ResourceExhaustedError("this ServiceAccount has too many streams open");
    }
    CHECK(peers_.emplace(stream, std::move(peer)).second);
    Advance(stream);
  });
}

void Publisher::Receive(Stream* stream, v1::ProxyMessage message) {
  Post([this, stream, message = std::move(message)]() mutable {
    const auto peer = peers_.find(stream);
    if (peer == peers_.end()) return;
    SanitizeMessage(peer->second.slice, *peer->second.snapshot, message);
    Handle(peer->second, message);
    Advance(stream);
  });
}

void Publisher::Written(Stream* stream) {
  Post([this, stream] {
    peers_.at(stream).writing = false;
    Advance(stream);
  });
}

void Publisher::Close(Stream* stream) {
  Post([this, stream] {
    const auto peer = peers_.find(stream);
    if (peer == peers_.end() || peer->second.closed) return;
    peer->second.closed = absl::OkStatus();
    Advance(stream);
  });
}

void Publisher::Relay(const void* follower, v1::Holdings holdings) {
  Post([this, follower, holdings = std::move(holdings)] {
    std::map<uint64_t, RemoteProxy> gone = std::exchange(followers_[follower], {});
    for (const v1::Holding& holding : holdings.holdings()) {
      // Moving the node keeps the address that `remote_readers_` has.
      followers_[follower].insert(gone.extract(holding.proxy()));
      RemoteProxy& proxy = followers_[follower][holding.proxy()];
      if (proxy.id == 0) {
        proxy = {++last_id_, &slices_.Acquire(holding.dedicated_to()), holding};
        remote_readers_.emplace(proxy.snapshot, &proxy);
      } else if (proxy.holding.SerializeAsString() != holding.SerializeAsString()) {
        proxy.holding.set_digest(holding.digest());
        *proxy.holding.mutable_failures() = holding.failures();
        proxy.counted = false;
      }
      Count(proxy);
    }
    for (auto& [remote_id, proxy] : gone) {
      remote_readers_.erase({proxy.snapshot, &proxy});
      slices_.Release(proxy.holding.dedicated_to());
      if (options_.on_disconnect) options_.on_disconnect(proxy.id);
    }
    if (holdings.holdings().empty()) followers_.erase(follower);
  });
}

void Publisher::Count(RemoteProxy& proxy) {
  const Snapshot& snapshot = *proxy.snapshot;
  const bool current = snapshot.version != 0 && proxy.holding.digest() == snapshot.digest;
  if (std::exchange(proxy.counted, current) || !current || !options_.on_ack) return;
  v1::Ack ack;
  ack.set_epoch(snapshot.epoch);
  ack.set_version(snapshot.version);
  *ack.mutable_failures() = proxy.holding.failures();
  options_.on_ack(proxy.id, ack, proxy.holding.dedicated_to());
}

void Publisher::Read(absl::AnyInvocable<void(const Snapshot&, v1::ListProxiesResponse)> use) {
  Post([this, use = std::move(use)]() mutable {
    v1::ListProxiesResponse response;
    response.set_epoch(slices_.whole().epoch);
    response.set_version(version_);
    for (const auto& [stream, peer] : peers_) {
      const std::optional<v1::Hello>& hello = peer.session.hello();
      if (!hello) continue;
      v1::ProxyState& state = *response.add_proxies();
      state.set_name(hello->name());
      state.set_address(peer.address);
      state.set_build(hello->build());
      // A dedicated proxy is not sent the versions that change nothing for it.
      const uint64_t applied = peer.session.ack().version();
      state.set_applied_version(applied == peer.snapshot->version ? response.version() : applied);
      *state.mutable_failures() = peer.session.ack().failures();
      state.set_dedicated_to(peer.slice);
      if (!peer.session.behind()) continue;
      const std::chrono::nanoseconds lag = std::chrono::steady_clock::now() - peer.behind_since;
      *state.mutable_lag() = google::protobuf::util::TimeUtil::NanosecondsToDuration(lag.count());
    }
    std::sort(response.mutable_proxies()->pointer_begin(),
              response.mutable_proxies()->pointer_end(),
              [](const v1::ProxyState* a, const v1::ProxyState* b) {
                return std::tie(a->name(), a->address()) < std::tie(b->name(), b->address());
              });
    use(slices_.whole(), std::move(response));
  });
}

void Publisher::Apply(store::ResourceChanges changes) {
  CHECK_GT(changes.version, version_.load());
  VLOG(1) << "publishing version " << changes.version << ": " << changes.changed.size()
          << " resources changed, " << changes.removed.size() << " removed";
  const auto note = [this](const Snapshot& snapshot, const Key& key, bool existed, bool exists) {
    const auto readers = readers_.find(&snapshot);
    if (readers == readers_.end()) return;
    for (Stream* stream : readers->second)
      peers_.at(stream).session.NoteChange(key, existed, exists);
  };
  const std::vector<const Snapshot*> renewed = slices_.Apply(std::move(changes), note);
  LOG_IF(INFO, version_.exchange(slices_.whole().version) == 0)
      << "published the first snapshot, with " << slices_.whole().resources.size() << " resources";

  std::vector<Stream*> due;
  for (const Snapshot* snapshot : renewed) {
    if (const auto readers = readers_.find(snapshot); readers != readers_.end()) {
      due.insert(due.end(), readers->second.begin(), readers->second.end());
    }
    for (auto remote = remote_readers_.lower_bound({snapshot, nullptr});
         remote != remote_readers_.end() && remote->first == snapshot; ++remote) {
      Count(*remote->second);
    }
  }
  for (Stream* stream : due) Advance(stream);
}

void Publisher::Handle(Peer& peer, const v1::ProxyMessage& message) {
  Session& session = peer.session;
  if (!session.hello()) {
    if (!message.has_hello()) {
      peer.closed = absl::FailedPreconditionError(
          "the proxy is too old for this agent, and gets no updates until it is upgraded");
      return;
    }
    session.OnHello(message.hello());
    ++proxies_;
    LOG(INFO) << "proxy " << message.hello().name() << " connected from " << peer.address;
  } else if (message.has_ack()) {
    const v1::Ack previous = session.ack();
    if (!session.OnAck(message.ack(), *peer.snapshot)) return;
    CountFailures(peer, message.ack(), +1);
    CountFailures(peer, previous, -1);
    if (options_.on_ack) options_.on_ack(peer.id, message.ack(), peer.slice);
    v1::Holding holding;
    holding.set_proxy(peer.id);
    holding.set_dedicated_to(peer.slice);
    holding.set_digest(session.acked_digest());
    *holding.mutable_failures() = message.ack().failures();
    holdings_.Set(std::move(holding));
  } else if (message.has_nack()) {
    LOG(WARNING) << "proxy " << session.hello()->name()
                 << " refused an update, and gets the whole snapshot again: "
                 << message.nack().message();
    session.OnNack();
  }
  if (options_.on_message && !message.has_hello())
    options_.on_message(peer.id, peer.slice, message);
}

void Publisher::CountFailures(const Peer& peer, const v1::Ack& ack, int step) {
  for (const v1::ResourceFailure& failure : ack.failures()) {
    const auto [entry, is_new] = failures_.try_emplace(Describe(failure), 0);
    LOG_IF(WARNING, is_new) << "proxy " << peer.session.hello()->name() << " cannot apply "
                            << entry->first;
    entry->second += step;
    if (entry->second == 0) failures_.erase(entry);
  }
}

void Publisher::Advance(Stream* stream) {
  Peer& peer = peers_.at(stream);
  if (peer.writing) return;
  if (!peer.closed) {
    if (!peer.session.behind()) peer.behind_since = std::chrono::steady_clock::now();
    if (std::optional<std::string> update =
            peer.session.Next(*peer.snapshot, options_.chunk_bytes)) {
      peer.writing = true;
      stream->Write(*std::move(update));
    }
    return;
  }
  if (peer.session.hello()) {
    LOG(INFO) << "proxy " << peer.session.hello()->name() << " disconnected";
    --proxies_;
    CountFailures(peer, peer.session.ack(), -1);
    holdings_.Forget(peer.id);
    if (options_.on_disconnect) options_.on_disconnect(peer.id);
  }
  readers_[peer.snapshot].erase(stream);
  if (readers_[peer.snapshot].empty()) readers_.erase(peer.snapshot);
  slices_.Release(peer.slice);
  stream->Release(*peer.closed);
  peers_.erase(stream);
}

}  // namespace cuttle::publish
