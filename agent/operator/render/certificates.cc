#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "agent/model/contract.h"
#include "agent/operator/render/components.h"
#include "agent/publish/x509.h"
#include "openssl/err.h"
#include "openssl/x509v3.h"

namespace cuttle::lifecycle {
namespace {

namespace x509 = publish::x509;
using model::InfoOf;
using model::Kind;

constexpr std::string_view kCaSecret = "cuttle-ca";
// On the agents' Secret: when the last step of a change of CA was taken.
constexpr std::string_view kSteppedAt = "cuttle.dev/stepped-at";
constexpr absl::Duration kDefaultDelay = absl::Minutes(5);
constexpr absl::Duration kExpiryWarning = absl::Hours(24 * 30);
constexpr absl::Duration kRenewalCheck = absl::Hours(1);

// An agent is also the leader's client.
constexpr x509::Profile kAgent = {model::kAgentName, x509::kLeafLife, "serverAuth,clientAuth",
                                  "DNS:cuttle-agent"};

struct KeyPair {
  static KeyPair Of(const Node& secret) {
    return {x509::ReadCertificates(SecretValue(secret, "tls.crt")),
            x509::ReadKey(SecretValue(secret, "tls.key"))};
  }

  [[nodiscard]] X509* certificate() const { return chain.front().get(); }
  [[nodiscard]] bool matches() const {
    return key && !chain.empty() && X509_check_private_key(certificate(), key.get()) == 1;
  }

  [[nodiscard]] Node ToSecret(std::string_view ns, std::string_view name) const {
    Node secret = NewObject(InfoOf(Kind::kSecret), ns, name);
    Put(secret, {"type"}, String("kubernetes.io/tls"));
    Put(secret, {"data", "tls.crt"}, String(absl::Base64Escape(x509::ToPem(chain))));
    Put(secret, {"data", "tls.key"}, String(absl::Base64Escape(x509::ToPem(key.get()))));
    return secret;
  }

  x509::Certificates chain;
  bssl::UniquePtr<EVP_PKEY> key;
};

struct Authority {
  KeyPair pair;
  // What a client must trust for the certificates that it signs.
  x509::Certificates anchors;
};

bool Has(const x509::Certificates& list, const bssl::UniquePtr<X509>& wanted) {
  return std::ranges::any_of(list, [&](const bssl::UniquePtr<X509>& one) {
    return X509_cmp(one.get(), wanted.get()) == 0;
  });
}

// Returns whether `list` lacked any.
bool AddMissing(const x509::Certificates& from, x509::Certificates& list) {
  const size_t before = list.size();
  for (const bssl::UniquePtr<X509>& certificate : from) {
    if (!Has(list, certificate)) list.emplace_back(X509_dup(certificate.get()));
  }
  return list.size() != before;
}

Authority OwnAuthority(const Inputs& inputs, Unit& unit) {
  Authority ca{KeyPair::Of(inputs.objects.Get("Secret", inputs.settings.ns, kCaSecret))};
  if (!ca.pair.matches() || x509::IsDue(ca.pair.certificate(), x509::kCa, inputs.now)) {
    ca.pair = {.key = x509::NewKey()};
    EVP_PKEY* const key = ca.pair.key.get();
    ca.pair.chain.push_back(x509::Issue(x509::kCa, key, nullptr, key, inputs.now));
  }
  AddMissing(ca.pair.chain, ca.anchors);
  unit.objects.push_back(ca.pair.ToSecret(inputs.settings.ns, kCaSecret));
  return ca;
}

std::optional<Authority> UsersAuthority(const Inputs& inputs, const std::string& name, Unit& unit) {
  const auto fail = [&](std::string_view what) {
    unit.faults.push_back(absl::StrCat(Describe(inputs.installation),
                                       ": spec.certificates.caSecretName: Secret ",
                                       inputs.settings.ns, "/", name, " ", what));
    return std::nullopt;
  };
  const Node& secret = inputs.objects.Get("Secret", inputs.settings.ns, name);
  if (secret.is_null()) return fail("does not exist. Create it, or correct the name.");
  if (IsOwnedBy(secret, inputs.installation)) return fail("is the operator's. Name one of yours.");

  Authority ca{KeyPair::Of(secret)};
  if (!ca.pair.matches() || X509_check_ca(ca.pair.certificate()) == 0) {
    return fail("must hold a CA's certificate in tls.crt, and its unencrypted key in tls.key.");
  }
  AddMissing(ca.pair.chain, ca.anchors);
  const std::string bundle = SecretValue(secret, "ca.crt");
  const x509::Certificates others = x509::ReadCertificates(bundle);
  if (others.empty() && !absl::StripAsciiWhitespace(bundle).empty()) {
    return fail("has a ca.crt that is not PEM certificates. Mend it, or remove that key.");
  }
  AddMissing(others, ca.anchors);
  if (std::ranges::none_of(ca.anchors, x509::IsSelfSigned)) {
    return fail("holds an intermediate CA without its root. Add that as ca.crt.");
  }
  if (x509::ExpiresBy(ca.pair.certificate(), inputs.now)) return fail("has expired. Renew it.");
  if (x509::ExpiresBy(ca.pair.certificate(), inputs.now + kExpiryWarning)) {
    fail("expires within 30 days. Renew it.");
  }
  return ca;
}

// A change of CA takes three steps, each of which must reach every pod before the next: trust the
// new one too, present it, and distrust the old one. Which is due follows from the Secret alone.
// Returns when to look again.
absl::Time RenderAgentPair(const Inputs& inputs, const Authority& ca, Unit& unit) {
  const std::string& ns = inputs.settings.ns;
  const absl::Time now = inputs.now;
  const Node& old = inputs.objects.Get("Secret", ns, model::kAgentSecret);
  KeyPair agent = KeyPair::Of(old);
  x509::Certificates trusted = x509::ReadCertificates(SecretValue(old, "ca.crt"));

  absl::Duration delay = kDefaultDelay;
  absl::ParseDuration(inputs.installation["spec"]["certificates"]["propagationDelay"].text, &delay);
  absl::Time stepped_at = absl::UnixEpoch();
  absl::ParseTime(absl::RFC3339_full, old["metadata"]["annotations"][kSteppedAt].text, &stepped_at,
                  nullptr);
  if (AddMissing(ca.anchors, trusted)) stepped_at = now;
  const bool settled = now >= stepped_at + delay;

  const bool usable = agent.matches() && !x509::ExpiresBy(agent.certificate(), now);
  bool current = usable && X509_verify(agent.certificate(), ca.pair.key.get()) == 1 &&
                 X509_check_issued(ca.pair.certificate(), agent.certificate()) == X509_V_OK;
  if (!usable || (current ? x509::IsDue(agent.certificate(), kAgent, now) : settled)) {
    agent = {.key = x509::NewKey()};
    agent.chain.push_back(
        x509::Issue(kAgent, agent.key.get(), ca.pair.certificate(), ca.pair.key.get(), now));
    if (!agent.chain.front()) {
      unit.faults.emplace_back("The CA's key cannot sign certificates. Use an RSA or ECDSA key.");
      unit.partial = true;
      return now + kRenewalCheck;
    }
    if (!std::exchange(current, true)) stepped_at = now;
  } else if (current && settled) {
    std::erase_if(trusted,
                  [&ca](const bssl::UniquePtr<X509>& one) { return !Has(ca.anchors, one); });
  }

  const std::string bundle = x509::ToPem(trusted);
  Node& secret = unit.objects.emplace_back(agent.ToSecret(ns, model::kAgentSecret));
  Put(secret, {"data", "ca.crt"}, String(absl::Base64Escape(bundle)));
  Put(secret, {"metadata", "annotations", kSteppedAt},
      String(absl::FormatTime(absl::RFC3339_full, stepped_at, absl::UTCTimeZone())));
  Put(unit.objects.emplace_back(NewObject(InfoOf(Kind::kConfigMap), ns, model::kTrustConfigMap)),
      {"data", "ca.crt"}, String(bundle));

  if (current && trusted.size() == ca.anchors.size()) return now + kRenewalCheck;
  unit.waits.push_back(absl::StrCat(
      "The CA is changing. ", current ? "The old one is distrusted" : "The new one is presented",
      " at ", absl::FormatTime(absl::RFC3339_sec, stepped_at + delay, absl::UTCTimeZone()), "."));
  return stepped_at + delay;
}

Plan PlanCertificates(const Inputs& inputs) {
  const absl::Cleanup clearer = ERR_clear_error;
  Plan plan{.units = {{.owner = &inputs.installation, .guarded = true}},
            .next = inputs.now + kRenewalCheck};
  Unit& unit = plan.units.front();
  const std::string& name = inputs.installation["spec"]["certificates"]["caSecretName"].text;
  const std::optional<Authority> ca =
      name.empty() ? OwnAuthority(inputs, unit) : UsersAuthority(inputs, name, unit);
  if (ca) {
    plan.next = RenderAgentPair(inputs, *ca, unit);
  } else {
    unit.partial = true;
  }
  const KeyPair agent =
      KeyPair::Of(inputs.objects.Get("Secret", inputs.settings.ns, model::kAgentSecret));
  unit.available = agent.matches() && !x509::ExpiresBy(agent.certificate(), inputs.now);
  return plan;
}

}  // namespace

Component Certificates() {
  return {.name = "certificates", .writes = {"Secret", "ConfigMap"}, .render = PlanCertificates};
}

}  // namespace cuttle::lifecycle
