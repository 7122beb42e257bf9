#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "agent/model/document.h"
#include "cuttle/v1/route.pb.h"

// An Ingress's matches as those of an HTTPRoute. Pure.
//
// A PathSearch ranks by its `order`, or among the prefixes. An HTTPRoute's regular expressions all
// rank alike, above the prefixes, and then by their number of header matches and their position. So
// searches, and the prefixes that outrank one, are written as expressions, in the order of their
// rank and with equally many header matches.
namespace cuttle::translate::ingress {

// The greater wins.
struct MatchRank {
  auto operator<=>(const MatchRank&) const = default;

  bool above_prefixes = false;
  size_t prefix_length = 0;
  std::string order;
  int headers = 0;
};

MatchRank RankOf(const v1::Match& match);

// How the matches of one host are written.
struct MatchStyle {
  void Include(const v1::Match& match);

  [[nodiscard]] bool IsExpression(const v1::Match& match) const;

  bool has_searches = false;
  // Of those that rank as prefixes.
  size_t shortest_search = SIZE_MAX;
  int most_headers = 0;
};

// If it cannot be expressed, `fault` says why as a clause, and the result takes at least the
// requests that `match` does.
model::Node EmitMatch(const v1::Match& match, const MatchStyle& style, absl::Status& fault);

}  // namespace cuttle::translate::ingress
