#include "filters/error_pages/selector.h"

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "filters/error_pages/causes.h"

namespace cuttle::filters::error_pages {
namespace {

Statuses ReadStatuses(const ConfigReader& in) {
  Statuses statuses;
  if (!in.Has("statuses")) return statuses.set();
  const json::Node& items = in.Raw("statuses");
  if (!items.is_list() || items.children.empty()) {
    in.Fail("statuses", "must be a list that is not empty");
    return statuses;
  }
  for (size_t i = 0; i < items.children.size(); ++i) {
    const json::Node& item = items.children[i];
    const std::string_view text =
        item.type == json::Node::Type::kInteger ? item.text : item.string();
    const size_t dash = text.find('-');
    int first = 0;
    int last = 0;
    // With no dash, both parts are the whole.
    if (!absl::SimpleAtoi(text.substr(0, dash), &first) ||
        !absl::SimpleAtoi(text.substr(dash + 1), &last) || first < kFirstStatus || first > last ||
        last > kLastStatus) {
      in.Fail(absl::StrCat("statuses[", i, "]"),
              "must be a status from 200 to 599, or a range such as \"500-599\"");
      break;
    }
    for (int status = first; status <= last; ++status) statuses.set(status);
  }
  return statuses;
}

}  // namespace

Selector::Selector(const ConfigReader& in)
    : statuses_(ReadStatuses(in)), causes_(in.Strings("causes")) {
  if (!in.Has("statuses") && causes_.empty()) in.Fail("", "needs statuses or causes");
  for (size_t i = 0; i < causes_.size(); ++i) {
    if (absl::c_linear_search(kCauses, causes_[i])) continue;
    in.Fail(absl::StrCat("causes[", i, "]"),
            absl::StrCat("must be one of ", absl::StrJoin(kCauses, ", ")));
  }
}

bool Selector::Fits(int status, std::string_view cause) const {
  const std::string_view side = cause.empty() ? "backend" : "gateway";
  return statuses_[status] && (causes_.empty() || absl::c_linear_search(causes_, side) ||
                               absl::c_linear_search(causes_, cause));
}

}  // namespace cuttle::filters::error_pages
