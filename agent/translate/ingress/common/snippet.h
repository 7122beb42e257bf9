#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Splits nginx configuration into directives, as nginx does. It knows the meaning of none. Pure.
namespace cuttle::translate::ingress {

inline constexpr int kMaxSnippetDepth = 8;

struct Directive {
  bool operator==(const Directive&) const = default;

  std::string name;
  // Without their quotes and escapes.
  std::vector<std::string> args;
  bool has_block = false;
  std::vector<Directive> block;
  int line = 0;
};

// An error reads "line N: what", and quotes nothing. The code in a *_by_lua_block is passed over.
absl::StatusOr<std::vector<Directive>> ParseSnippet(std::string_view text);

}  // namespace cuttle::translate::ingress
