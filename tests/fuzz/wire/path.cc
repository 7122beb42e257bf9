// A request's target. A normal path stays as it is, and names what the original named.

#include <optional>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "proxy/http/message.h"
#include "proxy/http/path_readings.h"
#include "proxy/http/target.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

std::string Unescape(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    int byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      CHECK(i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
            absl::ascii_isxdigit(text[i + 2]) && absl::SimpleHexAtoi(text.substr(i + 1, 2), &byte));
      i += 2;
    }
    CHECK_NE(byte, 0);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// The file that a backend would open. That of a folder ends with an empty name.
std::vector<std::string> Resolve(std::string_view path) {
  std::vector<std::string> names;
  bool folder = false;
  for (const std::string_view segment : absl::StrSplit(path, '/')) {
    std::string name = Unescape(segment);
    folder = name.empty() || name == "." || name == "..";
    if (name == ".." && !names.empty()) names.pop_back();
    if (!folder) names.push_back(std::move(name));
  }
  if (folder) names.emplace_back();
  return names;
}

void FuzzPath(std::string_view input) {
  http::Arena arena;
  http::RequestHead head;
  head.SetTarget(input);
  if (const auto value = http::FindParameter(head.query, "key", arena)) {
    CHECK_LT(value->size(), head.query.size());
  }

  const std::optional<std::string_view> normal = http::NormalizePath(head.path, arena);
  if (!normal) return;
  CHECK(http::NormalizePath(*normal, arena) == normal) << *normal;
  CHECK(std::ranges::all_of(*normal, absl::ascii_isgraph)) << *normal;
  CHECK_EQ(normal->find_first_of("?#\\"), normal->npos) << *normal;

  const std::string_view raw = http::RemoveDotSegments(head.path, arena);
  CHECK(http::NormalizePath(raw, arena) == normal) << raw;
  CHECK_EQ(http::RestoreSpelling(*normal, 0, {*normal, raw}, arena), raw);
  for (const http::PathReading& reading : http::kPathReadings) {
    const std::string read = reading.Of(raw);
    CHECK(http::NormalizePath(read, arena).has_value()) << read;
    CHECK(read == raw || !http::HasOneReading(raw)) << read;
  }

  // Routes take these segments at their word.
  std::vector<std::string> names;
  for (std::string_view rest = *normal; !rest.empty();) {
    names.push_back(Unescape(http::TakeSegment(rest)));
  }
  CHECK(names == Resolve(head.path)) << *normal;
  CHECK_EQ(http::HasEncodedSlash(*normal), std::ranges::any_of(names, [](const std::string& name) {
             return absl::StrContains(name, '/') || absl::StrContains(name, '\\');
           }));
}

const bool kPathRegistered = Register({"path", FuzzPath, /*max_bytes=*/1024});

}  // namespace
}  // namespace cuttle::fuzz
