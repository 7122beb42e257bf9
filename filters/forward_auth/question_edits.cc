#include "filters/forward_auth/question_edits.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/url.h"
#include "filters/common/http_text.h"
#include "filters/variables/config.h"

namespace cuttle::filters::forward_auth {
namespace {

constexpr size_t kMaxSetHeaders = 64;

}  // namespace

QuestionEdits::QuestionEdits(const ConfigReader& in)
    : method_(in.String("method", "GET")), target_(variables::ReadHeaderText(in, "target")) {
  if (!IsHeaderName(method_) || method_ == "CONNECT") in.Fail("method", "is not a usable method");
  for (const ConfigReader& header : variables::ReadList(in, "setHeaders", kMaxSetHeaders)) {
    headers_.emplace_back(header.HeaderName("name"), variables::ReadHeaderText(header, "value"));
    if (!IsEditableHeader(headers_.back().first)) {
      header.Fail("name", "is not a header that a filter can set");
    }
  }
}

void QuestionEdits::Apply(variables::Scope& scope, Question& question) const {
  question.method = method_;
  if (!target_.empty()) {
    const Url url = Url::Split(question.url);
    const std::string target =
        absl::StrReplaceAll(variables::EscapeUrl(scope.Expand(target_)), {{"#", "%23"}});
    question.url =
        absl::StrCat(url.scheme, "://", url.authority, target.starts_with('/') ? "" : "/", target);
  }
  for (const auto& [name, text] : headers_) {
    // Some servers read '_' as '-', and would take the client's spelling for ours.
    const std::string dashed = absl::StrReplaceAll(name, {{"_", "-"}});
    std::erase_if(question.headers, [&](const auto& header) {
      return header.first.size() == dashed.size() &&
             absl::StrReplaceAll(header.first, {{"_", "-"}}) == dashed;
    });
    std::string value = variables::EscapeControls(scope.Expand(text));
    if (!value.empty()) question.headers.emplace_back(name, std::move(value));
  }
}

}  // namespace cuttle::filters::forward_auth
