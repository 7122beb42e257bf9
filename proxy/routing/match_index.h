#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "proxy/http/message.h"
#include "proxy/routing/route.h"
#include "proxy/routing/shared_map.h"

namespace cuttle::routing {

// The matches of one listener, hashed by hostname and path together. A lookup tries the prefixes of
// the request's path, so its cost follows the depth of that and not the number of routes.
//
// A large table is not in the processor's caches, and each pointer that a lookup follows there
// costs as much as parsing the request. So there is no node for a host or a path segment: one step
// leads to an entry, and the next to its key and its rule at once.
//
// Copies share memory, under the same rules as SharedMap's.
class MatchIndex {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // `hostname` is exact, "*.suffix", or empty for any. The index keeps `match` alive.
  void Insert(std::string_view hostname, std::shared_ptr<const Match> match);
  void Erase(std::string_view hostname, const Match& match);

  struct Found {
    // The order of Find, for two that fit one request.
    [[nodiscard]] Comparison Compare(const Found& other) const {
      if (hostname == other.hostname) return match->Compare(*other.match);
      return {HostnameRank(hostname) > HostnameRank(other.hostname), Criterion::kHostname};
    }

    const Match* match = nullptr;
    // The one that it was inserted with.
    std::string_view hostname;
  };

  // Falls through from the exact hostname to wildcards to any, until one has a match that fits, and
  // returns the best of those. `host` is in lower case and has no port. The request's path must be
  // normalized, or "/a/../admin" would slip past the rule for "/admin".
  [[nodiscard]] Found Find(std::string_view host, const http::RequestHead& request) const;

  // Whether a match of any rank fits the request and is `wanted`. That is asked first.
  [[nodiscard]] bool AnyFits(std::string_view host, const http::RequestHead& request,
                             absl::FunctionRef<bool(Found)> wanted) const;

 private:
  struct Entry {
    [[nodiscard]] std::string_view key() const { return {key_data, key_size}; }
    [[nodiscard]] bool HasKey(std::string_view hostname, std::string_view path) const {
      return key().starts_with(hostname) && key().substr(hostname.size()) == path;
    }

    uint32_t hash = 0;
    uint32_t key_size = 0;
    // The hostname and then the path. It lives as long as `match` is held.
    const char* key_data = nullptr;
    std::shared_ptr<const Match> match;
  };

  // Of a trie over the hash's leading bits. It has either children or entries.
  struct Node {
    [[nodiscard]] std::span<Entry> all() const { return {entries.get(), size}; }

    std::shared_ptr<Node[]> children;
    // In the order of their hashes, and of equal ones the best first.
    std::shared_ptr<Entry[]> entries;
    uint32_t size = 0;
  };

  struct Wildcard {
    std::string hostname;
    size_t matches = 0;
  };

  [[nodiscard]] const Match* FindOn(std::string_view hostname,
                                    const http::RequestHead& request) const;
  // Calls `visit(entries, path, whole)` for each prefix of `path` that may have entries, the
  // longest first. Of `entries`, only those with the hash of the first, and with that key, are the
  // prefix's.
  template <typename Visit>
  void ForEachPrefix(std::string_view hostname, std::string_view path, Visit visit) const;
  [[nodiscard]] std::span<const Entry> EntriesFrom(uint32_t hash) const;
  static void Add(Node& node, int depth, Entry entry);
  static bool Remove(Node& node, int depth, uint32_t hash, std::string_view key,
                     const Match& match);

  Node root_;
  size_t size_ = 0;
  // A bit for each number of segments that a path has had since the index was last empty.
  uint64_t lengths_ = 0;
  HostMap<Wildcard> wildcards_;
};

}  // namespace cuttle::routing
