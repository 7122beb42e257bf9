#include "filters/rate_limit/key.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/random/random.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/ip.h"
#include "filters/auth/digest.h"
#include "filters/common/http_text.h"
#include "filters/common/principal.h"

namespace cuttle::filters::rate_limit {
namespace {

// Route, rule, client, header, principal, and who authenticated it. One that plays no part is
// empty.
using Parts = std::array<std::string_view, 6>;

}  // namespace

KeyMaker::KeyMaker(const ConfigReader& in)
    : header_(in.HeaderName("header")),
      ipv4_prefix_(in.Int("ipv4Prefix", 32, 0, 32)),
      ipv6_prefix_(in.Int("ipv6Prefix", 64, 0, 128)) {
  bool by_header = false;
  const std::vector<std::string> by = in.Strings("by", {"route"});
  for (size_t i = 0; i < by.size(); ++i) {
    if (by[i] == "route") {
      route_ = true;
    } else if (by[i] == "rule") {
      route_ = rule_ = true;
    } else if (by[i] == "clientAddress") {
      client_ = true;
    } else if (by[i] == "header") {
      by_header = true;
    } else if (by[i] == "principal") {
      principal_ = true;
    } else {
      in.Fail(absl::StrCat("by[", i, "]"),
              "must be one of route, rule, clientAddress, header, principal");
    }
  }
  authenticator_ = principal_ || !in.Strings("principals").empty();
  if (by_header && header_.empty()) in.Fail("header", "is required, as `by` has header");
  if (!by_header && !header_.empty()) in.Fail("header", "has no effect unless `by` has header");
  if (by_header && header_ != "host" && !IsEditableHeader(header_)) {
    in.Fail("header", "describes one hop, and is hidden from filters");
  }
}

std::string_view KeyMaker::HeaderValue(sdk::Exchange x) const {
  if (header_ == "host") return x.Get(CUTTLE_HOST);
  const std::string_view value = x.request().Get(header_).value_or("");
  if (!absl::StrContains(value, ',')) return value;
  // A backend may read only one of several fields, so the others would buy a new bucket each time.
  const auto fields = std::ranges::count_if(x.request().All(), [&](const sdk::Header& header) {
    return absl::EqualsIgnoreCase(header.name, header_);
  });
  return fields == 1 ? value : "";
}

template <typename Use>
auto KeyMaker::WithParts(sdk::Exchange x, Use use) const {
  std::array<char, 16> network = {};
  size_t network_size = 0;
  if (const auto ip = client_ ? Ip::Parse(x.Get(CUTTLE_CLIENT_ADDRESS)) : std::nullopt) {
    const __uint128_t bits = ip->First(ip->v6 ? ipv6_prefix_ : ipv4_prefix_).bits;
    network_size = ip->width() / 8;
    for (size_t i = 0; i < network_size; ++i) network[i] = static_cast<char>(bits >> (8 * i));
  }
  return use(Parts{route_ ? x.Get(CUTTLE_ROUTE) : "", rule_ ? x.Get(CUTTLE_RULE) : "",
                   std::string_view(network.data(), network_size),
                   header_.empty() ? "" : HeaderValue(x),
                   principal_ ? x.Attribute(kPrincipalIdAttribute).value_or("") : "",
                   authenticator_ ? x.Attribute(kAuthenticatedByAttribute).value_or("") : ""});
}

uint64_t KeyMaker::Hash(sdk::Exchange x) const {
  static const uint64_t salt = absl::BitGen()();
  return WithParts(x, [](const Parts& parts) { return absl::HashOf(salt, parts); });
}

// Proxies of two versions count together during an upgrade, so this form must stay.
std::string KeyMaker::Digest(sdk::Exchange x) const {
  const auth::Digest digest = WithParts(x, [](const Parts& parts) {
    return auth::DigestOf(std::span(parts).first(parts.size() - (parts.back().empty() ? 1 : 0)));
  });
  return absl::WebSafeBase64Escape({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace cuttle::filters::rate_limit
