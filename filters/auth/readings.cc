#include "filters/auth/readings.h"

#include "absl/strings/str_split.h"

namespace cuttle::filters::auth {
namespace {

std::vector<std::string_view> OwnAndOthers(std::string_view own, std::string_view others) {
  std::vector<std::string_view> readings = {own};
  for (const std::string_view other : absl::StrSplit(others, ' ', absl::SkipEmpty())) {
    if (other != own) readings.push_back(other);
  }
  return readings;
}

}  // namespace

std::vector<std::string_view> PathReadingsOf(sdk::Exchange x) {
  return OwnAndOthers(x.Get(CUTTLE_PATH), x.Get(CUTTLE_PATH_READINGS));
}

std::vector<std::string_view> MethodReadingsOf(sdk::Exchange x) {
  return OwnAndOthers(x.Get(CUTTLE_METHOD), x.Get(CUTTLE_METHOD_READINGS));
}

std::vector<std::string_view> RewrittenPathsOf(sdk::Exchange x) {
  return absl::StrSplit(
      x.Attribute(kRewrittenPathsAttribute).value_or(x.Get(CUTTLE_REWRITTEN_PATHS)), ' ',
      absl::SkipEmpty());
}

std::vector<Reading> ReadingsOf(sdk::Exchange x) {
  const std::vector<std::string_view> paths = PathReadingsOf(x);
  std::vector<Reading> readings;
  for (const std::string_view method : MethodReadingsOf(x)) {
    for (const std::string_view path : paths) readings.push_back({method, path});
  }
  return readings;
}

}  // namespace cuttle::filters::auth
