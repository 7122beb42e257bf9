#include "common/memory.h"

#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace cuttle {

void ReleaseFreeMemory() { malloc_trim(0); }

std::optional<size_t> DeclaredMemoryLimit() {
  const char* const text = std::getenv("CUTTLE_MEMORY_LIMIT");
  size_t limit = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &limit) || limit == 0) return std::nullopt;
  return limit;
}

size_t AnonymousMemoryOf(pid_t process) {
  size_t mapped = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream(absl::StrCat("/proc/", process, "/statm")) >> mapped >> resident >> shared;
  return (resident - shared) * getpagesize();
}

}  // namespace cuttle
