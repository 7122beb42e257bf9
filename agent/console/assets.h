#pragma once

#include <span>
#include <string_view>

namespace cuttle::console {

struct Asset {
  std::string_view name;
  std::string_view text;
};

// The files of agent/console/page, which the build puts into the program.
std::span<const Asset> Assets();

}  // namespace cuttle::console
