#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/json.h"

// Reads YAML and JSON into one tree with line numbers. Any thread may parse.
namespace cuttle::model {

inline constexpr size_t kMaxFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxNesting = 100;
// A node takes about 100 bytes, and may be written in two.
inline constexpr size_t kMaxFileValues = 4'000'000;
inline constexpr size_t kMaxAliasNodes = 1'000'000;

using json::Node;

// Parses a file as people save it: YAML or JSON, through DecodeText, with any number of documents.
// Empty ones are dropped, aliases and merge keys are expanded, and a repeated key is an error.
// Scalars are typed as kubectl types them. An error reads "LINE: what", to follow "FILE:".
absl::StatusOr<std::vector<Node>> ParseDocuments(std::string_view text);

struct LenientDocument {
  Node root;
  // The first thing in it that ParseDocuments would refuse, as "LINE: what".
  absl::Status flaw;
};

// ParseDocuments for files that may be meant for other tools. A repeated key, a tag or a key that
// is not text marks its document and does not fail the file, so the caller can first see whose
// document it is.
absl::StatusOr<std::vector<LenientDocument>> ParseLeniently(std::string_view text);

// Parses one JSON value from the API server, leaving out `metadata.managedFields` and what lies
// well past kMaxNesting.
absl::StatusOr<Node> ParseJson(std::string_view text);

}  // namespace cuttle::model
