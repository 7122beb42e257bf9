#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/store/changes.h"
#include "cuttle/v1/discovery.pb.h"

namespace cuttle::publish {

// A store::ResourceKey that owns its name.
using Key = std::pair<v1::ResourceKind, std::string>;

struct Snapshot {
  // Null if there is none.
  [[nodiscard]] store::ResourcePtr Find(const store::ResourceKey& key) const;

  std::string epoch;
  // Zero: nothing has been published.
  uint64_t version = 0;
  // Of its listeners. Agents that agree on those have the same.
  uint64_t digest = 0;
  store::ResourceSet resources;
};

// The protocol's state for one stream: what the other end holds, and so what to send it next.
// It remembers which keys changed and not their versions, so however far behind the other end is,
// it takes no more room than the snapshot. No I/O; for one thread.
class Session {
 public:
  // `existed` and `exists` say whether the snapshot had the key before the change, and has it now.
  void NoteChange(const Key& key, bool existed, bool exists);

  void OnHello(const v1::Hello& hello) { hello_ = hello; }
  // Returns false for an Ack of something that this stream did not send.
  [[nodiscard]] bool OnAck(const v1::Ack& ack, const Snapshot& snapshot);
  void OnNack();

  // The Update to send now, if any, serialized.
  std::optional<std::string> Next(const Snapshot& snapshot, size_t chunk_bytes);

  [[nodiscard]] const std::optional<v1::Hello>& hello() const { return hello_; }
  // The last Ack that counted.
  [[nodiscard]] const v1::Ack& ack() const { return ack_; }
  // Whether an update has been sent that it has yet to apply.
  [[nodiscard]] bool behind() const { return awaiting_ack_ || attempts_ > 0; }
  // The digest of the version that it names.
  [[nodiscard]] uint64_t acked_digest() const { return acked_digest_; }

 private:
  // One update on its way out. It pins its version, since the snapshot moves on between chunks.
  struct Transfer {
    uint64_t base_version = 0;
    std::vector<store::ResourcePtr> resources;
    std::vector<Key> removed;
  };

  [[nodiscard]] bool IsDue(const Snapshot& snapshot) const;
  void BeginTransfer(const Snapshot& snapshot);

  std::optional<v1::Hello> hello_;
  v1::Ack ack_;
  uint64_t acked_digest_ = 0;

  std::optional<Transfer> transfer_;
  uint64_t sent_version_ = 0;
  uint64_t sent_digest_ = 0;
  bool awaiting_ack_ = false;
  bool needs_whole_ = true;
  // Whole snapshots sent since the last Ack.
  int attempts_ = 0;
  // Keys that changed since `sent_version_`, and whether that version had them.
  absl::flat_hash_map<Key, bool> changed_;
};

}  // namespace cuttle::publish
