// Runs one of this program's fuzzers under libFuzzer. tests/fuzz/run calls it.
//
//   PROGRAM NAME.seeds [LIBFUZZER-ARGUMENT...]
//   PROGRAM --format INPUT
//
// The first form writes the seeds to ./seeds/, and at a clean end the coverage to ./blocks. The
// second prints a file as a seed.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/str_cat.h"
#include "tests/fuzz/coverage.h"
#include "tests/fuzz/fuzzer.h"

namespace {

namespace fs = std::filesystem;
namespace fuzz = cuttle::fuzz;

fuzz::Fuzzer chosen;

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

int RunOne(const uint8_t* data, size_t size) {
  chosen.run(View(data, size));
  return 0;
}

void WriteSeeds(const fs::path& file) {
  fs::remove_all("seeds");
  fs::create_directory("seeds");
  int number = 0;
  for (const fuzz::Seed& seed : fuzz::ReadSeeds(file)) {
    std::ofstream(absl::StrCat("seeds/", ++number)) << seed.input;
  }
}

}  // namespace

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t*, size_t));
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  // Changes of bytes still have their turn: they alone learn from comparisons.
  if (chosen.mutate == nullptr || seed % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  return chosen.mutate(View(data, size), seed).copy(reinterpret_cast<char*>(data), max_size);
}

int main(int argc, char** argv) {
  CHECK_GE(argc, 2) << "use tests/fuzz/run";
  if (argc == 3 && argv[1] == std::string_view("--format")) {
    std::ifstream input(argv[2]);
    std::cout << fuzz::FormatSeed(
        {"what it shows", std::string(std::istreambuf_iterator<char>(input), {})});
    return 0;
  }

  const fs::path seeds = argv[1];
  const auto found = std::ranges::find(fuzz::Fuzzers(), seeds.stem().native(), &fuzz::Fuzzer::name);
  CHECK(found != fuzz::Fuzzers().end()) << "this program has no fuzzer for " << seeds;
  chosen = *found;
  WriteSeeds(seeds);
  absl::InitializeLog();
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  std::atexit([] {
    std::ofstream blocks("blocks");
    fuzz::WriteCoverage(blocks);
  });

  // The caller's flags come later, and win.
  static std::string max_length = absl::StrCat("-max_len=", chosen.max_bytes);
  argv[1] = max_length.data();
  return LLVMFuzzerRunDriver(&argc, &argv, RunOne);
}
