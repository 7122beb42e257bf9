#include "common/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cuttle {

void ReleaseFreeMemory() { malloc_trim(0); }

std::optional<size_t> DeclaredMemoryLimit() {
  const char* const text = std::getenv("CUTTLE_MEMORY_LIMIT");
  size_t limit = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &limit) || limit == 0) return std::nullopt;
  return limit;
}

size_t AnonymousMemoryOf(pid_t process) {
  const int statm = open(absl::StrCat("/proc/", process, "/statm").c_str(), O_RDONLY | O_CLOEXEC);
  if (statm < 0) return 0;
  const size_t bytes = ReadAnonymousMemory(statm);
  close(statm);
  return bytes;
}

size_t ReadAnonymousMemory(int statm) {
  std::array<char, 128> text = {};
  if (pread(statm, text.data(), text.size() - 1, 0) <= 0) return 0;
  // In pages: all that is mapped, what is resident, and how much of that is shared or a file's.
  const std::array<std::string_view, 3> pages = absl::StrSplit(text.data(), ' ');
  size_t resident = 0;
  size_t shared = 0;
  if (!absl::SimpleAtoi(pages[1], &resident) || !absl::SimpleAtoi(pages[2], &shared)) return 0;
  return (resident - shared) * getpagesize();
}

}  // namespace cuttle
