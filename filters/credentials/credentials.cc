// Hides credentials from the filters that follow, and from the backend. The agent puts it between
// the filters of different owners: see agent/translate/core/routes/credentials.h.

#include <algorithm>
#include <string>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::credentials {
namespace {

class Credentials : public Configured<Credentials> {
 public:
  Credentials(sdk::Config /*config*/, const ConfigReader& in) {
    restore_ = in.Bool("restore", false);
    headers_ = in.Strings("headers");
    // No filter or backend sees the others anyway.
    std::erase_if(headers_, [](std::string_view name) { return !IsEditableHeader(name); });
    cookies_ = in.Strings("cookies");
    parameters_ = in.Strings("queryParameters");
    if (in.Keys().empty()) in.Fail("", "has nothing to withhold or to restore");
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    return !restore_ || x.RestoreWithheld() ? Withhold(x) : sdk::kFail;
  }

  // The filters that follow can read the request now too. A guard may have answered it while the
  // credentials were in place.
  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const { return Withhold(x); }

 private:
  [[nodiscard]] sdk::Verdict Withhold(sdk::Exchange x) const {
    const auto withhold = [&](int32_t kind, const std::vector<std::string>& names) {
      return std::ranges::all_of(names,
                                 [&](std::string_view name) { return x.Withhold(kind, name); });
    };
    const bool done = withhold(CUTTLE_WITHHOLD_HEADER, headers_) &&
                      withhold(CUTTLE_WITHHOLD_COOKIE, cookies_) &&
                      withhold(CUTTLE_WITHHOLD_QUERY_PARAMETER, parameters_);
    return done ? sdk::kContinue : sdk::kFail;
  }

  // First put back what an earlier one has withheld.
  bool restore_ = false;
  std::vector<std::string> headers_;
  std::vector<std::string> cookies_;
  std::vector<std::string> parameters_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Credentials>(host); }

}  // namespace cuttle::filters::credentials
