#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/translate/ingress/common/location.h"
#include "agent/translate/ingress/rewrites/steps.h"

namespace cuttle::translate::ingress {

// The header directives that an `if` may have too, as edits.
struct BlockHeaders {
  // more_set_input_headers, more_set_headers and their like. They follow those of the outer blocks.
  Nodes input;
  Nodes set;
  // add_header and expires. Each replaces that of the outer blocks.
  std::optional<Nodes> added;
  std::optional<Nodes> expires;
};

// What one `http`, `server` or `location` block of nginx says.
struct Block {
  // An `if` of a location. Of those that hold, only the last has its header directives applied.
  struct Branch {
    // Its index in `steps`.
    size_t step = 0;
    BlockHeaders headers;
  };

  // Takes from an outer block what nginx would, except for `headers`.
  void Inherit(const Block& outer);

  Nodes steps;
  std::vector<Branch> branches;
  BlockHeaders headers;
  // proxy_set_header, or for a gRPC backend grpc_set_header.
  std::vector<Assignment> proxy_headers;
  std::vector<std::string> hidden_headers;
  std::vector<std::string> passed_headers;
  std::vector<Assignment> auth_variables;
  std::vector<AddressRule> address_rules;
  std::optional<MethodLimit> method_limit;
  std::string default_type;
  // BlockReader leaves their matches unset.
  std::vector<SnippetLocation> locations;
};

// The edits that hold in `inner`.
BlockHeaders Nest(BlockHeaders outer, const BlockHeaders& inner);

}  // namespace cuttle::translate::ingress
