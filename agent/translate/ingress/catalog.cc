#include "agent/translate/ingress/catalog.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/suggest.h"
#include "agent/translate/ingress/backends/backends.h"
#include "agent/translate/ingress/guards/guards.h"
#include "agent/translate/ingress/listeners/listeners.h"
#include "agent/translate/ingress/rewrites/rewrites.h"

namespace cuttle::translate::ingress {
namespace {

// One family of options, by name.
class Catalog {
 public:
  explicit Catalog(std::span<const OptionInfo> OptionGroup::* family) {
    for (const OptionGroup& group : AllOptionGroups()) {
      for (const OptionInfo& info : group.*family) {
        by_name_[info.name] = &info;
        names_.push_back(info.name);
        if (info.guard) guards_.push_back(info.name);
      }
    }
  }

  void Check(const OptionReader& options) const {
    for (const auto& [name, value] : options.all()) {
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) {
        CheckUnknown(name, options);
      } else if (found->second->support == OptionInfo::kUnsupported && IsOn(name, options)) {
        const std::string fix = absl::StrCat(found->second->doc, ". Remove it.");
        found->second->guard ? options.NotUnderstood(name, "it is not supported", fix)
                             : options.Ignored(name, "it is not supported", fix);
      }
    }
  }

 private:
  static bool IsOn(std::string_view name, const OptionReader& options) {
    return options.Has(name) && model::ParseNginxFlag(options.Text(name)).value_or(true);
  }

  // It may be a misspelt guard, or one of an older release or a fork.
  void CheckUnknown(std::string_view name, const OptionReader& options) const {
    constexpr std::string_view kSigns[] = {"auth",    "limit", "list",  "lua", "modsec",
                                           "snippet", "waf",   "block", "deny"};
    const std::string hint = model::Suggest(name, names_);
    const bool near_guard = !hint.empty() && hint == model::Suggest(name, guards_);
    const bool has_sign =
        std::ranges::any_of(kSigns, [&](auto sign) { return absl::StrContains(name, sign); });
    const std::string fix = absl::StrCat("Correct or remove it.", hint);
    if (IsOn(name, options) && (near_guard || has_sign)) {
      options.NotUnderstood(name, "it is unknown and may be meant as a guard", fix);
    } else {
      options.Ignored(name, "it is unknown", fix);
    }
  }

  std::map<std::string_view, const OptionInfo*> by_name_;
  std::vector<std::string_view> names_;
  std::vector<std::string_view> guards_;
};

}  // namespace

std::vector<OptionGroup> AllOptionGroups() {
  return {RewriteOptions(), BackendOptions(), GuardOptions(), ListenerOptions()};
}

void CheckAnnotations(const OptionReader& annotations) {
  static const auto* const kAnnotations = new Catalog(&OptionGroup::annotations);
  kAnnotations->Check(annotations);
}

void CheckConfigKeys(const OptionReader& config) {
  static const auto* const kKeys = new Catalog(&OptionGroup::config_keys);
  kKeys->Check(config);
}

}  // namespace cuttle::translate::ingress
