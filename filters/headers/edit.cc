#include "filters/headers/edit.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "common/url.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::headers {
namespace {

constexpr int64_t kCentury = int64_t{100} * 366 * 24 * 3600;

void RemoveWithPrefix(sdk::Fields fields, std::string_view prefix) {
  for (const sdk::Header& header : fields.All()) {
    if (absl::StartsWithIgnoreCase(header.name, prefix)) fields.Remove(header.name);
  }
}

}  // namespace

Edit::Edit(const ConfigReader& in, Side side)
    : side_(side),
      action_(in.Enum<Action>("action", {{"set", Action::kSet},
                                         {"add", Action::kAdd},
                                         {"remove", Action::kRemove},
                                         {"hide", Action::kHide}})),
      name_(in.String("name")),
      value_(variables::ReadHeaderText(in, "value")),
      when_(in) {
  in.Require("name");
  const bool removes = action_ == Action::kRemove || action_ == Action::kHide;
  is_host_ =
      side == Side::kRequest && action_ == Action::kSet && absl::EqualsIgnoreCase(name_, "host");
  if (!is_host_ && !IsEditableHeader(name_)) {
    in.Fail("name", "must name a header, and not one of a single hop, such as Connection");
  }
  if (is_host_ && value_.constant() && !HostOf(*value_.constant())) {
    in.Fail("value", "must be a host, with or without a port");
  }
  is_prefix_ = removes && name_.ends_with('*');
  if (is_prefix_) name_.pop_back();
  if (removes && (in.Has("value") || in.Has("secondsFromNow"))) {
    in.Fail("", "removes the header, so it cannot have a value");
  }
  if (side == Side::kResponse) {
    ReadResponseKeys(in);
  } else if (action_ == Action::kHide) {
    in.Fail("action", "hide is for responses (use remove)");
  }
}

void Edit::ReadResponseKeys(const ConfigReader& in) {
  const json::Node& statuses = in.Raw("statuses");
  for (const json::Node& status : statuses.children) {
    statuses_.push_back(std::clamp<int64_t>(status.integer(), 0, 600));
  }
  const auto is_status = [](int status) { return status >= 100 && status <= 599; };
  if (in.Has("statuses") && !(statuses.is_list() && std::ranges::all_of(statuses_, is_status))) {
    in.Fail("statuses", "must be a list of numbers from 100 to 599");
  }
  content_types_ = in.Strings("contentTypes");
  if (!in.Has("secondsFromNow")) return;
  seconds_from_now_ = in.Int("secondsFromNow", 0, -kCentury, kCentury);
  if (in.Has("value")) in.Fail("", "may have value or secondsFromNow, not both");
}

bool Edit::FitsResponse(sdk::Exchange x) const {
  if (action_ == Action::kHide && !x.Get(CUTTLE_CAUSE).empty()) return false;
  if (!statuses_.empty() && !absl::c_linear_search(statuses_, x.status())) return false;
  if (content_types_.empty()) return true;
  const std::string_view value = x.response().Get("content-type").value_or("");
  const std::string_view type = absl::StripAsciiWhitespace(value.substr(0, value.find(';')));
  return std::ranges::any_of(
      content_types_, [&](const std::string& one) { return absl::EqualsIgnoreCase(one, type); });
}

std::optional<std::string_view> Edit::Evaluate(sdk::Exchange x, variables::Scope& scope,
                                               std::string& buffer) const {
  if (side_ == Side::kResponse && !FitsResponse(x)) return std::nullopt;
  if (!when_.empty() && !when_.Hold(scope)) return std::nullopt;
  if (seconds_from_now_) {
    return buffer = absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT",
                                     absl::Now() + absl::Seconds(*seconds_from_now_),
                                     absl::UTCTimeZone());
  }
  if (const std::optional<std::string_view> constant = value_.constant()) return constant;
  const std::string_view value = scope.Expand(value_, buffer);
  if (IsHeaderValue(value)) return value;
  return buffer = variables::EscapeControls(value);
}

bool Edit::Apply(sdk::Exchange x, std::string_view value) const {
  if (is_host_) return value.empty() || x.Set(CUTTLE_BACKEND_AUTHORITY, value);
  const sdk::Fields fields = side_ == Side::kRequest ? x.request() : x.response();
  if (action_ == Action::kAdd) return value.empty() || fields.Add(name_, value);
  if (!value.empty()) return fields.Set(name_, value);
  if (is_prefix_) {
    RemoveWithPrefix(fields, name_);
  } else {
    fields.Remove(name_);
  }
  return true;
}

}  // namespace cuttle::filters::headers
