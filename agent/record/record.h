#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "agent/model/kind.h"

// The Ingress record: a ConfigMap in Cuttle's namespace that holds what a Gateway would have in its
// status, and an Ingress has no field for. The leader writes it. Every agent reads its hosts, and
// the operator its ports. Pure.
namespace cuttle::record {

// Installations that share a cluster differ in their class.
model::ObjectKey KeyOf(std::string_view own_namespace, std::string_view gateway_class);

// The keys of its data. Each value has a line for each entry: a wildcard could not be a key, and
// the API server would keep a second copy of every key in managedFields.
inline constexpr std::string_view kHostsKey = "hosts";
inline constexpr std::string_view kPortsKey = "ports";

// A ConfigMap holds 1 MiB, and the ports need the rest.
inline constexpr size_t kMaxHostsBytes = 900'000;

struct Holder {
  bool operator==(const Holder&) const = default;

  std::string ns;
  // Seconds since the Unix epoch.
  int64_t since = 0;
};

// By hostname.
using Hosts = std::map<std::string, Holder>;

// Lines of "HOST NAMESPACE SINCE". Any other line is skipped.
Hosts ParseHosts(std::string_view text);
std::string Format(const Hosts& hosts);

// Removes entries until Format gives at most `max_bytes`: the newest, of the namespaces that take
// the most room. Returns how many.
size_t Trim(Hosts& hosts, size_t max_bytes = kMaxHostsBytes);

// One that the shared proxies listen on.
struct Port {
  enum class Use : uint8_t { kTcp, kUdp, kHttp3 };

  auto operator<=>(const Port&) const = default;

  int number = 0;
  Use use = Use::kTcp;
};

// Lines such as "443 TCP". Any other line is skipped.
std::set<Port> ParsePorts(std::string_view text);
std::string Format(const std::set<Port>& ports);

}  // namespace cuttle::record
