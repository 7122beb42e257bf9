#include "filters/builtin.h"

#include "filters/convention/convention.h"

namespace cuttle::filters {

const std::map<std::string_view, Entry>& Builtins() {
  static const auto& builtins = *new std::map<std::string_view, Entry>{
      {"convention", convention::Entry},
  };
  return builtins;
}

}  // namespace cuttle::filters
