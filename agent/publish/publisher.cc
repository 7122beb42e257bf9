#include "agent/publish/publisher.h"

#include <algorithm>
#include <random>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "agent/publish/tailor.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::publish {
namespace {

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
      snapshot_{.epoch = NewEpoch()},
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

void Publisher::Open(Stream* stream, Role role, std::string address) {
  Post([this, stream, role, address = std::move(address)] {
    CHECK(peers_.emplace(stream, Peer{++last_id_, address, Session(role)}).second);
    Advance(stream);
  });
}

void Publisher::Receive(Stream* stream, v1::ProxyMessage message) {
  Post([this, stream, message = std::move(message)] {
    const auto peer = peers_.find(stream);
    if (peer == peers_.end()) return;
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
    if (peer == peers_.end()) return;
    peer->second.closed = true;
    Advance(stream);
  });
}

void Publisher::ListProxies(absl::AnyInvocable<void(v1::ListProxiesResponse)> done) {
  Post([this, done = std::move(done)]() mutable {
    v1::ListProxiesResponse response;
    response.set_epoch(snapshot_.epoch);
    response.set_version(snapshot_.version);
    for (const auto& [stream, peer] : peers_) {
      const std::optional<v1::Hello>& hello = peer.session.hello();
      if (!hello) continue;
      v1::ProxyState& state = *response.add_proxies();
      state.set_name(hello->name());
      state.set_address(peer.address);
      state.set_build(hello->build());
      *state.mutable_capabilities() = hello->capabilities();
      state.set_applied_version(peer.session.ack().version());
      *state.mutable_failures() = peer.session.ack().failures();
    }
    std::sort(response.mutable_proxies()->pointer_begin(),
              response.mutable_proxies()->pointer_end(),
              [](const v1::ProxyState* a, const v1::ProxyState* b) {
                return std::tie(a->name(), a->address()) < std::tie(b->name(), b->address());
              });
    done(std::move(response));
  });
}

void Publisher::Apply(store::ResourceChanges changes) {
  CHECK_GT(changes.version, snapshot_.version);
  for (const v1::ResourceKey& removed : changes.removed) {
    const Key key(removed.kind(), removed.name());
    if (snapshot_.resources.erase(key) == 0) continue;
    for (auto& [stream, peer] : peers_) peer.session.NoteChange(key, true, false);
  }
  for (store::ResourcePtr& resource : changes.changed) {
    const Key key = KeyOf(*resource);
    const bool added = snapshot_.resources.insert_or_assign(key, std::move(resource)).second;
    for (auto& [stream, peer] : peers_) peer.session.NoteChange(key, !added, true);
  }
  const bool first = snapshot_.version == 0;
  version_ = snapshot_.version = changes.version;
  if (first) {
    LOG(INFO) << "published the first snapshot, with " << snapshot_.resources.size()
              << " resources";
  } else {
    VLOG(1) << "published version " << snapshot_.version << ": " << changes.changed.size()
            << " resources changed, " << changes.removed.size() << " removed";
  }
  for (auto peer = peers_.begin(); peer != peers_.end();) Advance((peer++)->first);
}

void Publisher::Handle(Peer& peer, const v1::ProxyMessage& message) {
  Session& session = peer.session;
  if (!session.hello()) {
    if (!message.has_hello()) {
      LOG(WARNING) << "closing the stream from " << peer.address << ": it began without a hello";
      peer.closed = true;
      return;
    }
    session.OnHello(message.hello());
    ++proxies_;
    LOG(INFO) << "proxy " << message.hello().name() << " connected from " << peer.address;
    std::vector<std::string_view> lacking;
    for (const v1::Capability capability : LackingCapabilities(message.hello())) {
      lacking.push_back(v1::Capability_Name(capability));
    }
    LOG_IF(WARNING, !lacking.empty())
        << "proxy " << message.hello().name() << " lacks " << absl::StrJoin(lacking, ", ")
        << ". Rules that need one of these answer 500 there until the proxy is upgraded.";
  } else if (message.has_ack()) {
    const v1::Ack previous = session.ack();
    if (!session.OnAck(message.ack(), snapshot_)) return;
    CountFailures(peer, message.ack(), +1);
    CountFailures(peer, previous, -1);
    if (options_.on_ack) options_.on_ack(peer.id, message.ack());
  } else if (message.has_nack()) {
    LOG(WARNING) << "proxy " << session.hello()->name()
                 << " refused an update, and gets the whole snapshot again: "
                 << message.nack().message();
    session.OnNack();
  }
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
    if (std::optional<v1::Update> update = peer.session.Next(snapshot_, options_.chunk_bytes)) {
      peer.writing = true;
      stream->Write(*std::move(update));
    }
    return;
  }
  if (peer.session.hello()) {
    LOG(INFO) << "proxy " << peer.session.hello()->name() << " disconnected";
    --proxies_;
    CountFailures(peer, peer.session.ack(), -1);
    if (options_.on_disconnect) options_.on_disconnect(peer.id);
  }
  peers_.erase(stream);
  stream->Release();
}

}  // namespace cuttle::publish
