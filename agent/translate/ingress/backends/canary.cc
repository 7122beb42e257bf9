#include "agent/translate/ingress/backends/canary.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/ingress/common/pcre.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

using Place = model::IngressHost::Path;

// Only so many of a namespace's canaries reach beyond the host that they name. Each costs work for
// every path of that namespace.
constexpr size_t kMaxRoamingCanaries = 32;
// And each only from so many of its hosts.
constexpr size_t kMaxRoamingHosts = 8;

class CanarySearch {
 public:
  explicit CanarySearch(const Location& location) : location_(location) {}

  void Visit(const model::IngressHost& host) {
    const std::string& ns = location_.ingress.key.ns;
    for (const auto& [canary, main] : host.canaries) {
      // On a shared host, another namespace's canary gets the path that it names and no other.
      if (main.ingress.ns != ns || (canary.ingress.ns != ns && main != location_.place)) continue;
      const model::IngressBackend* of_main = BackendAt(main);
      if (of_main == nullptr || *of_main != *location_.backend) continue;
      const model::IngressBackend* backend = BackendAt(canary);
      if (backend == nullptr || (canary.ingress.ns == ns && *backend == *of_main)) continue;
      const model::Object* ingress = location_.view.Get(canary.ingress);
      if (!found_ || IsOlder(*ingress, *found_->ingress)) found_ = Canary{ingress, backend};
    }
  }

  [[nodiscard]] const std::optional<Canary>& found() const { return found_; }

 private:
  [[nodiscard]] const model::IngressBackend* BackendAt(const Place& place) const {
    const model::Object* object = location_.view.Get(place.ingress);
    if (object == nullptr) return nullptr;
    const std::vector<model::IngressRule>& rules = object->as<model::Ingress>().rules;
    if (place.rule >= rules.size() || place.index >= rules[place.rule].paths.size()) return nullptr;
    return &rules[place.rule].paths[place.index].backend;
  }

  const Location& location_;
  std::optional<Canary> found_;
};

v1::ValueMatch HeaderIs(std::string_view name, std::string_view value) {
  v1::ValueMatch header;
  header.set_name(name);
  header.set_exact(value);
  return header;
}

v1::ValueMatch HeaderFits(std::string_view name, std::string regex) {
  v1::ValueMatch header;
  header.set_name(name);
  header.set_regex(std::move(regex));
  return header;
}

void AddChoice(const OptionReader& annotations, std::string_view option,
               CanaryPolicy::Choice choice, CanaryPolicy& policy) {
  v1::Match match;
  *match.add_headers() = choice.header;
  if (const absl::Status status = routing::ValidateMatch(match); !status.ok()) {
    return annotations.Ignored(option, status.message(), "Correct it.");
  }
  policy.choices.push_back(std::move(choice));
}

void AddHeaderChoices(const OptionReader& annotations, CanaryPolicy& policy) {
  constexpr std::string_view kOption = "canary-by-header";
  constexpr std::string_view kPattern = "canary-by-header-pattern";
  const std::string_view name = annotations.Text(kOption);
  if (name.empty()) return;
  if (const std::string_view value = annotations.Text("canary-by-header-value"); !value.empty()) {
    AddChoice(annotations, kOption, {HeaderIs(name, value), true}, policy);
  } else if (annotations.Has(kPattern)) {
    const absl::StatusOr<std::string> regex = ToRe2(annotations.Text(kPattern), /*any_case=*/false);
    if (!regex.ok()) return annotations.Ignored(kPattern, regex.status().message(), "Correct it.");
    AddChoice(annotations, kPattern, {HeaderFits(name, absl::StrCat(".*(?:", *regex, ").*")), true},
              policy);
  } else {
    AddChoice(annotations, kOption, {HeaderIs(name, "always"), true}, policy);
    AddChoice(annotations, kOption, {HeaderIs(name, "never"), false}, policy);
  }
}

void AddCookieChoices(const OptionReader& annotations, CanaryPolicy& policy) {
  constexpr std::string_view kOption = "canary-by-cookie";
  if (!annotations.Has(kOption)) return;
  for (const bool always : {true, false}) {
    std::string regex = absl::StrCat("(.*[;,] *)?(?i:", RE2::QuoteMeta(annotations.Text(kOption)),
                                     ")=", always ? "always" : "never", "([;,].*)?");
    AddChoice(annotations, kOption, {HeaderFits("cookie", std::move(regex)), always}, policy);
  }
}

}  // namespace

std::optional<Canary> FindCanary(const Location& location) {
  if (location.backend == nullptr) return std::nullopt;
  CanarySearch search(location);
  search.Visit(location.server.host);

  const View::Objects canaries = location.view.CanariesIn(location.ingress.key.ns);
  std::vector<std::string_view> hostnames;
  for (const model::ObjectPtr& canary :
       canaries.first(std::min(canaries.size(), kMaxRoamingCanaries))) {
    for (const std::string& hostname : std::views::keys(canary->as<model::Ingress>().hosts) |
                                           std::views::take(kMaxRoamingHosts)) {
      if (hostname != location.server.hostname) hostnames.push_back(hostname);
    }
  }
  SortDistinct(hostnames);
  for (const std::string_view hostname : hostnames) {
    if (const model::Object* host = location.view.Get(model::IngressHostKey(hostname))) {
      search.Visit(host->as<model::IngressHost>());
    }
  }
  return search.found();
}

CanaryPolicy::CanaryPolicy(const OptionReader& annotations)
    : total(std::max<int64_t>(annotations.Number("canary-weight-total").value_or(0), 100)),
      sticky(annotations.Word("affinity-canary-behavior", {"sticky", "legacy"}) != "legacy") {
  weight = std::min<int64_t>(annotations.Number("canary-weight").value_or(0), total);
  AddHeaderChoices(annotations, *this);
  AddCookieChoices(annotations, *this);
}

}  // namespace cuttle::translate::ingress
