#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::store {

// It borrows the name.
using ResourceKey = std::pair<v1::ResourceKind, std::string_view>;

// All that a resource names, but for a route's listeners.
std::vector<ResourceKey> ReferencesOf(const v1::Resource& resource);

// A resource as it goes over the wire, and where it belongs in a snapshot. That is a third of the
// size of the message, and sending it to one more proxy is a copy of bytes.
//
// It never changes, so the store, the publisher and its streams share it. Views last as long as it.
class PackedResource {
 public:
  // In a string field, each byte that is not UTF-8 becomes "?".
  explicit PackedResource(v1::Resource resource);
  PackedResource(const PackedResource&) = delete;
  PackedResource& operator=(const PackedResource&) = delete;

  [[nodiscard]] v1::Resource Unpack() const;
  // Resources hold no maps, so equal ones have equal bytes.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  [[nodiscard]] v1::ResourceKind kind() const { return kind_; }
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] ResourceKey key() const { return {kind_, name_}; }

  // Those that a route attaches to.
  [[nodiscard]] std::span<const ResourceKey> listeners() const {
    return std::span(links_).last(listener_count_);
  }
  [[nodiscard]] std::span<const ResourceKey> references() const {
    return std::span(links_).first(links_.size() - listener_count_);
  }
  // A listener's.
  [[nodiscard]] std::string_view dedicated_to() const { return dedicated_to_; }
  // Whether it is a cluster with an alias.
  [[nodiscard]] bool has_alias() const { return has_alias_; }

 private:
  const std::string bytes_;
  std::string_view name_;
  std::string_view dedicated_to_;
  // The references, and then the listeners.
  std::vector<ResourceKey> links_;
  v1::ResourceKind kind_;
  int listener_count_;
  bool has_alias_;
};

using ResourcePtr = std::shared_ptr<const PackedResource>;

inline ResourcePtr Pack(v1::Resource resource) {
  return std::make_shared<const PackedResource>(std::move(resource));
}

// Lets a table find what it holds by its ResourceKey, and keep no copy of that.
struct ByResourceKey {
  using is_transparent = void;

  static ResourceKey KeyOf(const ResourceKey& key) { return key; }
  static ResourceKey KeyOf(const ResourcePtr& resource) { return resource->key(); }
  template <typename Holder>
    requires requires(const Holder& holder) { holder.key(); }
  static ResourceKey KeyOf(const Holder& holder) {
    return holder.key();
  }

  size_t operator()(const auto& one) const { return absl::HashOf(KeyOf(one)); }
  bool operator()(const auto& a, const auto& b) const { return KeyOf(a) == KeyOf(b); }
};

using ResourceSet = absl::flat_hash_set<ResourcePtr, ByResourceKey, ByResourceKey>;

}  // namespace cuttle::store
