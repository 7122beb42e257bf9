#include "agent/model/ingress.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace cuttle::model {

std::string_view Ingress::Annotation(std::string_view name) const {
  const auto found = annotations.find(name);
  return found == annotations.end() ? std::string_view()
                                    : absl::StripAsciiWhitespace(found->second);
}

bool Ingress::IsOn(std::string_view annotation) const {
  return ParseNginxFlag(Annotation(annotation)).value_or(false);
}

std::vector<std::string> Ingress::NamedHosts() const {
  std::set<std::string> named(aliases.begin(), aliases.end());
  for (const auto& [host, entries] : hosts) {
    named.insert(host);
    if (IsOn("from-to-www-redirect") && host != kDefaultHost && !host.starts_with('*')) {
      named.insert(WwwTwinOf(host));
    }
  }
  return {named.begin(), named.end()};
}

std::vector<std::string> Ingress::TunedServices() const {
  constexpr std::string_view kTuning[] = {"affinity", "load-balance", "service-upstream",
                                          "upstream-hash-by"};
  if (std::ranges::all_of(kTuning, [&](auto name) { return Annotation(name).empty(); })) return {};
  std::set<std::string> services;
  if (default_backend) services.insert(default_backend->service);
  for (const IngressRule& rule : rules) {
    for (const IngressPath& path : rule.paths) services.insert(path.backend.service);
  }
  return {services.begin(), services.end()};
}

std::optional<bool> ParseNginxFlag(std::string_view text) {
  constexpr std::string_view kTrue[] = {"1", "t", "T", "true", "TRUE", "True"};
  constexpr std::string_view kFalse[] = {"0", "f", "F", "false", "FALSE", "False"};
  if (std::ranges::count(kTrue, text) > 0) return true;
  if (std::ranges::count(kFalse, text) > 0) return false;
  return std::nullopt;
}

std::string WwwTwinOf(std::string_view host) {
  return absl::ConsumePrefix(&host, "www.") ? std::string(host) : absl::StrCat("www.", host);
}

}  // namespace cuttle::model
