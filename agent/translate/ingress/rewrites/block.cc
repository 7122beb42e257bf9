#include "agent/translate/ingress/rewrites/block.h"

namespace cuttle::translate::ingress {

void Block::Inherit(const Block& outer) {
  if (hidden_headers.empty()) hidden_headers = outer.hidden_headers;
  if (passed_headers.empty()) passed_headers = outer.passed_headers;
  if (auth_variables.empty()) auth_variables = outer.auth_variables;
  if (address_rules.empty()) address_rules = outer.address_rules;
  if (default_type.empty()) default_type = outer.default_type;
}

BlockHeaders Nest(BlockHeaders outer, const BlockHeaders& inner) {
  Append(inner.input, outer.input);
  Append(inner.set, outer.set);
  if (inner.added) outer.added = inner.added;
  if (inner.expires) outer.expires = inner.expires;
  return outer;
}

}  // namespace cuttle::translate::ingress
