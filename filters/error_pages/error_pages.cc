// Gives a fixed reply, or replaces the bodies of responses by status and cause.

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/common/representation.h"
#include "filters/error_pages/causes.h"

namespace cuttle::filters::error_pages {
namespace {

constexpr int kFirstStatus = 200;
constexpr int kLastStatus = 599;
constexpr size_t kMaxBodyBytes = 1 << 20;
constexpr size_t kMaxHeaders = 64;

constexpr auto kHeadersOfTheOldBody = std::to_array<std::string_view>(
    {"content-disposition", "content-encoding", "content-language", "content-location",
     "content-range", "content-type", "etag", "last-modified"});

bool AllowsBody(int status) { return status != 204 && status != 205 && status != 304; }

struct Content {
  explicit Content(const ConfigReader& in)
      : status(in.Int("status", 0, kFirstStatus, kLastStatus)), body(in.String("body")) {
    if (body.size() > kMaxBodyBytes) in.Fail("body", "must be at most 1 MiB");
    if (!body.empty() && !AllowsBody(status)) in.Fail("body", "must be empty with this status");
    std::string type = in.HeaderValue("contentType", "text/plain; charset=utf-8");
    if (!type.empty()) headers.emplace_back("content-type", std::move(type));

    const ConfigReader given = in.Object("headers");
    const std::vector<std::string> names = given.Keys();
    if (names.size() > kMaxHeaders) in.Fail("headers", "must have at most 64 names");
    for (const std::string& name : names) {
      if (!IsEditableHeader(name)) given.Fail(name, "is not a header that can be set");
      if (absl::EqualsIgnoreCase(name, "content-type")) given.Fail(name, "use contentType instead");
      headers.emplace_back(name, given.HeaderValue(name));
      if (absl::EqualsIgnoreCase(name, "location") && HasPlaceholder(headers.back().second)) {
        given.Fail(name, kNoPlaceholders);
      }
    }
  }

  // Zero if none was given.
  int status;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

using Statuses = std::bitset<kLastStatus + 1>;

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

struct Page {
  explicit Page(const ConfigReader& in)
      : statuses(ReadStatuses(in)), causes(in.Strings("causes")), content(in) {
    if (!in.Has("statuses") && causes.empty()) in.Fail("", "needs statuses or causes");
    for (size_t i = 0; i < causes.size(); ++i) {
      if (absl::c_linear_search(kCauses, causes[i])) continue;
      in.Fail(absl::StrCat("causes[", i, "]"),
              absl::StrCat("must be one of ", absl::StrJoin(kCauses, ", ")));
    }
  }

  [[nodiscard]] bool Fits(int status, std::string_view cause) const {
    const std::string_view side = cause.empty() ? "backend" : "gateway";
    return statuses[status] && (causes.empty() || absl::c_linear_search(causes, side) ||
                                absl::c_linear_search(causes, cause));
  }

  Statuses statuses;
  std::vector<std::string> causes;
  Content content;
};

sdk::Verdict Replace(sdk::Exchange x, const Content& content) {
  if (!AllowsBody(content.status == 0 ? x.status() : content.status) && !content.body.empty()) {
    return sdk::kContinue;
  }
  const sdk::Fields response = x.response();
  for (const std::string_view name : kHeadersOfTheBytes) response.Remove(name);
  for (const std::string_view name : kHeadersOfTheOldBody) response.Remove(name);
  for (const auto& [name, value] : content.headers) {
    if (!response.Set(name, value)) return sdk::kFail;
  }
  if (content.status != 0 && !x.SetStatus(content.status)) return sdk::kFail;
  return x.SetBody(content.body) ? sdk::kContinue : sdk::kFail;
}

class ErrorPages : public Configured<ErrorPages> {
 public:
  struct State {
    bool replied = false;
  };

  ErrorPages(sdk::Config /*config*/, const ConfigReader& in) {
    if (in.Has("reply")) reply_.emplace(in.Object("reply"));
    for (const ConfigReader& page : in.Objects("pages")) pages_.emplace_back(page);
    if (!reply_ && pages_.empty()) in.Fail("", "needs reply or pages");
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    if (!reply_) return sdk::kContinue;
    x.state<State>().replied = true;
    std::vector<sdk::Header> headers;
    headers.reserve(reply_->headers.size());
    for (const auto& [name, value] : reply_->headers) headers.push_back({name, value});
    return x.Reply(reply_->status == 0 ? 200 : reply_->status, headers, reply_->body);
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    const int status = x.status();
    if (status < kFirstStatus || status > kLastStatus) return sdk::kContinue;
    const std::string_view cause = x.Get(CUTTLE_CAUSE);
    const auto page =
        std::ranges::find_if(pages_, [&](const Page& p) { return p.Fits(status, cause); });
    if (page == pages_.end() || x.state<State>().replied ||
        IsGrpc(x.request().Get("content-type").value_or(""))) {
      return sdk::kContinue;
    }
    return Replace(x, page->content);
  }

 private:
  std::optional<Content> reply_;
  std::vector<Page> pages_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<ErrorPages>(host); }

}  // namespace cuttle::filters::error_pages
