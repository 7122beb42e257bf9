#include "agent/model/document.h"

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/parsers.h"
#include "common/text.h"

namespace cuttle::model {

absl::StatusOr<std::vector<LenientDocument>> ParseLeniently(std::string_view text) {
  if (text.size() > kMaxFileBytes) {
    return ErrorAt(1, absl::StrCat("the file is over the limit of ", kMaxFileBytes >> 20,
                                   " MiB. Split it into several"));
  }
  ABSL_ASSIGN_OR_RETURN(const std::string clean, DecodeText(text));

  const std::string_view start = absl::StripLeadingAsciiWhitespace(clean);
  if (!start.starts_with('{') && !start.starts_with('[')) return ParseYamlStream(clean);

  // YAML's flow style opens the same way, and only it leaves a first key without quotes.
  absl::StatusOr<std::vector<LenientDocument>> json = ParseJsonStream(clean);
  if (json.ok()) return json;
  absl::StatusOr<std::vector<LenientDocument>> yaml = ParseYamlStream(clean);
  const size_t first = start.find_first_not_of("{[ \t\n");
  const bool looks_like_json = first == std::string_view::npos || start[first] == '"';
  return yaml.ok() || !looks_like_json ? std::move(yaml) : std::move(json);
}

absl::StatusOr<std::vector<Node>> ParseDocuments(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(std::vector<LenientDocument> parsed, ParseLeniently(text));
  std::vector<Node> documents;
  documents.reserve(parsed.size());
  for (auto& [root, flaw] : parsed) {
    if (!flaw.ok()) return flaw;
    documents.push_back(std::move(root));
  }
  return documents;
}

}  // namespace cuttle::model
