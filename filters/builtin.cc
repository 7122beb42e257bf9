#include "filters/builtin.h"

namespace cuttle::filters {

const std::map<std::string_view, Entry>& Builtins() {
  static const auto& builtins = *new std::map<std::string_view, Entry>{};
  return builtins;
}

}  // namespace cuttle::filters
