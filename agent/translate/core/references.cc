#include "agent/translate/core/references.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "common/text.h"
#include "proxy/tls/validate.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::ObjectKey;

bool IsOfKind(const model::Ref& ref, Kind kind) {
  const model::KindInfo& info = model::InfoOf(kind);
  return ref.group == info.group && ref.kind == info.name;
}

std::string Plural(Kind kind) {
  std::string_view name = model::InfoOf(kind).name;
  const bool policy = absl::ConsumeSuffix(&name, "Policy");
  return absl::StrCat(name, policy ? "Policies" : name.ends_with('s') ? "es" : "s");
}

bool IsFor(const model::Object& grant, const ObjectKey& from) {
  // A field that we do not know may narrow the grant.
  return grant.unsupported.empty() &&
         std::ranges::any_of(grant.as<model::ReferenceGrant>().from, [&](const model::Ref& ref) {
           return IsOfKind(ref, from.kind) && ref.ns == from.ns;
         });
}

Problem Malformed(const Referrer& from, const ObjectKey& key, std::string_view reason,
                  const absl::Status& status, std::string_view fix) {
  return from.Fail(reason,
                   absl::StrCat(key.ToString(), " cannot be loaded (",
                                absl::StripSuffix(status.message(), "."), ")"),
                   fix);
}

}  // namespace

bool IsGranted(const ObjectKey& from, const ObjectKey& to, View& view) {
  const auto is_target = [&](const model::Ref& ref) {
    return IsOfKind(ref, to.kind) && (ref.name.empty() || ref.name == to.name);
  };
  const auto permits = [&](const model::ObjectPtr& grant) {
    return IsFor(*grant, from) &&
           std::ranges::any_of(grant->as<model::ReferenceGrant>().to, is_target);
  };
  return from.ns == to.ns || std::ranges::any_of(view.GrantsIn(to.ns), permits);
}

std::string HowToGrant(const ObjectKey& from, std::string_view ns) {
  return absl::Substitute("Add a ReferenceGrant in $0 that allows $1 from $2.", ns,
                          Plural(from.kind), from.ns);
}

std::vector<std::string> GrantedServices(const ObjectKey& from, View& view) {
  std::vector<std::string> services;
  for (const model::ObjectPtr& grant : view.GrantsFrom(from.ns)) {
    if (!IsFor(*grant, from)) continue;
    for (const model::Ref& to : grant->as<model::ReferenceGrant>().to) {
      if (!IsOfKind(to, Kind::kService)) continue;
      services.push_back(absl::StrCat(grant->key.ns, "/", to.name.empty() ? "*" : to.name));
    }
  }
  return services;
}

std::optional<Problem> CheckGrant(const Referrer& from, const ObjectKey& to, View& view) {
  if (IsGranted(from.object.key, to, view)) return std::nullopt;
  return from.Fail("RefNotPermitted", absl::StrCat(to.ToString(), " is in another namespace"),
                   HowToGrant(from.object.key, to.ns));
}

Problem Missing(const Referrer& from, const ObjectKey& key, std::string_view reason, View& view) {
  if (const std::string_view refusal = view.Refusal(key); !refusal.empty()) {
    return from.Fail(reason, absl::StrCat(key.ToString(), " cannot be read (", refusal, ")"),
                     "Let Cuttle read it.");
  }
  return from.NotFound(reason, key);
}

bool Allows(const model::AllowedNamespaces& allowed, std::string_view own_ns, const std::string& ns,
            View& view) {
  const model::Object* object = allowed.from == model::AllowedNamespaces::From::kSelector
                                    ? view.Get({Kind::kNamespace, "", ns})
                                    : nullptr;
  return Allows(allowed, own_ns, ns,
                object != nullptr ? &object->as<model::Namespace>().labels : nullptr);
}

bool Allows(const model::AllowedNamespaces& allowed, std::string_view own_ns, const std::string& ns,
            const model::StringMap* labels) {
  using From = model::AllowedNamespaces::From;
  if (allowed.from != From::kSelector) {
    return allowed.from == From::kAll || (allowed.from == From::kSame && ns == own_ns);
  }
  return std::ranges::all_of(allowed.selector, [&](const model::LabelRequirement& requirement) {
    if (labels != nullptr) return requirement.IsMetBy(*labels);
    // Only the name is known, so not even the absence of another label can be relied on.
    return requirement.key == model::kNamespaceNameLabel &&
           requirement.IsMetBy({{requirement.key, ns}});
  });
}

std::optional<KeyPair> ResolveKeyPair(const Referrer& from, const model::Ref& ref,
                                      std::string_view reason, View& view, Problems& problems) {
  const auto fail = [&](Problem problem) {
    problems.push_back(std::move(problem));
    return std::nullopt;
  };
  const std::optional<ObjectKey> key = ref.Resolve(from.object.key.ns);
  if (!key || key->kind != Kind::kSecret) {
    return fail(from.WrongKind(reason, ref, "Name a Secret."));
  }
  if (std::optional<Problem> problem = CheckGrant(from, *key, view)) return fail(*problem);

  if (!view.options().terminate_tls && from.object.origin == model::Origin::kCluster) {
    return fail(from.Fail(reason, "Cuttle is not set up to read Secrets",
                          "Ask the administrator to turn on kubernetes.terminate_tls."));
  }
  const model::Object* secret = view.Fetch(*key);
  // A server's certificate is no guard, so it is served even if it can no longer be read.
  if (secret == nullptr) secret = view.Get(*key);
  if (secret == nullptr) return fail(Missing(from, *key, reason, view));
  absl::StatusOr<tls::CertificateInfo> info =
      tls::ValidateKeyPair(EntryOf(*secret, kCertificateEntry), EntryOf(*secret, kKeyEntry));
  if (!info.ok()) {
    return fail(Malformed(from, *key, reason, info.status(),
                          "Put a PEM certificate in tls.crt and its key in tls.key."));
  }
  return KeyPair{*key, std::move(info->dns_names)};
}

std::optional<ObjectKey> ResolveCaBundle(const Referrer& from, const model::Ref& ref,
                                         std::string_view wrong_kind_reason, View& view,
                                         Problems& problems) {
  constexpr std::string_view kReason = "InvalidCACertificateRef";
  std::optional<ObjectKey> key = ref.Resolve(from.object.key.ns);
  const bool bundle = key && key->kind == Kind::kClusterTrustBundle;
  if (!bundle && (!key || (key->kind != Kind::kConfigMap && key->kind != Kind::kSecret))) {
    problems.push_back(from.WrongKind(wrong_kind_reason, ref,
                                      "Name a ConfigMap, a Secret or a ClusterTrustBundle."));
  } else if (bundle && !ref.ns.empty()) {
    problems.push_back(
        from.Fail(kReason, "a ClusterTrustBundle has no namespace", "Remove the namespace."));
  } else if (std::optional<Problem> problem =
                 bundle ? std::nullopt : CheckGrant(from, *key, view)) {
    problems.push_back(*std::move(problem));
  } else if (const model::Object* object = view.Fetch(*key); object == nullptr) {
    problems.push_back(view.Refusal(*key) == model::kKindNotServed
                           ? from.Fail(wrong_kind_reason, "the cluster has no ClusterTrustBundles",
                                       "Turn that API on, or name a ConfigMap.")
                           : Missing(from, *key, kReason, view));
  } else if (absl::Status status = tls::ValidateCaBundle(EntryOf(*object, kCaEntry));
             !status.ok()) {
    problems.push_back(Malformed(
        from, *key, kReason, status,
        bundle ? "Put PEM certificates in spec.trustBundle." : "Put PEM certificates in ca.crt."));
  } else if (std::optional<Problem> unusable = CheckCrls(from, *object)) {
    problems.push_back(*std::move(unusable));
  } else {
    return key;
  }
  return std::nullopt;
}

std::string CaBundleOf(const model::Object& object) {
  const std::string_view certificates = EntryOf(object, kCaEntry);
  const std::string_view crls = EntryOf(object, kCrlEntry);
  if (crls.empty()) return std::string(certificates);
  return absl::StrCat(DecodeTextLossily(certificates), "\n", DecodeTextLossily(crls));
}

std::optional<Problem> CheckCrls(const Referrer& from, const model::Object& object) {
  // An empty one is what a failed download leaves.
  if (!object.as<model::Data>().entries.contains(kCrlEntry)) return std::nullopt;
  absl::Status status = tls::ValidateCrls(EntryOf(object, kCrlEntry));
  if (status.ok()) status = tls::ValidateCaBundle(CaBundleOf(object));
  if (status.ok()) return std::nullopt;
  return Malformed(
      from, object.key, "InvalidCACertificateRef", status,
      "Put PEM CRLs in ca.crl and the CAs that signed them in ca.crt, or remove ca.crl.");
}

std::string_view EntryOf(const model::Object& object, std::string_view name) {
  const model::StringMap& entries = object.as<model::Data>().entries;
  const auto found = entries.find(name);
  return found == entries.end() ? std::string_view() : found->second;
}

}  // namespace cuttle::translate
