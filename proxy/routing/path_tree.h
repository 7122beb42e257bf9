#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "proxy/http/message.h"
#include "proxy/routing/route.h"
#include "proxy/routing/shared_map.h"

namespace cuttle::routing {

// The matches of one hostname, in a trie of path segments. A lookup's cost follows the depth of the
// path and the matches along it, not the number of routes. Copies share memory, as SharedMap's do.
class PathTree {
 public:
  [[nodiscard]] bool empty() const { return matches_.empty() && children_.empty(); }

  void Insert(const std::shared_ptr<const Match>& match);
  void Erase(const Match& match) { Erase(match, match.path); }

  // The best match of all that fit, or null. The request's path must be normalized, or
  // "/a/../admin" would slip past the rule for "/admin".
  [[nodiscard]] const Match* Find(const http::RequestHead& request) const {
    return Find(request, request.path);
  }

 private:
  void Erase(const Match& match, std::string_view rest);
  [[nodiscard]] const Match* Find(const http::RequestHead& request, std::string_view rest) const;

  // The best first. Each keeps its route alive.
  std::vector<std::shared_ptr<const Match>> matches_;
  SharedMap<PathTree> children_;
};

}  // namespace cuttle::routing
