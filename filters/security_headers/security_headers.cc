// Adds HSTS, CSP and the like to responses.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/common/entries.h"

namespace cuttle::filters::security_headers {
namespace {

struct Setting {
  std::string_view key;
  std::string_view header;
  std::string_view fallback;
};

constexpr auto kSettings = std::to_array<Setting>({
    {"hsts", "strict-transport-security", "max-age=31536000; includeSubDomains"},
    {"csp", "content-security-policy", "default-src 'self'"},
    {"frameOptions", "x-frame-options", "DENY"},
    {"contentTypeOptions", "x-content-type-options", "nosniff"},
    {"xssProtection", "x-xss-protection", "1; mode=block"},
    {"referrerPolicy", "referrer-policy", "strict-origin-when-cross-origin"},
    {"permissionsPolicy", "permissions-policy", ""},
});

class SecurityHeaders : public Configured<SecurityHeaders> {
 public:
  SecurityHeaders(sdk::Config /*config*/, const ConfigReader& in) {
    for (const auto& [key, header, fallback] : kSettings) {
      std::string value = in.HeaderValue(key, fallback);
      if (!value.empty()) headers_.emplace_back(header, std::move(value));
    }
    overwrite_ = in.Bool("overwrite", false);
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    const sdk::Fields response = x.response();
    for (const auto& [name, value] : headers_) {
      if ((overwrite_ || !response.Get(name)) && !response.Set(name, value)) return sdk::kFail;
    }
    return sdk::kContinue;
  }

 private:
  std::vector<std::pair<std::string_view, std::string>> headers_;
  bool overwrite_ = false;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<SecurityHeaders>(host); }

}  // namespace cuttle::filters::security_headers
