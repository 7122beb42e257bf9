#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "agent/translate/core/view.h"

namespace cuttle::translate::ingress {

// Of one host. Each path of the host looks through them.
inline constexpr size_t kMaxCanaries = 256;

// IngressHost::duplicates is sorted by this, of each loser.
inline auto OrderOf(const model::IngressHost::Path& place) {
  return std::tie(place.ingress, place.rule, place.index);
}

// The IngressHost for a hostname. Nothing if no Ingress that we serve names it, unless `always`.
std::optional<model::Object> DeriveHost(const std::string& hostname, bool always, View& view);

// The host's own key, and then those of the aliases that serve its routes.
std::vector<model::ObjectKey> WithAliases(const model::Object& host, View& view);

// Whether the path is a regular expression by the Ingress's own wish. One such path makes all of
// its host's paths so.
bool AsksForRegex(const model::Ingress& ingress, const std::string& path);

}  // namespace cuttle::translate::ingress
