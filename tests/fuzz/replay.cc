// Runs the seeds of this program's fuzzers, in any configuration and without libFuzzer.

#include <cstdlib>
#include <iostream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

class Replay : public testing::TestWithParam<Fuzzer> {};

TEST_P(Replay, Seeds) {
  replaying = true;
  const Fuzzer& fuzzer = GetParam();
  const char* const folder = std::getenv("SEEDS");
  ASSERT_NE(folder, nullptr);
  for (const Seed& seed : ReadSeeds(absl::StrCat(folder, "/", fuzzer.name, ".seeds"))) {
    // A failure ends the process, so this says where it was.
    std::cerr << "seed: " << seed.name << "\n";
    // With nothing after it, so that ASan sees a read past the end.
    const std::vector<char> input(seed.input.begin(), seed.input.end());
    fuzzer.run({input.data(), input.size()});
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzzers, Replay, testing::ValuesIn(Fuzzers()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace cuttle::fuzz
