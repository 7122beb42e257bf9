#include "agent/kube/catalog.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace cuttle::kube {
namespace {

using namespace std::chrono_literals;

constexpr auto kListingLife = 2s;

// Where /readyz is hidden from us, the server is taken at its word.
bool IsReady(Connection& connection) {
  const absl::Status status = connection.Stream({.path = "/readyz", .accept = "*/*"},
                                                [](std::string_view) { return absl::OkStatus(); });
  return status.ok() || absl::IsPermissionDenied(status) || absl::IsUnimplemented(status);
}

using Plurals = std::set<std::string, std::less<>>;

absl::StatusOr<Plurals> Discover(const std::string& api_version, Connection& connection) {
  const absl::StatusOr<model::Node> answer = connection.Call({.path = "/apis/" + api_version});
  if (absl::IsUnimplemented(answer.status())) return Plurals();
  if (!answer.ok()) return answer.status();
  if ((*answer)["kind"].text != "APIResourceList") {
    return absl::InternalError("the answer is not a list of API resources");
  }
  Plurals plurals;
  for (const model::Node& resource : (*answer)["resources"].children) {
    plurals.insert(resource["name"].text);
  }
  return plurals;
}

}  // namespace

absl::StatusOr<std::string> Catalog::FindVersion(const model::KindInfo& kind,
                                                 Connection& connection) {
  // The core group is always there.
  if (kind.group.empty()) return std::string(kind.versions.front());

  bool certain = true;
  for (const std::string_view version : kind.versions) {
    std::string api_version = absl::StrCat(kind.group, "/", version);
    ABSL_ASSIGN_OR_RETURN(const Listing listing, Lookup(api_version, connection));
    if (listing.plurals.contains(kind.plural)) return api_version;
    certain &= listing.complete;
  }
  if (!certain) return absl::UnavailableError("the API server is not ready");
  return "";
}

absl::StatusOr<bool> Catalog::IsServedNow(const model::KindInfo& kind, Connection& connection) {
  for (const std::string_view version : kind.versions) {
    ABSL_ASSIGN_OR_RETURN(const Plurals plurals,
                          Discover(absl::StrCat(kind.group, "/", version), connection));
    if (plurals.contains(kind.plural)) return true;
  }
  return false;
}

absl::StatusOr<Catalog::Listing> Catalog::Lookup(const std::string& api_version,
                                                 Connection& connection) {
  std::unique_lock lock(mutex_);
  Listing& known = listings_[api_version];
  if (std::chrono::steady_clock::now() < known.expiry) return known;
  // One silent connection must not hold up the other watchers.
  lock.unlock();

  Listing listing{.complete = IsReady(connection)};
  ABSL_ASSIGN_OR_RETURN(listing.plurals, Discover(api_version, connection));
  listing.expiry = std::chrono::steady_clock::now() + kListingLife;
  lock.lock();
  return known = listing;
}

}  // namespace cuttle::kube
