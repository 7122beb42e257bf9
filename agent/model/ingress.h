#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/kind.h"
#include "agent/model/octopus.h"

// Ingresses, and the objects that the agent derives from them.
namespace cuttle::model {

inline constexpr std::string_view kNginxAnnotationPrefix = "nginx.ingress.kubernetes.io/";
// Stands for the host of a rule that has none, as in nginx.
inline constexpr std::string_view kDefaultHost = "_";
inline constexpr size_t kMaxAliases = 256;

struct IngressBackend {
  bool operator==(const IngressBackend&) const = default;

  // Empty for a `resource`.
  std::string service;
  // A number or a name.
  std::string port;
};

struct IngressPath {
  bool operator==(const IngressPath&) const = default;

  std::string path = "/";
  // Otherwise it is a prefix, which is what ingress-nginx makes of ImplementationSpecific too.
  bool exact = false;
  IngressBackend backend;
};

struct IngressRule {
  bool operator==(const IngressRule&) const = default;

  std::string host;
  std::vector<IngressPath> paths;
};

struct IngressTls {
  bool operator==(const IngressTls&) const = default;

  std::vector<std::string> hosts;
  std::string secret;
};

struct Ingress {
  // The indexes of the rules that have one host, and of the `tls` entries that list it.
  struct HostEntries {
    bool operator==(const HostEntries&) const = default;

    std::vector<size_t> rules;
    std::vector<size_t> tls;
  };

  bool operator==(const Ingress&) const = default;

  // Empty if it is not set.
  [[nodiscard]] std::string_view Annotation(std::string_view name) const;
  [[nodiscard]] bool IsOn(std::string_view annotation) const;
  // Its hosts, its aliases, and the twins that `from-to-www-redirect` redirects from.
  [[nodiscard]] std::vector<std::string> NamedHosts() const;
  // The Services whose balancing it changes, for every Ingress that uses them.
  [[nodiscard]] std::vector<std::string> TunedServices() const;

  // From spec.ingressClassName, or else from the annotation that came before that.
  std::string class_name;
  // Those of ingress-nginx, without their prefix.
  StringMap annotations;
  std::vector<IngressRule> rules;
  std::vector<IngressTls> tls;
  std::optional<IngressBackend> default_backend;

  // These follow from the rest. With only a default backend, the one host is kDefaultHost.
  std::map<std::string, HostEntries, std::less<>> hosts;
  // The first kMaxAliases hostnames of `server-alias`, in lower case and sorted.
  std::vector<std::string> aliases;
};

// As Go's strconv.ParseBool, which ingress-nginx uses.
std::optional<bool> ParseNginxFlag(std::string_view text);

// The host with "www." in front, or without it if it has that.
std::string WwwTwinOf(std::string_view host);

struct IngressClass {
  bool operator==(const IngressClass&) const = default;

  bool is_default = false;
};

// What the Ingresses of one hostname have settled between them, as a `server` of nginx. Its key's
// name is the hostname. All of those Ingresses are translated again when it changes, so it lists
// only exceptions: one more ordinary path leaves it as it is.
struct IngressHost {
  enum class Role : uint8_t {
    kServer,
    // It serves the routes of `target`, with the TLS settings of that.
    kAlias,
    // It redirects to `target`.
    kRedirect,
  };

  // One path of one Ingress.
  struct Path {
    bool operator==(const Path&) const = default;

    ObjectKey ingress;
    size_t rule = 0;
    size_t index = 0;
  };

  struct Duplicate {
    bool operator==(const Duplicate&) const = default;

    Path loser;
    ObjectKey winner;
  };

  struct Canary {
    bool operator==(const Canary&) const = default;

    Path canary;
    Path main;
  };

  // The `tls` section of an Ingress, as far as it may concern this host.
  struct Certificate {
    bool operator==(const Certificate&) const = default;

    ObjectKey ingress;
    size_t index = 0;
    // The entry lists the host. Otherwise it counts only if its certificate covers that.
    bool listed = false;
  };

  bool operator==(const IngressHost&) const = default;

  Role role = Role::kServer;
  std::string target;

  // The namespace that has it. Empty for the default host while no Ingress uses that.
  std::string owner;
  // It is the administrator's, whose namespaces share their hosts.
  bool trusted = false;
  // From the administrator's list, sorted: all tenants that may use it. "*" stands for any.
  std::vector<std::string> shared_with;

  // The Ingress that gives the host its "/" if no path does, or for another role the one that asks
  // for it.
  std::optional<ObjectKey> oldest;
  bool has_root = false;
  bool regex_mode = false;
  // For each annotation that holds for a whole host, the oldest Ingress that sets it.
  std::map<std::string, ObjectKey, std::less<>> annotated_by;
  std::vector<Certificate> certificates;
  std::vector<Duplicate> duplicates;
  std::vector<Canary> canaries;
  // The paths that end in a slash, and to which no redirect may lead from the path without it,
  // since that is another's.
  std::vector<std::string> unslashed_taken;
};

// The record of which namespace has a host. Its key's name is the hostname.
struct HostClaim {
  bool operator==(const HostClaim&) const = default;

  std::string owner;
  // Seconds since the Unix epoch.
  int64_t since = 0;
};

// Of a derived object whose key says all.
struct NoSpec {
  bool operator==(const NoSpec&) const = default;
};

inline ObjectKey IngressHostKey(std::string_view hostname) {
  return {Kind::kIngressHost, "", std::string(hostname)};
}

}  // namespace cuttle::model
