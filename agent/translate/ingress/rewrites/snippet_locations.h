#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/translate/ingress/common/location.h"

// Gives the `location` blocks of snippets matches that rank as nginx tries them: an exact path, the
// longest prefix if it has ^~, the first regular expression, and the longest prefix.
// A block that cannot be placed is reported and left out.
namespace cuttle::translate::ingress {

struct LocationPattern {
  // The weakest first.
  enum Kind : uint8_t { kPrefix, kRegex, kFinalPrefix, kExact };

  // An error is a clause.
  static absl::StatusOr<LocationPattern> Of(const Directive& location);

  Kind kind = kPrefix;
  std::string text;
  // Of any kind.
  v1::PathSearch search;
};

// For the blocks of a server, in the order written. One may come out more than once.
std::vector<SnippetLocation> PlaceInServer(const std::vector<SnippetLocation>& blocks,
                                           bool regex_mode);

// For those within a path, of which there must be some. They take only requests that `outer` would
// get.
std::vector<SnippetLocation> PlaceInPath(const std::vector<SnippetLocation>& blocks,
                                         const v1::Rule& outer);

}  // namespace cuttle::translate::ingress
