#include "tests/fuzz/coverage.h"

#include <link.h>

#include <cstdint>
#include <cstring>
#include <span>

#include "absl/log/check.h"

namespace {

// libFuzzer clears and scans all counters for each input, so a block gets one only when it first
// runs. Zero stands for none.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] alignas(64) uint8_t counters[1 << 16];
uint16_t last_counter = 0;

// A call takes five bytes, so no two blocks share an entry. Static constructors come here too, and
// would be too early for a vector.
constexpr uintptr_t kMaxCodeBytes = uintptr_t{128} << 20;
uint16_t counter_of_block[kMaxCodeBytes / 4];

[[gnu::always_inline]] inline uint16_t& CounterOf(const void* after_call) {
  return counter_of_block[reinterpret_cast<uintptr_t>(after_call) % kMaxCodeBytes / 4];
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

// libFuzzer's function of this name only refuses, so the linker sends the calls here.
extern "C" [[gnu::no_sanitize("address", "undefined")]] void __wrap___sanitizer_cov_trace_pc() {
  uint16_t& counter = CounterOf(__builtin_return_address(0));
  if (counter == 0) counter = ++last_counter;
  ++counters[counter];
}

// Only GCC reports comparisons of floating-point numbers.
extern "C" void __sanitizer_cov_trace_cmpf(float, float) {}
extern "C" void __sanitizer_cov_trace_cmpd(double, double) {}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace cuttle::fuzz {

// GCC keeps no table of the blocks, so they are found by their calls.
void WriteCoverage(std::ostream& out) {
  dl_phdr_info program = {};
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t, void* result) {
        *static_cast<dl_phdr_info*>(result) = *first;
        return 1;
      },
      &program);
  constexpr uint8_t kCall = 0xe8;
  constexpr size_t kCallSize = 5;
  const auto hook = reinterpret_cast<uintptr_t>(&__wrap___sanitizer_cov_trace_pc);
  for (const ElfW(Phdr) & segment : std::span(program.dlpi_phdr, program.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    CHECK_LE(segment.p_memsz, kMaxCodeBytes);
    const uintptr_t start = program.dlpi_addr + segment.p_vaddr;
    const auto* const code = reinterpret_cast<uint8_t*>(start);  // NOLINT(*-no-int-to-ptr)
    for (size_t at = 0; at + kCallSize <= segment.p_memsz; ++at) {
      if (code[at] != kCall) continue;
      int32_t distance = 0;
      std::memcpy(&distance, code + at + 1, sizeof distance);
      if (start + at + kCallSize + distance != hook) continue;
      out << std::hex << segment.p_vaddr + at << " " << (CounterOf(code + at + kCallSize) != 0)
          << "\n";
    }
  }
}

}  // namespace cuttle::fuzz
