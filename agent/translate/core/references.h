#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// Who may refer to what, and the certificates that references lead to.
namespace cuttle::translate {

inline constexpr std::string_view kCertificateEntry = "tls.crt";
inline constexpr std::string_view kKeyEntry = "tls.key";
inline constexpr std::string_view kCaEntry = "ca.crt";
inline constexpr std::string_view kCrlEntry = "ca.crl";

// Whether `to` is in the same namespace, or in one that has a ReferenceGrant for it.
bool IsGranted(const model::ObjectKey& from, const model::ObjectKey& to, View& view);
// A sentence that says which ReferenceGrant would let `from` refer to something in `ns`.
std::string HowToGrant(const model::ObjectKey& from, std::string_view ns);

// The Services that ReferenceGrants let `from` name, each as "namespace/name" or "namespace/*".
std::vector<std::string> GrantedServices(const model::ObjectKey& from, View& view);

// A problem unless IsGranted.
std::optional<Problem> CheckGrant(const Referrer& from, const model::ObjectKey& to, View& view);

// For a Secret or ConfigMap that View::Fetch has not found.
Problem Missing(const Referrer& from, const model::ObjectKey& key, std::string_view reason,
                View& view);

// Whether an object in `ns` may attach to one in `own_ns`.
bool Allows(const model::AllowedNamespaces& allowed, std::string_view own_ns, const std::string& ns,
            View& view);
// The same, given the labels of `ns` if they are known.
bool Allows(const model::AllowedNamespaces& allowed, std::string_view own_ns, const std::string& ns,
            const model::StringMap* labels);

struct KeyPair {
  model::ObjectKey secret;
  std::vector<std::string> dns_names;
};

// These load what `ref` names as a proxy would, or else add a problem.
std::optional<KeyPair> ResolveKeyPair(const Referrer& from, const model::Ref& ref,
                                      std::string_view reason, View& view, Problems& problems);
std::optional<model::ObjectKey> ResolveCaBundle(const Referrer& from, const model::Ref& ref,
                                                std::string_view wrong_kind_reason, View& view,
                                                Problems& problems);

// The CA certificates of a Secret or ConfigMap and then its CRLs, as one PEM text.
std::string CaBundleOf(const model::Object& object);
// Why its CRLs cannot be used, if it has any. The certificates must be sound.
std::optional<Problem> CheckCrls(const Referrer& from, const model::Object& object);

// An entry of a Secret or ConfigMap. Empty if it has none by that name.
std::string_view EntryOf(const model::Object& object, std::string_view name);

}  // namespace cuttle::translate
