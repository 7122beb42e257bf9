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
#include "re2/re2.h"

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
      } else if (found->second->support == OptionInfo::kUnsupported && options.Has(name)) {
        CheckUnsupported(*found->second, options);
      }
    }
  }

 private:
  static bool IsOn(std::string_view name, const OptionReader& options) {
    return options.Has(name) && model::ParseNginxFlag(options.Text(name)).value_or(true);
  }

  // Whether false turns off a feature that we lack. Otherwise it is a value like any other.
  static bool IsSwitch(const OptionInfo& info) {
    static const LazyRE2 kNames = {
        "(allow|disable|enable|log-format-escape|strict|use)-.*|"
        "auth-keepalive-share-vars|http2-push-preload|ssl-early-data"};
    return info.guard || RE2::FullMatch(info.name, *kNames);
  }

  // With `enable-modsecurity: "false"`, ingress-nginx passes over the rest of its options.
  static bool NeedsDisabledEngine(std::string_view name, const OptionReader& options) {
    return (name.starts_with("modsecurity-") || name.starts_with("enable-owasp-")) &&
           model::ParseNginxFlag(options.Text("enable-modsecurity")) == false;
  }

  static void CheckUnsupported(const OptionInfo& info, const OptionReader& options) {
    if ((IsSwitch(info) && !IsOn(info.name, options)) || NeedsDisabledEngine(info.name, options)) {
      return;
    }
    const std::string fix = absl::StrCat(info.doc, ". Remove it.");
    info.guard ? options.NotUnderstood(info.name, "it is not supported", fix)
               : options.Ignored(info.name, "it is not supported", fix);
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
