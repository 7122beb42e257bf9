#include "proxy/routing/match_index.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "proxy/http/target.h"
#include "proxy/io/memory.h"

namespace cuttle::routing {
namespace {

// Two levels hold 65,000 matches, and are small enough to stay cached.
constexpr int kBits = 5;
constexpr size_t kWidth = 1 << kBits;
constexpr int kMaxDepth = 32 / kBits;
constexpr size_t kLeafSize = 64;

size_t Branch(uint32_t hash, int depth) { return (hash << (depth * kBits)) >> (32 - kBits); }

// The last bit stands for all longer paths too.
uint64_t LengthBit(size_t segments) { return uint64_t{1} << std::min<size_t>(segments, 63); }

// The start of a path, with the hash of that and a hostname.
struct Prefix {
  Prefix(std::string_view hostname, std::string_view path)
      : rest(path), hash(absl::HashOf(hostname)) {}

  void Extend() {
    hash = absl::HashOf(hash, http::TakeSegment(rest));
    ++segments;
  }

  std::string_view rest;
  size_t hash;
  size_t segments = 0;
};

Prefix Whole(std::string_view hostname, std::string_view path) {
  Prefix prefix(hostname, path);
  while (!prefix.rest.empty()) prefix.Extend();
  return prefix;
}

// An array of `size` that only this version holds, and that begins as `array` does.
template <typename T>
std::span<T> Own(std::shared_ptr<T[]>& array, size_t old_size, size_t size) {
  if (array.use_count() > 1 || size != old_size) {
    const std::shared_ptr<T[]> old = std::exchange(array, std::make_shared<T[]>(size));
    T* const end = old.get() + std::min(size, old_size);
    old.use_count() > 1 ? std::copy(old.get(), end, array.get())
                        : std::move(old.get(), end, array.get());
  }
  return {array.get(), size};
}

}  // namespace

// --- Changes -----------------------------------------------------------------------------------

void MatchIndex::Insert(std::string_view hostname, std::shared_ptr<const Match> match) {
  const Prefix whole = Whole(hostname, match->path);
  struct Held {
    std::string key;
    std::shared_ptr<const Match> match;
  };
  const auto held = std::make_shared<Held>(absl::StrCat(hostname, match->path));
  held->match = std::move(match);
  Add(root_, 0,
      {static_cast<uint32_t>(whole.hash),
       static_cast<uint32_t>(held->key.size()),
       held->key.data(),
       {held, held->match.get()}});
  ++size_;
  lengths_ |= LengthBit(whole.segments);
  if (IsExactHostname(hostname)) return;
  Wildcard& wildcard = wildcards_.Edit(hostname);
  wildcard.hostname = hostname;
  ++wildcard.matches;
}

void MatchIndex::Add(Node& node, int depth, Entry entry) {
  if (node.size == kLeafSize && depth < kMaxDepth) {
    const Node full = std::exchange(node, {.children = std::make_shared<Node[]>(kWidth)});
    for (const Entry& moved : full.all()) Add(node, depth, moved);
  }
  if (node.children) {
    Node& child = Own(node.children, kWidth, kWidth)[Branch(entry.hash, depth)];
    return Add(child, depth + 1, std::move(entry));
  }
  const auto precedes = [&entry](const Entry& other) {
    return other.hash != entry.hash ? other.hash < entry.hash : other.match->Outranks(*entry.match);
  };
  const auto place = std::ranges::partition_point(node.all(), precedes) - node.all().begin();
  const std::span<Entry> entries = Own(node.entries, node.size, node.size + 1);
  ++node.size;
  std::shift_right(entries.begin() + place, entries.end(), 1);
  entries[place] = std::move(entry);
}

void MatchIndex::Erase(std::string_view hostname, const Match& match) {
  if (!Remove(root_, 0, Whole(hostname, match.path).hash, absl::StrCat(hostname, match.path),
              match)) {
    return;
  }
  if (--size_ == 0) lengths_ = 0;
  if (!IsExactHostname(hostname) && --wildcards_.Edit(hostname).matches == 0) {
    wildcards_.Erase(hostname);
  }
}

bool MatchIndex::Remove(Node& node, int depth, uint32_t hash, std::string_view key,
                        const Match& match) {
  if (node.children) {
    const std::span<Node> children = Own(node.children, kWidth, kWidth);
    const bool removed = Remove(children[Branch(hash, depth)], depth + 1, hash, key, match);
    const auto is_empty = [](const Node& child) { return !child.children && child.size == 0; };
    if (std::ranges::all_of(children, is_empty)) node = {};
    return removed;
  }
  const std::span<Entry> entries = Own(node.entries, node.size, node.size);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.match.get() == &match && entry.key() == key;
  });
  if (found == entries.end()) return false;
  std::shift_left(found, entries.end(), 1);
  Own(node.entries, node.size, node.size - 1);
  if (--node.size == 0) node = {};
  return true;
}

// --- Lookup ------------------------------------------------------------------------------------

template <typename Visit>
void MatchIndex::ForEachPrefix(std::string_view hostname, std::string_view path,
                               Visit visit) const {
  absl::InlinedVector<Prefix, 8> prefixes;
  for (Prefix prefix(hostname, path); LengthBit(prefix.segments) <= lengths_; prefix.Extend()) {
    if ((lengths_ & LengthBit(prefix.segments)) != 0) prefixes.push_back(prefix);
    if (prefix.rest.empty()) break;
  }
  for (const Prefix& prefix : std::views::reverse(prefixes)) {
    const auto hash = static_cast<uint32_t>(prefix.hash);
    const std::span<const Entry> entries = EntriesFrom(hash);
    if (entries.empty() || entries.front().hash != hash) continue;
    visit(entries, path.substr(0, path.size() - prefix.rest.size()), prefix.rest.empty());
  }
}

MatchIndex::Found MatchIndex::Find(std::string_view host, const http::RequestHead& request) const {
  if (const Match* const match = IsExactHostname(host) ? FindOn(host, request) : nullptr) {
    return {match, host};
  }
  Found found;
  found.match = wildcards_.FindFirst(host, [&](const Wildcard& wildcard) {
    found.hostname = wildcard.hostname;
    return FindOn(wildcard.hostname, request);
  });
  return found;
}

const Match* MatchIndex::FindOn(std::string_view hostname, const http::RequestHead& request) const {
  // A longer prefix usually wins, but a regex or a higher priority on a shorter one can beat it.
  const Match* best = nullptr;
  const auto visit = [&](std::span<const Entry> entries, std::string_view path, bool whole) {
    // The first usually wins. A rule begins with its first match, and all of it is then read.
    io::Prefetch(entries.front().match.get(), sizeof(Rule));
    for (const Entry& entry : entries) {
      if (entry.hash != entries.front().hash) break;
      const Match& match = *entry.match;
      if (!entry.HasKey(hostname, path)) continue;
      if (best != nullptr && best->Outranks(match)) break;
      if ((whole || !match.exact) && match.Accepts(request)) {
        best = &match;
        break;
      }
    }
  };
  ForEachPrefix(hostname, request.path, visit);
  return best;
}

bool MatchIndex::AnyFits(std::string_view host, const http::RequestHead& request,
                         absl::FunctionRef<bool(Found)> wanted) const {
  const auto find_on = [&](std::string_view hostname) {
    const Match* found = nullptr;
    const auto visit = [&](std::span<const Entry> entries, std::string_view path, bool whole) {
      for (const Entry& entry : entries) {
        if (found != nullptr || entry.hash != entries.front().hash) break;
        const Match& match = *entry.match;
        if (entry.HasKey(hostname, path) && (whole || !match.exact) && wanted({&match, hostname}) &&
            match.Accepts(request)) {
          found = &match;
        }
      }
    };
    ForEachPrefix(hostname, request.path, visit);
    return found;
  };
  return (IsExactHostname(host) && find_on(host) != nullptr) ||
         wildcards_.FindFirst(
             host, [&](const Wildcard& wildcard) { return find_on(wildcard.hostname); }) != nullptr;
}

// The rest of the leaf, from the first entry whose hash is not less.
std::span<const MatchIndex::Entry> MatchIndex::EntriesFrom(uint32_t hash) const {
  const Node* node = &root_;
  int depth = 0;
  for (; node->children; ++depth) node = node->children.get() + Branch(hash, depth);
  const std::span<const Entry> entries = node->all();
  // Hashes are spread evenly, so the bits that are left say nearly where it is.
  size_t at = (uint64_t{hash << (depth * kBits)} * entries.size()) >> 32;
  const size_t near = at - std::min<size_t>(at, 4);
  io::Prefetch(entries.data() + near, std::min<size_t>(entries.size() - near, 8) * sizeof(Entry));
  while (at > 0 && entries[at - 1].hash >= hash) --at;
  while (at < entries.size() && entries[at].hash < hash) ++at;
  return entries.subspan(at);
}

}  // namespace cuttle::routing
