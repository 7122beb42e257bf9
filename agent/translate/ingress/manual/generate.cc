// Rewrites the tables of annotations and ConfigMap keys in the manual. Outside `bazel run` it only
// checks them.

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/translate/ingress/catalog.h"
#include "common/file.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kPage = "docs/reference/ingress-options.md";

using Family = std::span<const OptionInfo> OptionGroup::*;

// Neighbours with the same text share a row.
std::string Table(std::string_view columns, const std::vector<OptionInfo>& options) {
  std::string table = absl::StrCat(columns, "\n| --- | --- |\n");
  std::vector<std::string> names;
  for (size_t i = 0; i < options.size(); ++i) {
    const OptionInfo& info = options[i];
    const bool closes = info.support == OptionInfo::kUnsupported && info.guard;
    names.push_back(absl::StrCat("`", info.name, "`", closes ? " (500)" : ""));
    if (i + 1 < options.size() && options[i + 1].doc == info.doc) continue;
    absl::StrAppend(&table, "| ", absl::StrJoin(names, ", "), " | ", info.doc, " |\n");
    names.clear();
  }
  return table + "\n";
}

std::string Sections(Family family, std::string_view noun) {
  std::string sections;
  size_t honoured = 0;
  std::vector<OptionInfo> tuning;
  std::vector<OptionInfo> unsupported;
  for (const OptionGroup& group : AllOptionGroups()) {
    std::vector<OptionInfo> own;
    for (const OptionInfo& info : group.*family) {
      const bool tunes = info.support == OptionInfo::kTuning;
      (info.support == OptionInfo::kHonoured ? own : tunes ? tuning : unsupported).push_back(info);
    }
    honoured += own.size();
    absl::StrAppend(&sections, "### ", group.title, "\n\n",
                    Table(absl::StrCat("| ", noun, " | Effect |"), own));
  }
  return absl::StrCat("Of ", honoured + tuning.size() + unsupported.size(), ", Cuttle acts on ",
                      honoured, ". Another ", tuning.size(), " only tune nginx, and ",
                      unsupported.size(), " are not supported.\n\n", sections,
                      "### Accepted, with nothing to do\n\n",
                      Table(absl::StrCat("| ", noun, " | Why |"), tuning), "### Not supported\n\n",
                      Table(absl::StrCat("| ", noun, " | Why |"), unsupported));
}

void Fill(std::string_view name, const std::string& content, std::string& page) {
  const std::string marker = absl::StrCat("<!-- options: ", name, " -->\n");
  const size_t end = page.find("<!-- end -->", page.find(marker));
  CHECK(end != std::string::npos) << kPage << " lacks " << marker;
  const size_t start = page.find(marker) + marker.size();
  page.replace(start, end - start, content);
}

int Generate() {
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  if (workspace != nullptr) std::filesystem::current_path(workspace);
  const std::string old = ReadFile(kPage).value();
  std::string page = old;
  Fill("annotations", Sections(&OptionGroup::annotations, "Annotation"), page);
  Fill("keys", Sections(&OptionGroup::config_keys, "Key"), page);
  if (page == old) return EXIT_SUCCESS;
  if (workspace == nullptr) {
    std::cerr << kPage << " is out of date: run deploy/manifests/generate\n";
    return EXIT_FAILURE;
  }
  CHECK_OK(ReplaceFile(kPage, page, 0644));
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace cuttle::translate::ingress

int main() { return cuttle::translate::ingress::Generate(); }
