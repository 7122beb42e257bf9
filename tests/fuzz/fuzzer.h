#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// A fuzzer takes any bytes, gives them to the product, and CHECKs what must hold of the result:
//
//   const bool kRegistered = Register({"path", FuzzPath});
//
// Its seeds are NAME.seeds, beside its source. engine.cc mutates them, and replay.cc runs them as
// they are.
namespace cuttle::fuzz {

struct Fuzzer {
  std::string_view name;
  void (*run)(std::string_view input);
  size_t max_bytes = 4096;
  // For inputs whose structure few changes of bytes would survive.
  std::string (*mutate)(std::string_view input, uint32_t seed) = nullptr;
};

bool Register(const Fuzzer& fuzzer);
// Those of this program.
const std::vector<Fuzzer>& Fuzzers();

// Whether the input is a seed as it was written, which may be held to what its author expected.
inline bool replaying = false;

struct Seed {
  std::string name;
  std::string input;
};

// In a file, each seed follows a line "## NAME". It has C's escapes, and a backslash at the end of
// a line takes the line break away.
std::vector<Seed> ReadSeeds(const std::filesystem::path& file);
std::string FormatSeed(const Seed& seed);

}  // namespace cuttle::fuzz
