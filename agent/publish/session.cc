#include "agent/publish/session.h"

#include "absl/log/log.h"
#include "agent/publish/tailor.h"
#include "api/proto/resource_kind.h"

namespace cuttle::publish {
namespace {

// A proxy that refuses this many whole snapshots in a row gets the next only with a new version.
constexpr int kMaxAttempts = 3;

}  // namespace

Key KeyOf(const v1::Resource& resource) { return {KindOf(resource), resource.name()}; }

void Session::NoteChange(const Key& key, bool existed, bool exists) {
  if (needs_whole_) return;
  const auto entry = changed_.try_emplace(key, existed).first;
  // It came and went unseen.
  if (!exists && !entry->second) changed_.erase(entry);
}

void Session::OnHello(const v1::Hello& hello) {
  hello_ = hello;
  lacking_ = LackingCapabilities(hello);
}

bool Session::OnAck(const v1::Ack& ack, const Snapshot& snapshot) {
  if (ack.epoch() != snapshot.epoch || ack.version() == 0) return false;
  if (ack.version() != sent_version_ && ack.version() != ack_.version()) return false;
  ack_ = ack;
  if (ack.version() == sent_version_) acked_digest_ = sent_digest_;
  if (ack.version() == sent_version_ && !needs_whole_) {
    awaiting_ack_ = false;
    attempts_ = 0;
  }
  return true;
}

void Session::OnNack() {
  needs_whole_ = true;
  awaiting_ack_ = false;
  changed_.clear();
}

bool Session::IsDue(const Snapshot& snapshot) const {
  if (awaiting_ack_ || snapshot.version == 0 || !hello_) return false;
  return snapshot.version != sent_version_ || (needs_whole_ && attempts_ < kMaxAttempts);
}

void Session::BeginTransfer(const Snapshot& snapshot) {
  Transfer& transfer = transfer_.emplace();
  if (std::exchange(needs_whole_, false)) {
    ++attempts_;
    transfer.resources.reserve(snapshot.resources.size());
    for (const auto& [key, resource] : snapshot.resources) transfer.resources.push_back(resource);
  } else {
    transfer.base_version = sent_version_;
    // Leaving an empty table behind keeps the next delta's cost free of this one's size.
    for (const auto& [key, held] : std::exchange(changed_, {})) {
      if (const auto found = snapshot.resources.find(key); found != snapshot.resources.end()) {
        transfer.resources.push_back(found->second);
      } else {
        transfer.removed.push_back(key);
      }
    }
  }
  sent_version_ = snapshot.version;
  sent_digest_ = snapshot.digest;
  awaiting_ack_ = true;
}

std::optional<v1::Update> Session::Next(const Snapshot& snapshot, size_t chunk_bytes) {
  if (!transfer_) {
    if (!IsDue(snapshot)) return std::nullopt;
    BeginTransfer(snapshot);
  }

  v1::Update update;
  update.set_epoch(snapshot.epoch);
  update.set_version(sent_version_);
  update.set_base_version(transfer_->base_version);
  update.set_wants_reports(transfer_->base_version == 0);
  size_t bytes = 0;
  for (auto& left = transfer_->resources; !left.empty() && bytes < chunk_bytes; left.pop_back()) {
    v1::Resource& resource = *update.add_resources();
    resource = *left.back();
    FailRulesThatNeed(lacking_, resource);
    bytes += resource.ByteSizeLong();
  }
  for (auto& left = transfer_->removed; !left.empty() && bytes < chunk_bytes; left.pop_back()) {
    v1::ResourceKey& key = *update.add_removed();
    key.set_kind(left.back().first);
    key.set_name(std::move(left.back().second));
    bytes += key.ByteSizeLong();
  }
  update.set_more(!transfer_->resources.empty() || !transfer_->removed.empty());
  if (!update.more()) transfer_.reset();
  return update;
}

}  // namespace cuttle::publish
