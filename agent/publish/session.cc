#include "agent/publish/session.h"

#include <array>

#include "absl/log/check.h"
#include "google/protobuf/io/coded_stream.h"

namespace cuttle::publish {
namespace {

// A proxy that refuses this many whole snapshots in a row gets the next only with a new version.
constexpr int kMaxAttempts = 3;

// A field that is appended to a serialized message is added to it.
void AppendResource(std::string_view resource, std::string& update) {
  constexpr uint32_t kLengthDelimited = 2;
  using Output = google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 16> head;
  uint8_t* end = Output::WriteTagToArray(
      (v1::Update::kResourcesFieldNumber << 3) | kLengthDelimited, head.data());
  end = Output::WriteVarint64ToArray(resource.size(), end);
  update.append(reinterpret_cast<const char*>(head.data()), end - head.data());
  update.append(resource);
}

}  // namespace

store::ResourcePtr Snapshot::Find(const store::ResourceKey& key) const {
  const auto found = resources.find(key);
  return found == resources.end() ? nullptr : *found;
}

void Session::NoteChange(const Key& key, bool existed, bool exists) {
  if (needs_whole_) return;
  const auto entry = changed_.try_emplace(key, existed).first;
  // It came and went unseen.
  if (!exists && !entry->second) changed_.erase(entry);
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
    transfer.resources.assign(snapshot.resources.begin(), snapshot.resources.end());
  } else {
    transfer.base_version = sent_version_;
    // Leaving an empty table behind keeps the next delta's cost free of this one's size.
    for (const auto& [key, held] : std::exchange(changed_, {})) {
      if (store::ResourcePtr resource = snapshot.Find(key)) {
        transfer.resources.push_back(std::move(resource));
      } else {
        transfer.removed.push_back(key);
      }
    }
  }
  sent_version_ = snapshot.version;
  sent_digest_ = snapshot.digest;
  awaiting_ack_ = true;
}

std::optional<std::string> Session::Next(const Snapshot& snapshot, size_t chunk_bytes) {
  if (!transfer_) {
    if (!IsDue(snapshot)) return std::nullopt;
    BeginTransfer(snapshot);
  }

  v1::Update update;
  update.set_epoch(snapshot.epoch);
  update.set_version(sent_version_);
  update.set_base_version(transfer_->base_version);
  update.set_wants_reports(transfer_->base_version == 0);
  std::string message;
  for (auto& left = transfer_->resources; !left.empty() && message.size() < chunk_bytes;
       left.pop_back()) {
    AppendResource(left.back()->bytes(), message);
  }
  size_t bytes = message.size();
  for (auto& left = transfer_->removed; !left.empty() && bytes < chunk_bytes; left.pop_back()) {
    v1::ResourceKey& key = *update.add_removed();
    key.set_kind(left.back().first);
    key.set_name(std::move(left.back().second));
    bytes += key.ByteSizeLong();
  }
  update.set_more(!transfer_->resources.empty() || !transfer_->removed.empty());
  if (!update.more()) transfer_.reset();
  CHECK(update.AppendToString(&message));
  return message;
}

}  // namespace cuttle::publish
