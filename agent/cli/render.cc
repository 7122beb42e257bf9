#include <cstdio>
#include <utility>

#include "absl/strings/str_format.h"
#include "agent/cli/operator.h"
#include "agent/model/contract.h"
#include "agent/model/decode.h"
#include "agent/model/document.h"
#include "agent/operator/render/components.h"
#include "agent/operator/render/variant.h"
#include "agent/source/ingress_classes.h"
#include "agent/source/manifest_files.h"
#include "common/process.h"

namespace cuttle::cli {
namespace {

using lifecycle::Node;
using lifecycle::Put;
using lifecycle::String;

// With what the API server would add that the renderers rely on.
void Add(Node document, lifecycle::Objects& objects) {
  if (document["kind"].text.ends_with("List")) {
    for (const Node& item : document["items"].children) Add(item, objects);
  }
  const model::KindInfo* kind = lifecycle::FindKind(document["kind"].text);
  const std::string_view version = document["apiVersion"].text;
  const size_t slash = version.find('/');
  if (kind == nullptr || version.substr(0, slash == version.npos ? 0 : slash) != kind->group)
    return;
  if (kind->namespaced && lifecycle::NamespaceOf(document).empty()) {
    Put(document, {"metadata", "namespace"}, String("default"));
  }
  objects.Add(std::move(document));
}

lifecycle::Objects Read(const std::vector<std::string>& paths, std::vector<std::string>& faults) {
  lifecycle::Objects objects;
  const source::Listing listing = source::ListManifests(paths);
  for (const std::string& path : listing.missing) faults.push_back(path + " does not exist");
  for (const model::Fault& fault : listing.unreadable) faults.push_back(fault.ToString());
  for (const source::ListedFile& file : listing.files) {
    const absl::StatusOr<std::string> text = source::ReadManifestText(file.path);
    const std::vector<model::Fault> refused = source::DecodeFor({}, text, file.path).faults;
    for (const model::Fault& fault : refused) faults.push_back(fault.ToString());
    // That keeps only the agent's kinds.
    auto documents = model::ParseLeniently(text.value_or(""));
    if (!refused.empty() || !documents.ok()) continue;
    for (auto& [document, flaw] : *documents) {
      if (flaw.ok()) {
        Add(std::move(document), objects);
      } else if (lifecycle::FindKind(document["kind"].text) != nullptr &&
                 document["apiVersion"].text.starts_with(model::kCuttleGroup)) {
        faults.push_back(absl::StrFormat("%s:%s", file.path, flaw.message()));
      }
    }
  }
  return objects;
}

// What a cluster with Cuttle in it has, unless the files say otherwise.
void AddInstallation(const lifecycle::Settings& settings, lifecycle::Objects& objects) {
  const auto add = [&](std::string_view kind, std::string_view ns, std::string_view name,
                       lifecycle::Path field, std::string_view value) {
    Node object = lifecycle::NewObject(*lifecycle::FindKind(kind), ns, name);
    Put(object, field, String(value));
    if (objects.Get(kind, ns, name).is_null()) objects.Add(std::move(object));
  };
  add("Installation", "", "default", {"spec", "variant"}, lifecycle::Variants().front().name);
  add("GatewayClass", "", settings.gateway_class, {"spec", "controllerName"},
      model::kControllerName);
  add("ConfigMap", settings.ns, model::kTrustConfigMap, {"data", "ca.crt"}, "(the operator's CAs)");
}

}  // namespace

int Render(const OperatorOptions& options) {
  ExitOnAnySignal();
  const lifecycle::Settings& settings = options.settings;
  std::vector<std::string> faults;
  lifecycle::Objects objects = Read(options.manifest_paths, faults);
  AddInstallation(settings, objects);

  const Node& installation = objects.Get("Installation", "", "default");
  const lifecycle::Component component = lifecycle::DedicatedGateways();
  lifecycle::Plan plan =
      component.render({settings, objects, installation, lifecycle::VariantOf(installation)});
  for (lifecycle::Unit& unit : plan.units) {
    for (const auto* list : {&unit.faults, &unit.refusals}) {
      for (const std::string& fault : *list) faults.push_back(lifecycle::Attributed(unit, fault));
    }
    for (Node& object : unit.objects) {
      lifecycle::Own(*unit.owner, component.name, settings, object);
      if (object["kind"].text == "Secret") lifecycle::Erase(object, "data");
      absl::PrintF("---\n%s", lifecycle::ToYaml(object));
    }
  }
  for (const std::string& fault : faults) absl::FPrintF(stderr, "%s\n", fault);
  return faults.empty() ? 0 : 1;
}

}  // namespace cuttle::cli
