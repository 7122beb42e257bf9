#include "agent/translate/core/backends/destinations.h"

#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/trust.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::Object;
using model::ObjectKey;

constexpr std::string_view kNotPermitted = "RefNotPermitted";

// How many Services one check follows. Each may lead to the next, so this bounds the recursion.
constexpr size_t kMaxServices = 16;
// How many hand-written endpoints one check looks at. Each is a dependency of every route that
// names their Service.
constexpr size_t kMaxEndpoints = 256;

struct Refusal {
  std::string cause;
  std::string fix;
};

// The API server keeps this Service and its slice itself.
bool IsApiServer(const ObjectKey& service) {
  return service.ns == "default" && service.name == "kubernetes";
}

// The EndpointSlice controller lists only pods of the Service's own namespace. Whoever may write
// EndpointSlices can copy its label, until it corrects that slice; Kubernetes' own roles for
// tenants lack that right.
bool IsKeptByKubernetes(const Object& service, const Object& slice) {
  return IsApiServer(service.key) ||
         (service.as<model::Service>().selects_pods && slice.as<model::EndpointSlice>().managed);
}

// Also finds the address in a pod's DNS name. Cluster DNS answers for
// 10-1-2-3.NAMESPACE.pod with that address, whichever namespace it is in.
std::optional<std::string> AddressIn(const std::string& host) {
  static const LazyRE2 kPodName = {R"(([-[:xdigit:]]+)\.[^.]+\.pod(?:\..*)?)"};
  std::optional<std::string> ip = model::CanonicalIp(host);
  if (std::string label; !ip && RE2::FullMatch(host, *kPodName, &label)) {
    ip = model::CanonicalIp(absl::StrReplaceAll(label, {{"-", "."}}));
    if (!ip) ip = model::CanonicalIp(absl::StrReplaceAll(label, {{"-", ":"}}));
  }
  return ip;
}

// One check, and the Services that it has followed.
class Checker {
 public:
  explicit Checker(View& view) : view_(view) {}

  // `from` is the object in which `written` stands.
  std::optional<Refusal> Host(const Object& from, std::string_view written) {
    const std::string host = absl::AsciiStrToLower(absl::StripSuffix(written, "."));
    const std::optional<std::string> ip = AddressIn(host);
    if (ip) {
      // Only the cluster's own domain is sure to give the address that the name spells.
      const bool sure = model::CanonicalIp(host) || host.ends_with(".pod.cluster.local");
      if (auto refusal = sure ? std::nullopt : External(from, host)) return refusal;
      return Address(from, *ip);
    }
    // Some resolvers read "10.1" and "0xa000001" as addresses.
    static const LazyRE2 kNumeric = {R"((.*\.)?(\d+|0x[[:xdigit:]]*))"};
    if (RE2::FullMatch(host, *kNumeric) && !IsTrusted(from, view_)) {
      return Refusal{absl::StrCat(host, " is neither a host name nor an IP address"),
                     "Write an address in full, as in 192.0.2.1."};
    }
    return Name(from, host, /*absolute=*/written.ends_with('.'));
  }

  std::optional<Refusal> Service(const ObjectKey& key) {
    const Object* service = view_.Get(key);
    if (service == nullptr || IsApiServer(key)) return std::nullopt;
    const auto& spec = service->as<model::Service>();
    const View::Objects slices =
        spec.selects_pods ? view_.HandWrittenSlicesOf(key) : view_.SlicesOf(key);
    if ((spec.external_name.empty() && slices.empty()) || !followed_.insert(key).second) {
      return std::nullopt;
    }
    if (followed_.size() > kMaxServices) {
      return Refusal{absl::StrCat("it leads through more than ", kMaxServices, " other Services"),
                     "Name the last one directly."};
    }
    if (!spec.external_name.empty()) return Through(*service, Alias(*service, spec.external_name));
    for (const model::ObjectPtr& slice : slices) {
      const auto& written = slice->as<model::EndpointSlice>();
      if (!written.names && IsTrusted(*slice, view_)) continue;
      for (const model::Endpoint& endpoint : written.endpoints) {
        if (++endpoints_ > kMaxEndpoints) {
          return Refusal{
              absl::StrCat(key.ToString(), " has over ", kMaxEndpoints, " hand-written endpoints"),
              "Name it in a backendRef."};
        }
        if (auto refusal = Endpoint(*service, *slice, endpoint.address)) {
          return Through(*slice, std::move(refusal));
        }
      }
    }
    return std::nullopt;
  }

  std::optional<Refusal> Endpoint(const Object& service, const Object& slice,
                                  const std::string& address) {
    if (slice.as<model::EndpointSlice>().names) return Alias(slice, address);
    if (IsKeptByKubernetes(service, slice) || IsTrusted(slice, view_)) return std::nullopt;
    return Host(slice, address);
  }

  [[nodiscard]] bool gave_up() const { return endpoints_ > kMaxEndpoints; }

 private:
  static std::optional<Refusal> Through(const Object& object, std::optional<Refusal> refusal) {
    if (refusal) refusal->cause = absl::StrCat("in ", object.key.ToString(), ", ", refusal->cause);
    return refusal;
  }

  // An ExternalName, or a name in an EndpointSlice.
  std::optional<Refusal> Alias(const Object& from, const std::string& name) {
    if (!IsTrusted(from, view_) && !view_.options().allow_external_names) {
      return Refusal{absl::StrCat(name, " is a DNS name"),
                     "Ask the administrator to turn on kubernetes.allow_external_names."};
    }
    return Host(from, name);
  }

  std::optional<Refusal> Name(const Object& from, const std::string& host, bool absolute) {
    static const LazyRE2 kQualified = {R"((?:.*?\.)??([^.]+)\.([^.]+)\.svc(\..*)?)"};
    static const LazyRE2 kShort = {R"((?:[^.]+\.)??([^.]+)(?:\.([^.]+))?)"};
    ObjectKey key{.kind = Kind::kService};
    std::string domain;
    const bool qualified = RE2::FullMatch(host, *kQualified, &key.name, &key.ns, &domain);
    if (qualified && (domain == ".cluster.local" || (domain.empty() && !absolute))) {
      return Reference(from, key);
    }
    // Any other name may lead to a Service or out of the cluster, so it must pass both rules.
    // A pod's search list completes "cart.shop", and "cart" with the namespace of the proxy.
    bool service = qualified;
    if (!qualified && !absolute && RE2::FullMatch(host, *kShort, &key.name, &key.ns)) {
      if (key.ns.empty()) key.ns = view_.options().own_namespace;
      service = view_.Get(key) != nullptr;
    }
    const std::optional<Refusal> refusal = service ? Reference(from, key) : std::nullopt;
    return refusal ? refusal : External(from, host);
  }

  // Several Services may select one pod, and any of them will do.
  std::optional<Refusal> Address(const Object& from, const std::string& ip) {
    std::optional<Refusal> refusal;
    for (const model::ObjectPtr& holder : view_.HoldersOf(ip)) {
      const auto* slice = holder->if_is<model::EndpointSlice>();
      if (slice == nullptr) return Reference(from, holder->key);
      const Object* service = view_.Get({Kind::kService, holder->key.ns, slice->service});
      if (service == nullptr || !IsKeptByKubernetes(*service, *holder)) continue;
      refusal = Grant(from, service->key);
      if (!refusal) return std::nullopt;
    }
    return refusal ? refusal : External(from, ip);
  }

  std::optional<Refusal> Reference(const Object& from, const ObjectKey& service) {
    std::optional<Refusal> refusal = Grant(from, service);
    return refusal ? refusal : Service(service);
  }

  std::optional<Refusal> Grant(const Object& from, const ObjectKey& service) {
    if (IsGranted(from.key, service, view_) || IsTrusted(from, view_)) return std::nullopt;
    return Refusal{absl::StrCat(service.ToString(), " is in another namespace"),
                   HowToGrant(from.key, service.ns)};
  }

  std::optional<Refusal> External(const Object& from, std::string_view host) {
    if (view_.options().allow_external_names || IsTrusted(from, view_)) return std::nullopt;
    return Refusal{absl::StrCat(host, " is not known to belong to a Service"),
                   "Name one as NAME.NAMESPACE.svc or by an address that it has, or ask the "
                   "administrator to turn on kubernetes.allow_external_names."};
  }

  View& view_;
  std::set<ObjectKey> followed_;
  size_t endpoints_ = 0;
};

std::optional<Problem> AsProblem(const Referrer& from, const std::optional<Refusal>& refusal) {
  if (!refusal) return std::nullopt;
  return from.Fail(kNotPermitted, refusal->cause, refusal->fix);
}

}  // namespace

std::optional<Problem> CheckDestination(const Referrer& from, std::string_view host, View& view) {
  return AsProblem(from, Checker(view).Host(from.object, host));
}

std::optional<Problem> CheckService(const Referrer& from, const ObjectKey& service, View& view) {
  return AsProblem(from, Checker(view).Service(service));
}

std::optional<Problem> FindRefusedEndpoint(const Referrer& from, const ObjectKey& service,
                                           View& view) {
  Checker checker(view);
  const std::optional<Refusal> refusal = checker.Service(service);
  return checker.gave_up() ? std::nullopt : AsProblem(from, refusal);
}

bool IsPermittedEndpoint(const Object& service, const Object& slice, const std::string& address,
                         View& view) {
  return !Checker(view).Endpoint(service, slice, address);
}

}  // namespace cuttle::translate
