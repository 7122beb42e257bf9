// Answers 403 to clients outside an allow list, inside a deny list, or denied by ordered rules.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "common/ip.h"
#include "filters/auth/gate.h"
#include "filters/auth/ip_set.h"
#include "filters/auth/readings.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"

namespace cuttle::filters::ip_rules {
namespace {

constexpr size_t kMaxRules = 256;

// From the strictest.
enum class Outcome { kDenied, kUndecided, kAllowed };

class Rule {
 public:
  explicit Rule(const ConfigReader& in)
      : outcome_(
            in.Enum<Outcome>("action", {{"deny", Outcome::kDenied}, {"allow", Outcome::kAllowed}})),
        any_address_(!in.Has("addresses")),
        addresses_(in, "addresses"),
        any_method_(!in.Has("methods")),
        methods_(in.Strings("methods")),
        except_methods_(in.Strings("exceptMethods")) {
    in.Require("action");
  }

  [[nodiscard]] Outcome outcome() const { return outcome_; }
  [[nodiscard]] bool Fits(const Ip& client, std::string_view method) const {
    return (any_address_ || addresses_.Contains(client)) &&
           (any_method_ || Lists(methods_, method)) && !Lists(except_methods_, method);
  }

 private:
  static bool Lists(const std::vector<std::string>& methods, std::string_view method) {
    return absl::c_linear_search(methods, method) ||
           (method == "HEAD" && absl::c_linear_search(methods, "GET"));
  }

  Outcome outcome_;
  bool any_address_;
  auth::IpSet addresses_;
  bool any_method_;
  std::vector<std::string> methods_;
  std::vector<std::string> except_methods_;
};

class IpRules : public Configured<IpRules> {
 public:
  IpRules(sdk::Config config, const ConfigReader& in)
      : allow_all_(!in.Has("allow")),
        allow_(in, "allow"),
        deny_(in, "deny"),
        sufficient_(in.Enum<bool>("mode", {{"required", false}, {"sufficient", true}})),
        format_(ReadErrorFormat(in)),
        refused_(config.Counter("refused_total", "Requests refused for their client's address.")) {
    if (in.Raw("rules").children.size() > kMaxRules) {
      in.Fail("rules", absl::StrCat("may have at most ", kMaxRules, " items"));
      return;
    }
    for (const ConfigReader& rule : in.Objects("rules")) rules_.emplace_back(rule);
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    const Outcome outcome = Judge(x);
    if (sufficient_ && outcome == Outcome::kAllowed) {
      x.SetAttribute(auth::kSettledAttribute, "true");
    }
    if (sufficient_ || outcome != Outcome::kDenied) return sdk::kContinue;
    refused_.Add();
    return ReplyError(x, format_, {403, "forbidden", "Client address not allowed"});
  }

 private:
  [[nodiscard]] Outcome Judge(sdk::Exchange x) const {
    const std::optional<Ip> client = Ip::Parse(x.Get(CUTTLE_CLIENT_ADDRESS));
    if (!client || deny_.Contains(*client) || (!allow_all_ && !allow_.Contains(*client))) {
      return Outcome::kDenied;
    }
    const Outcome by_lists = allow_all_ ? Outcome::kUndecided : Outcome::kAllowed;
    if (rules_.empty()) return by_lists;
    Outcome strictest = Outcome::kAllowed;
    for (const std::string_view method : auth::MethodReadingsOf(x)) {
      const auto first = std::ranges::find_if(
          rules_, [&](const Rule& rule) { return rule.Fits(*client, method); });
      strictest = std::min(strictest, first == rules_.end() ? by_lists : first->outcome());
    }
    return strictest;
  }

  bool allow_all_;
  auth::IpSet allow_;
  auth::IpSet deny_;
  std::vector<Rule> rules_;
  // It is the first of several ways to be admitted, so the following filters refuse in its place.
  bool sufficient_;
  ErrorFormat format_;
  sdk::Metric refused_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<IpRules>(host); }

}  // namespace cuttle::filters::ip_rules
