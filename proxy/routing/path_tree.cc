#include "proxy/routing/path_tree.h"

#include <algorithm>

#include "proxy/http/target.h"

namespace cuttle::routing {

using http::TakeSegment;

void PathTree::Insert(const std::shared_ptr<const Match>& match) {
  PathTree* node = this;
  for (std::string_view rest = match->path; !rest.empty();) {
    node = &node->children_.Edit(TakeSegment(rest));
  }
  const auto place = std::ranges::partition_point(
      node->matches_,
      [&](const std::shared_ptr<const Match>& other) { return other->Outranks(*match); });
  node->matches_.insert(place, match);
}

void PathTree::Erase(const Match& match, std::string_view rest) {
  if (rest.empty()) {
    std::erase_if(matches_,
                  [&](const std::shared_ptr<const Match>& other) { return other.get() == &match; });
    return;
  }
  const std::string_view segment = TakeSegment(rest);
  PathTree& child = children_.Edit(segment);
  child.Erase(match, rest);
  if (child.empty()) children_.Erase(segment);
}

const Match* PathTree::Find(const http::RequestHead& request, std::string_view rest) const {
  const bool whole_path = rest.empty();
  const Match* best = nullptr;
  if (!whole_path && !children_.empty()) {
    if (const PathTree* const child = children_.Find(TakeSegment(rest)))
      best = child->Find(request, rest);
  }
  // A deeper match usually wins, but a regex or a higher priority up here can beat it.
  for (const std::shared_ptr<const Match>& match : matches_) {
    if (best != nullptr && best->Outranks(*match)) break;
    if ((whole_path || !match->exact) && match->Accepts(request)) return match.get();
  }
  return best;
}

}  // namespace cuttle::routing
