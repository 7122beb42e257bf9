#include "agent/translate/ingress/backends/mirror.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/translate/core/backends/static_cluster.h"
#include "common/url.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kMirrorTarget = "mirror-target";
constexpr std::string_view kMirrorVariable = "mirror_target";

// Any other variable right after the host would be a part of that.
bool BeginsPath(std::string_view text) {
  return !text.starts_with('$') || text.starts_with("$request_uri") || text.starts_with("$uri") ||
         text.starts_with("${request_uri}") || text.starts_with("${uri}");
}

}  // namespace

void AddMirror(Location& location) {
  const OptionReader& annotations = location.annotations;
  const std::string_view url = annotations.Text(kMirrorTarget);
  if (url.empty()) return;
  const size_t scheme_end = url.find("://");
  const std::string_view origin = url.substr(0, url.find_first_of("/?$", scheme_end + 3));
  const std::string_view path = url.substr(origin.size());
  if (scheme_end == std::string_view::npos || !BeginsPath(path)) {
    return annotations.BadValue(kMirrorTarget, "a URL with no variable before its path");
  }
  absl::StatusOr<std::optional<StaticCluster>> cluster =
      ResolveOrigin(annotations.From(kMirrorTarget, "nothing is mirrored"), origin,
                    /*verify=*/false, location.view, location.rule.unresolved);
  if (!cluster.ok()) {
    return annotations.Ignored(kMirrorTarget, cluster.status().message(), "Correct it.");
  }
  if (!*cluster) return;

  v1::Mirror mirror;
  const std::string_view authority = Url::Split(origin).authority;
  mirror.set_authority(HostOf(authority).value_or(authority));
  if (const std::string_view host = annotations.Text("mirror-host"); !host.empty()) {
    if (HostOf(host) && !absl::StrContains(host, '$')) {
      mirror.set_authority(host);
    } else {
      annotations.BadValue("mirror-host", "a host name");
    }
  }
  mirror.set_omit_body(annotations.Word("mirror-request-body", {"on", "off"}) == "off");
  if (!path.empty()) {
    // nginx adds the request's query to a URL that has no variable.
    const bool fixed = path.find_first_of("$?") == std::string_view::npos;
    location.variables.push_back(
        {std::string(kMirrorVariable), absl::StrCat(path, fixed ? "$is_args$args" : "")});
    mirror.set_target_variable(kMirrorVariable);
  }
  if (!location.rule.filters) location.rule.filters.emplace();
  location.rule.filters->mirrors.push_back({**std::move(cluster), std::move(mirror)});
}

}  // namespace cuttle::translate::ingress
