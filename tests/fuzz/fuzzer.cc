#include "tests/fuzz/fuzzer.h"

#include <fstream>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cuttle::fuzz {
namespace {

constexpr std::string_view kHeading = "## ";

std::vector<Fuzzer>& Registered() {
  static std::vector<Fuzzer> fuzzers;
  return fuzzers;
}

}  // namespace

bool Register(const Fuzzer& fuzzer) {
  Registered().push_back(fuzzer);
  return true;
}

const std::vector<Fuzzer>& Fuzzers() { return Registered(); }

std::vector<Seed> ReadSeeds(const std::filesystem::path& file) {
  std::vector<Seed> seeds;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(kHeading)) {
      seeds.push_back({.name = line.substr(kHeading.size())});
      continue;
    }
    // What comes before the first heading is for the reader.
    if (seeds.empty()) continue;
    const size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
    const bool joined = backslashes % 2 == 1;
    if (joined) line.pop_back();
    std::string bytes;
    std::string error;
    CHECK(absl::CUnescape(line, &bytes, &error)) << file << ": " << error << ": " << line;
    absl::StrAppend(&seeds.back().input, bytes, joined ? "" : "\n");
  }
  CHECK(!seeds.empty()) << file << " is missing, or has no seeds";
  return seeds;
}

std::string FormatSeed(const Seed& seed) {
  std::string text = absl::StrCat(kHeading, seed.name);
  for (const std::string_view line : absl::StrSplit(seed.input, '\n')) {
    std::string escaped = absl::CEscape(line);
    if (escaped.starts_with(kHeading)) escaped.replace(0, 1, "\\043");
    absl::StrAppend(&text, "\n", escaped);
  }
  return text + "\\\n";
}

}  // namespace cuttle::fuzz
