#include "agent/reconcile/validate.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/suggest.h"
#include "agent/source/ingress_classes.h"
#include "agent/source/manifest_files.h"
#include "agent/source/other_gateways.h"
#include "agent/store/state.h"
#include "agent/translate/core/problem.h"

namespace cuttle::reconcile {
namespace {

using model::ObjectKey;

struct Located {
  std::string file;
  model::Manifest manifest;
};

model::Fault FaultAt(const Located& place, std::string field, std::string message) {
  const int line = place.manifest.document.LineOf(field);
  return {place.file, line, place.manifest.object->key.ToString(), std::move(field),
          std::move(message)};
}

// A repository has many Services, Secrets and the like that are none of our business, and patches
// for them. Their faults count only if one of our objects refers to them.
bool MattersOnlyIfUsed(const ObjectKey& key) {
  return !model::InfoOf(key.kind).is_custom() && key.kind != model::Kind::kEndpointSlice &&
         key.kind != model::Kind::kIngress && !key.name.empty();
}

// Checks the objects of all files together.
class Translation {
 public:
  Translation(const translate::Options& options, const source::IngressClasses& classes,
              ValidationReport& report)
      : options_(options),
        classes_(classes),
        report_(report),
        others_(options.gateway_class, classes) {}

  void Add(const std::string& path, model::ManifestFile file) {
    others_.Set(path, file);
    for (const auto* keys : {&file.refused, &file.encrypted}) {
      for (const ObjectKey& key : *keys) echoes_.insert(key.ToString() + " does not exist");
    }
    // A file is refused as a whole, so a fault matters if any of its objects does.
    std::vector<ObjectKey> keys = file.refused;
    for (const model::Manifest& manifest : file.manifests) {
      if (!classes_.IsOthers(*manifest.object)) keys.push_back(manifest.object->key);
    }
    if (!file.refused.empty() && !file.unidentified &&
        std::ranges::all_of(keys, MattersOnlyIfUsed)) {
      if_used_.push_back({std::move(keys), std::move(file.refused), std::move(file.faults)});
    } else {
      Report(std::move(file.faults));
    }
    for (model::Manifest& manifest : file.manifests) AddObject({path, std::move(manifest)});
  }

  void Check(const model::ConfigPtr& config) {
    store::State state(options_, /*cluster=*/false);
    if (config) state.SetConfig(config);
    for (const auto& [key, place] : objects_) {
      CheckClass(place);
      state.Set(model::Origin::kFile, key, place.manifest.object);
    }
    state.Translate();
    state.CommitResources();
    for (const model::StatusPtr& status : state.CommitStatuses().changed) CheckStatus(*status);

    for (auto& [keys, faulty, faults] : if_used_) {
      if (std::ranges::any_of(keys, [&](const ObjectKey& key) { return state.IsUsed(key); })) {
        Report(std::move(faults));
        continue;
      }
      for (const ObjectKey& key : faulty) {
        ++report_.skipped[absl::StrCat("unused ", model::InfoOf(key.kind).name)];
      }
    }
    Report(others_.IgnoredPolicies());
    std::ranges::move(others_.PassedOver(), std::back_inserter(report_.passed_over));
  }

 private:
  struct FaultsIfUsed {
    std::vector<ObjectKey> affected;
    std::vector<ObjectKey> faulty;
    std::vector<model::Fault> faults;
  };

  void Report(std::vector<model::Fault> faults) {
    std::ranges::move(faults, std::back_inserter(report_.faults));
  }

  void AddObject(Located place) {
    const ObjectKey key = place.manifest.object->key;
    const auto first = objects_.find(key);
    if (first == objects_.end()) {
      objects_.emplace(key, std::move(place));
      return;
    }
    if (classes_.IsOthers(*place.manifest.object)) return;
    const model::Fault fault =
        FaultAt(place, "metadata.name",
                absl::StrCat("this object is already defined in ", first->second.file, ":",
                             first->second.manifest.document.line, ", so this one is not served."));
    if (MattersOnlyIfUsed(key)) {
      if_used_.push_back({{key}, {key}, {fault}});
    } else {
      Report({fault});
    }
  }

  // A Gateway of another class is someone else's, unless that looks like a slip for ours.
  void CheckClass(const Located& place) {
    const std::string_view ours = options_.gateway_class;
    const auto* gateway = place.manifest.object->if_is<model::Gateway>();
    if (gateway == nullptr || gateway->class_name == ours ||
        objects_.contains({model::Kind::kGatewayClass, "", gateway->class_name})) {
      return;
    }
    if (const std::string hint = model::Suggest(gateway->class_name, {&ours, 1}); !hint.empty()) {
      Report({FaultAt(place, "spec.gatewayClassName",
                      absl::StrCat("there is no class ", gateway->class_name,
                                   ", so the Gateway is not served.", hint))});
    }
  }

  void CheckStatus(const model::Status& status) {
    // The config file's routes have been checked with it, where their lines are known.
    if (status.key.kind == model::Kind::kStaticRoute) return;
    for (const std::string& complaint : translate::Complaints(status)) {
      std::pair<std::string, std::string> parts =
          absl::StrSplit(complaint, absl::MaxSplits(": ", 1));
      if (echoes_.contains(parts.second.substr(0, parts.second.find(',')))) continue;
      if (model::InfoOf(status.key.kind).derived) {
        Report({FaultOfDerived(status.key, std::move(parts.first), parts.second)});
        continue;
      }
      Report({FaultAt(objects_.at(status.key), std::move(parts.first), std::move(parts.second))});
    }
  }

  // A derived object is in no file. Its complaint may begin with the object that is at fault.
  [[nodiscard]] model::Fault FaultOfDerived(const ObjectKey& key, std::string subject,
                                            const std::string& rest) const {
    for (const model::Kind kind : {model::Kind::kConfigMap, model::Kind::kSecret}) {
      std::string_view path = subject;
      if (!absl::ConsumePrefix(&path, absl::StrCat(model::InfoOf(kind).name, " "))) continue;
      const std::pair<std::string, std::string> name = absl::StrSplit(path, '/');
      const auto found = objects_.find({kind, name.first, name.second});
      if (found == objects_.end()) return {.file = std::move(subject), .message = rest};
      std::pair<std::string, std::string> parts = absl::StrSplit(rest, absl::MaxSplits(": ", 1));
      return FaultAt(found->second, std::move(parts.first), std::move(parts.second));
    }
    return {.file = key.ToString(), .field = std::move(subject), .message = rest};
  }

  const translate::Options& options_;
  const source::IngressClasses& classes_;
  ValidationReport& report_;
  source::OtherGateways others_;
  std::map<ObjectKey, Located> objects_;
  std::vector<FaultsIfUsed> if_used_;
  // An object that is refused or encrypted does exist, so those that refer to it are not blamed.
  std::set<std::string> echoes_;
};

}  // namespace

ValidationReport Validate(const std::vector<std::string>& paths,
                          const std::vector<std::string>& excludes, bool schema_only,
                          const translate::Options& options, const model::ConfigPtr& config) {
  source::Listing listing = source::ListManifests(paths, excludes);
  ValidationReport report{.faults = std::move(listing.unreadable), .excluded = listing.excluded};
  for (const std::string& path : listing.missing) {
    report.faults.push_back({.file = path, .message = "no such file or folder."});
  }
  for (const std::string& folder : listing.chart_templates) {
    report.passed_over.push_back(
        {.file = folder,
         .message =
             "a Helm chart's templates. Pipe helm template into --manifests - to check them."});
  }

  // Any file may hold the default class, which decides whose faults count in all of them.
  source::IngressClasses classes(options.ingress_classes,
                                 config ? config->ingress : model::IngressConfig());
  std::vector<std::pair<std::string, absl::StatusOr<std::string>>> texts;
  for (const source::ListedFile& listed : listing.files) {
    const auto& [path, text] =
        texts.emplace_back(listed.path, source::ReadManifestText(listed.path));
    if (!text.ok() || !absl::StrContains(*text, "is-default-class")) continue;
    for (const model::Manifest& manifest : model::DecodeManifests(*text, path).manifests) {
      classes.NoteDefault(*manifest.object);
    }
  }

  Translation translation(options, classes, report);
  for (auto& [path, text] : texts) {
    model::ManifestFile file = source::DecodeFor(classes, std::exchange(text, ""), path);
    ++report.files;
    report.objects += static_cast<int>(file.manifests.size());
    for (const auto& [kind, count] : file.skipped) report.skipped[kind] += count;
    if (schema_only) {
      std::ranges::move(file.faults, std::back_inserter(report.faults));
    } else {
      translation.Add(path, std::move(file));
    }
  }
  if (!schema_only) translation.Check(config);

  std::ranges::stable_sort(report.faults, {},
                           [](const model::Fault& f) { return std::tie(f.file, f.line); });
  return report;
}

}  // namespace cuttle::reconcile
