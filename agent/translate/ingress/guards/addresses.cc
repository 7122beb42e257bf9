#include "agent/translate/ingress/guards/addresses.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "common/ip.h"

namespace cuttle::translate::ingress {
namespace {

using model::Node;

// nginx's `allow` and `deny` directives, as the `rules` of ipRules.
class AddressRuleList {
 public:
  void Add(bool allow, Node addresses) {
    if (!addresses.children.empty()) Start(allow, std::move(addresses));
  }

  // Neighbours with the same action become one rule, which is one lookup.
  void Add(const std::vector<AddressRule>& directives) {
    for (auto next = directives.begin(); next != directives.end();) {
      const bool allow = next->allow;
      std::vector<std::string_view> ranges;
      for (; next != directives.end() && next->allow == allow; ++next) {
        if (next->range == "all") return Start(allow, Node());
        ranges.push_back(next->range);
      }
      Start(allow, model::StringList(ranges));
    }
  }

  // `key` is "methods" or "exceptMethods".
  void LimitTo(std::string_view key, const std::vector<std::string>& methods) {
    for (Node& rule : rules_) model::Set(rule, key, model::StringList(methods));
  }

  [[nodiscard]] const std::vector<Node>& rules() const { return rules_; }

 private:
  // Null `addresses` are all.
  void Start(bool allow, Node addresses) {
    Node rule = model::Map({{"action", model::String(allow ? "allow" : "deny")}});
    if (!addresses.is_null()) model::Set(rule, "addresses", std::move(addresses));
    rules_.push_back(std::move(rule));
  }

  std::vector<Node> rules_;
};

// An empty list is what a template leaves of a value that is missing. ingress-nginx refuses it too,
// but for the older name with no text at all, which charts do write for "everyone".
void RefuseEmptyLists(const OptionReader& annotations) {
  const auto is_blank = [&](std::string_view name) {
    return annotations.all().contains(name) && !annotations.Has(name);
  };
  const auto refuse = [&](std::string_view name) {
    annotations.Broken(name, "it is empty", "List the addresses, or remove it.");
  };
  constexpr std::string_view kOlder = "whitelist-source-range";
  if (is_blank("denylist-source-range")) refuse("denylist-source-range");
  if (annotations.Has("allowlist-source-range") || annotations.Has(kOlder)) return;
  if (is_blank("allowlist-source-range")) refuse("allowlist-source-range");
  if (is_blank(kOlder) && !annotations.all().find(kOlder)->second.empty()) refuse(kOlder);
}

Node ReadAllowList(const Location& location) {
  if (location.annotations.Has("allowlist-source-range")) {
    return ReadAddressList(location.annotations, "allowlist-source-range");
  }
  return ReadAddressList(location.Inherited("whitelist-source-range"), "whitelist-source-range");
}

}  // namespace

Node ReadAddressList(const OptionReader& options, std::string_view name) {
  const std::vector<std::string_view> items = options.List(name);
  if (items.empty() && options.Has(name)) options.Strict().BadValue(name, "a list of addresses");
  for (size_t i = 0; i < items.size(); ++i) {
    if (IpRange::ParseCidr(items[i])) continue;
    options.Broken(name, absl::StrCat("item ", i + 1, " is not an address or a CIDR block"),
                   "Write it as 10.0.0.0/8, with commas between the items.");
    return model::List({});
  }
  return model::StringList(items);
}

std::optional<Node> ReadAddressRules(Location& location) {
  AddressRuleList usual;
  if (location.forwards()) {
    RefuseEmptyLists(location.annotations);
    constexpr std::string_view kDenyList = "denylist-source-range";
    usual.Add(/*allow=*/false, ReadAddressList(location.Inherited(kDenyList), kDenyList));
    if (Node allowed = ReadAllowList(location); !allowed.children.empty()) {
      usual.Add(/*allow=*/true, std::move(allowed));
      usual.Add({{.allow = false, .range = "all"}});
    }
  }
  usual.Add(location.address_rules);

  AddressRuleList limited;
  if (const std::optional<MethodLimit>& limit = location.method_limit;
      limit && !limit->rules.empty()) {
    usual.LimitTo("methods", limit->except);
    limited.Add(limit->rules);
    limited.LimitTo("exceptMethods", limit->except);
  }
  std::vector<Node> rules = usual.rules();
  Append(limited.rules(), rules);
  if (rules.empty()) return std::nullopt;
  return model::Map(
      {{"rules", model::List(std::move(rules))}, {"errorFormat", model::String("text")}});
}

void AddBlockedAddresses(Location& location) {
  Node blocked = ReadAddressList(location.server.config, "block-cidrs");
  if (blocked.children.empty()) return;
  location.SetShared("ipRules.blocked", model::Map({{"deny", std::move(blocked)},
                                                    {"errorFormat", model::String("text")}}));
}

}  // namespace cuttle::translate::ingress
