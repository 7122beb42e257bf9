#include "agent/reconcile/validate.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/model/suggest.h"
#include "agent/source/manifest_files.h"
#include "agent/store/state.h"
#include "agent/translate/problem.h"

namespace cuttle::reconcile {
namespace {

struct Located {
  std::string file;
  model::Manifest manifest;
};

model::Fault FaultAt(const Located& place, std::string field, std::string message) {
  const int line = place.manifest.document.LineOf(field);
  return {place.file, line, place.manifest.object->key.ToString(), std::move(field),
          std::move(message)};
}

// A Gateway of another class is someone else's, unless that looks like a slip for ours.
void CheckClass(const Located& place, const std::map<model::ObjectKey, Located>& objects,
                std::string_view ours, ValidationReport& report) {
  const auto* gateway = place.manifest.object->if_is<model::Gateway>();
  if (gateway == nullptr || gateway->class_name == ours ||
      objects.contains({model::Kind::kGatewayClass, "", gateway->class_name})) {
    return;
  }
  if (const std::string hint = model::Suggest(gateway->class_name, {&ours, 1}); !hint.empty()) {
    report.faults.push_back(FaultAt(place, "spec.gatewayClassName",
                                    absl::StrCat("there is no class ", gateway->class_name,
                                                 ", so the Gateway is not served.", hint)));
  }
}

void CheckTogether(const std::map<model::ObjectKey, Located>& objects,
                   const translate::Options& options, const model::ConfigPtr& config,
                   ValidationReport& report) {
  // An object that was refused is reported for that, and not again by all that refer to it.
  std::set<std::string> echoes;
  for (const model::Fault& fault : report.faults) {
    if (!fault.object.empty()) echoes.insert(absl::StrCat(fault.object, " does not exist"));
  }
  store::State state(options, /*cluster=*/false);
  if (config) state.SetConfig(config);
  for (const auto& [key, place] : objects) {
    CheckClass(place, objects, options.gateway_class, report);
    state.Set(model::Origin::kFile, key, place.manifest.object);
  }
  state.Translate();
  state.CommitResources();
  for (const model::StatusPtr& changed : state.CommitStatuses().changed) {
    const model::Status& status = *changed;
    // The config file's routes have been checked with it, where their lines are known.
    if (status.key.kind == model::Kind::kStaticRoute) continue;
    for (const std::string& complaint : translate::Complaints(status)) {
      std::pair<std::string, std::string> parts =
          absl::StrSplit(complaint, absl::MaxSplits(": ", 1));
      if (echoes.contains(parts.second.substr(0, parts.second.find(',')))) continue;
      report.faults.push_back(
          FaultAt(objects.at(status.key), std::move(parts.first), std::move(parts.second)));
    }
  }
}

}  // namespace

ValidationReport Validate(const std::vector<std::string>& paths, bool schema_only,
                          const translate::Options& options, const model::ConfigPtr& config) {
  ValidationReport report;
  source::Listing listing = source::ListManifests(paths);
  report.faults = std::move(listing.unreadable);
  for (const std::string& path : listing.missing) {
    report.faults.push_back({.file = path, .message = "no such file or folder."});
  }

  std::map<model::ObjectKey, Located> objects;
  for (const source::ListedFile& listed : listing.files) {
    model::ManifestFile file = source::ReadManifests(listed.path);
    ++report.files;
    report.objects += static_cast<int>(file.manifests.size());
    report.skipped += file.skipped;
    std::ranges::move(file.faults, std::back_inserter(report.faults));
    if (schema_only) continue;
    for (model::Manifest& manifest : file.manifests) {
      const model::ObjectKey key = manifest.object->key;
      Located place{listed.path, std::move(manifest)};
      if (const auto first = objects.find(key); first != objects.end()) {
        report.faults.push_back(FaultAt(
            place, "metadata.name",
            absl::StrCat("this object is already defined in ", first->second.file, ":",
                         first->second.manifest.document.line, ", so this one is not served.")));
      } else {
        objects.emplace(key, std::move(place));
      }
    }
  }
  if (!schema_only) CheckTogether(objects, options, config, report);

  std::ranges::stable_sort(report.faults, {},
                           [](const model::Fault& f) { return std::tie(f.file, f.line); });
  return report;
}

}  // namespace cuttle::reconcile
