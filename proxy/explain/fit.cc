#include "proxy/explain/fit.h"

#include <memory>

#include "absl/strings/ascii.h"
#include "proxy/explain/trace.h"
#include "proxy/routing/match_index.h"
#include "proxy/routing/shared_map.h"

namespace cuttle::explain {

bool HostnameCovers(std::string_view hostname, std::string_view host) {
  routing::HostMap<int> map;
  map.Edit(hostname);
  return map.FindFirst(host, [](const int& entry) { return &entry; }) != nullptr;
}

std::optional<std::string> BestHostname(const v1::Attachment& attachment, std::string_view host) {
  if (attachment.hostnames().empty()) return "";
  routing::HostMap<std::string> map;
  for (const std::string& hostname : attachment.hostnames()) {
    const std::string lower = absl::AsciiStrToLower(hostname);
    map.Edit(lower) = lower;
  }
  const std::string* best = map.FindFirst(host, [](const std::string& entry) { return &entry; });
  return best == nullptr ? std::nullopt : std::optional(*best);
}

bool ReachesMatch(const routing::Match& match, const http::RequestHead& request) {
  if (!request.path.starts_with(match.path)) return false;
  routing::MatchIndex index;
  index.Insert("", std::make_shared<routing::Match>(
                       routing::Match{.path = match.path, .exact = match.exact}));
  return index.Find("", request).match != nullptr;
}

bool Holds(const routing::Condition& condition, const http::RequestHead& request) {
  return routing::Match{.conditions = {condition}}.Accepts(request);
}

}  // namespace cuttle::explain
