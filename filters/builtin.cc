#include "filters/builtin.h"

#include "filters/common/entries.h"

namespace cuttle::filters {

const std::map<std::string_view, Entry>& Builtins() {
#define CUTTLE_ROW(id) {#id, id::Entry},
  static const auto& builtins =
      *new std::map<std::string_view, Entry>{CUTTLE_BUILTIN_FILTERS(CUTTLE_ROW)};
#undef CUTTLE_ROW
  return builtins;
}

}  // namespace cuttle::filters
