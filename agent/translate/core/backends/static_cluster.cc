#include "agent/translate/core/backends/static_cluster.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/backends/destinations.h"
#include "common/ip.h"
#include "common/url.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

bool IsLocal(const std::string& host) {
  const std::optional<Ip> ip = Ip::Parse(host);
  return ip ? ip->is_local() : host == "localhost";
}

}  // namespace

absl::Status CheckNotLocal(const model::Object& from, const std::string& host) {
  if (from.origin == model::Origin::kFile || !IsLocal(host)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(host, " is loopback or link-local, which only files may name"));
}

v1::Endpoint& AddEndpoint(const std::string& host, int port, v1::Endpoints& endpoints) {
  v1::Endpoint& endpoint = *endpoints.add_endpoints();
  endpoint.set_port(port);
  if (const std::optional<std::string> ip = model::CanonicalIp(host)) {
    endpoint.add_addresses(*ip);
  } else {
    endpoint.set_dns_name(host);
  }
  return endpoint;
}

absl::StatusOr<std::optional<StaticCluster>> ResolveOrigin(const Referrer& from,
                                                           std::string_view origin, bool verify,
                                                           View& view, Problems& unresolved) {
  static const LazyRE2 kOrigin = {
      R"(https?://(\[[[:xdigit:]:.]+\]|([-\w]{1,63}\.)*[-\w]{1,63}\.?)(:\d{1,5})?/?)"};
  const std::string lower = absl::AsciiStrToLower(origin);
  const Url url = Url::Split(lower);
  const std::optional<uint16_t> port = url.ValidPort(url.scheme == "https" ? 443 : 80);
  // What stands before it may be a password, which no message may quote.
  if (absl::StrContains(origin, '@')) return absl::InvalidArgumentError("it may not have a user");
  if (!port || !RE2::FullMatch(lower, *kOrigin)) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", origin, "\" is not http(s)://host[:port], with no path"));
  }
  const std::string host(url.host);
  const model::Object& route = from.object;
  ABSL_RETURN_IF_ERROR(CheckNotLocal(route, host));
  if (std::optional<Problem> problem = CheckDestination(from, host, view)) {
    unresolved.push_back(*std::move(problem));
    return std::nullopt;
  }

  StaticCluster backends{
      .name = absl::StrCat(model::InfoOf(route.key.kind).name, "/", route.key.Path(), "/origin")};
  backends.cluster.set_endpoint_as_host(true);
  policy::SetSource(route.key, *backends.cluster.mutable_source());
  if (url.scheme == "https") {
    backends.cluster.mutable_tls()->set_server_name(host);
    backends.cluster.mutable_tls()->set_insecure(!verify);
  }
  backends.endpoints.set_refuse_local(route.origin == model::Origin::kCluster);
  AddEndpoint(host, *port, backends.endpoints);
  return backends;
}

std::string AddStaticCluster(const StaticCluster& backends, const model::Object* virtual_gateway,
                             const policy::Effective& effective, Output& output) {
  v1::Resource endpoints;
  endpoints.set_name(backends.name);
  *endpoints.mutable_endpoints() = backends.endpoints;
  output.AddOnce(std::move(endpoints));

  v1::Resource resource;
  v1::Cluster& cluster = *resource.mutable_cluster() = backends.cluster;
  cluster.set_endpoints(backends.name);
  std::string name = backends.name;
  if (backends.per_virtual_gateway && virtual_gateway != nullptr) {
    absl::StrAppend(&name, "@", virtual_gateway->key.Path());
  }
  name += policy::ApplyToCluster(effective, /*stream=*/false, cluster);
  resource.set_name(name);
  output.AddOnce(std::move(resource));
  return name;
}

}  // namespace cuttle::translate
