#include "agent/translate/ingress/guards/guards.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "agent/model/compose.h"
#include "agent/translate/ingress/guards/addresses.h"
#include "agent/translate/ingress/guards/basic_auth.h"
#include "agent/translate/ingress/guards/client_certificates.h"
#include "agent/translate/ingress/guards/external_auth.h"
#include "agent/translate/ingress/guards/limits.h"

namespace cuttle::translate::ingress {
namespace {

// It goes by the path of the rule, not that of a request. An empty value exempts none.
bool IsExemptFromAuth(const Location& location) {
  constexpr std::string_view kKey = "no-auth-locations";
  const OptionReader& config = location.server.config;
  if (!config.all().contains(kKey)) return location.path.starts_with(kAcmeChallengePath);
  return std::ranges::any_of(config.List(kKey), [&](std::string_view prefix) {
    return location.path.starts_with(prefix);
  });
}

}  // namespace

void AddGuards(Location& location, const KnownVariables& variables) {
  const bool exempt = IsExemptFromAuth(location);
  AddClientCertificateCheck(location, exempt);
  AddBlockedAddresses(location);

  const OptionReader annotations = location.annotations.Strict();
  const bool any = annotations.Word("satisfy", {"all", "any"}) == "any";
  std::optional<model::Node> basic;
  bool external = false;
  if (location.forwards()) {
    AddLimits(location);
    if (!exempt) basic = ReadBasicAuth(location);
    if (!exempt) external = AddExternalAuth(location, variables);
  }

  // With `satisfy: any`, each check but the last is sufficient, and only the last refuses.
  const model::Node sufficient = model::String("sufficient");
  if (std::optional<model::Node> addresses = ReadAddressRules(location)) {
    if (any && (basic || external)) model::Set(*addresses, "mode", sufficient);
    location.SetShared("ipRules.ingress", *std::move(addresses));
  }
  if (!basic) return;
  if (any && external) model::Set(*basic, "mode", sufficient);
  location.Set("basicAuth.ingress", *std::move(basic), annotations, "auth-secret");
  // The password goes last of all, since the auth service and variables may read it.
  if (!external || !AuthServiceSets(location, "authorization")) {
    location.request_headers.push_back({"Authorization", ""});
  }
}

}  // namespace cuttle::translate::ingress
