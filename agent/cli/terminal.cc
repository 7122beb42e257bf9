#include "agent/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "agent/inspect/describe.h"
#include "common/text.h"
#include "google/protobuf/json/json.h"

namespace cuttle::cli {
namespace {

// A longer cell pushes its own row's others aside, and does not widen the column.
constexpr size_t kMaxColumn = 48;

bool WantsColour() {
  return isatty(STDOUT_FILENO) == 1 && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty() &&
         absl::NullSafeStringView(std::getenv("TERM")) != "dumb";
}

}  // namespace

std::string Paint(std::string_view text, Tone tone) {
  std::string safe = Printable(text);
  static const bool colour = WantsColour();
  constexpr std::string_view kCodes[] = {"", "1", "2", "32", "31"};
  if (!colour || tone == Tone::kPlain) return safe;
  return absl::StrCat("\x1b[", kCodes[static_cast<size_t>(tone)], "m", safe, "\x1b[0m");
}

void PrintLine(int indent, std::string_view text, Tone tone) {
  absl::PrintF("%*s%s\n", indent, "", Paint(text, tone));
}

void PrintHeading(std::string_view text) { absl::PrintF("\n%s\n", Paint(text, Tone::kStrong)); }

void PrintTable(int indent, const std::vector<std::vector<Cell>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<Cell>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].text.size() <= kMaxColumn) widths[i] = std::max(widths[i], row[i].text.size());
    }
  }
  for (const std::vector<Cell>& row : rows) {
    std::string line;
    size_t gap = indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string& text = row[i].text;
      if (!text.empty())
        absl::StrAppend(&line, std::string(std::exchange(gap, 0), ' '), Paint(text, row[i].tone));
      gap += widths[i] - std::min(widths[i], text.size()) + 2;
    }
    absl::PrintF("%s\n", line);
  }
}

void PrintProblems(const google::protobuf::RepeatedPtrField<v1::Problem>& problems) {
  for (const v1::Problem& problem : problems) {
    std::string line = Paint(inspect::NameOf(problem.object()), Tone::kBad);
    if (!problem.scope().empty()) absl::StrAppend(&line, " (", Paint(problem.scope()), ")");
    for (const std::string& part : {problem.condition(), problem.reason()}) {
      if (!part.empty()) absl::StrAppend(&line, "  ", Paint(part));
    }
    absl::PrintF("  %s\n", line);
    PrintLine(4, problem.message());
  }
}

void PrintJson(const google::protobuf::Message& message) {
  std::string json;
  CHECK_OK(google::protobuf::json::MessageToJsonString(
      message, &json, {.add_whitespace = true, .preserve_proto_field_names = true}));
  absl::PrintF("%s", json);
}

}  // namespace cuttle::cli
