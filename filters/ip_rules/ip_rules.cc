// Answers 403 to clients outside an allow list or inside a deny list.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/ip.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"

namespace cuttle::filters::ip_rules {
namespace {

class IpSet {
 public:
  IpSet(const ConfigReader& in, std::string_view key) {
    std::vector<IpRange> given;
    for (const std::string& text : in.Strings(key)) {
      const std::optional<IpRange> range = IpRange::Parse(text);
      if (!range) {
        in.Fail(absl::StrCat(key, "[", given.size(), "]"),
                "must be an IP address, a block such as 10.0.0.0/8 or a range such as "
                "10.0.0.1-10.0.0.9");
        return;
      }
      given.push_back(*range);
    }
    std::ranges::sort(given, {}, &IpRange::first);
    for (const IpRange& range : given) {
      if (!ranges_.empty() && range.first <= ranges_.back().last) {
        ranges_.back().last = std::max(ranges_.back().last, range.last);
      } else {
        ranges_.push_back(range);
      }
    }
  }

  [[nodiscard]] bool Contains(const Ip& ip) const {
    const auto range = std::ranges::lower_bound(ranges_, ip, {}, &IpRange::last);
    return range != ranges_.end() && range->first <= ip;
  }

 private:
  // Sorted, and apart from each other.
  std::vector<IpRange> ranges_;
};

class IpRules : public Configured<IpRules> {
 public:
  IpRules(sdk::Config config, const ConfigReader& in)
      : allow_all_(!in.Has("allow")),
        allow_(in, "allow"),
        deny_(in, "deny"),
        format_(ReadErrorFormat(in)),
        refused_(config.Counter("refused_total", "Requests refused for their client's address.")) {}

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    const std::optional<Ip> client = Ip::Parse(x.Get(CUTTLE_CLIENT_ADDRESS));
    if (client && !deny_.Contains(*client) && (allow_all_ || allow_.Contains(*client))) {
      return sdk::kContinue;
    }
    refused_.Add();
    return ReplyError(x, format_, {403, "forbidden", "Client address not allowed"});
  }

 private:
  bool allow_all_;
  IpSet allow_;
  IpSet deny_;
  ErrorFormat format_;
  sdk::Metric refused_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<IpRules>(host); }

}  // namespace cuttle::filters::ip_rules
