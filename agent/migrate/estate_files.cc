#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/migrate/estate.h"
#include "agent/source/manifest_files.h"

namespace cuttle::migrate {
namespace {

using model::Kind;

// A stand-in's named ports are numbered from here.
constexpr int kFirstInventedPort = 60000;

void FindControllersIn(const model::Node& document, std::vector<Controller>& controllers) {
  for (const model::Node& item : document["items"].children) FindControllersIn(item, controllers);
  const std::string& kind = document["kind"].text;
  if (kind != "Deployment" && kind != "DaemonSet") return;
  if (auto controller = ReadController(kind, document)) controllers.push_back(*controller);
}

void AddObject(const std::string& path, model::Object object, Estate& estate) {
  object.origin = model::Origin::kCluster;
  const model::ObjectKey key = object.key;
  const auto [first, added] = estate.objects.try_emplace(key);
  if (added) {
    first->second = std::make_shared<const model::Object>(std::move(object));
  } else if (key.kind == Kind::kIngress && *first->second != object) {
    estate.faults.push_back(absl::StrCat(path, ": ", key.ToString(),
                                         " differs from one that was read before, so it is left "
                                         "out. Give one environment at a time, with --exclude."));
  }
}

void AddFile(const std::string& path, Estate& estate) {
  model::ManifestFile file = source::ReadManifests(path);
  // A repository has many patches for Services and the like. Those objects are then unseen.
  const bool matters =
      file.refused.empty() || file.unidentified ||
      std::ranges::count(file.refused, Kind::kIngress, &model::ObjectKey::kind) > 0;
  for (const model::Fault& fault : file.faults) {
    (matters ? estate.faults : estate.warnings).push_back(fault.ToString());
  }
  for (const model::Manifest& manifest : file.manifests) AddObject(path, *manifest.object, estate);
  for (const auto& [kind, count] : file.skipped) estate.skipped[kind] += count;
  if (const auto old = file.skipped.find("Ingress"); old != file.skipped.end()) {
    estate.faults.push_back(absl::StrCat(path, ": ", old->second,
                                         " of its Ingresses are not of networking.k8s.io/v1, so "
                                         "they are left out. Convert them, or read the cluster."));
  }
  if (!file.skipped.contains("Deployment") && !file.skipped.contains("DaemonSet")) return;
  const auto documents = model::ParseLeniently(source::ReadManifestText(path).value_or(""));
  if (!documents.ok()) return;
  for (const auto& document : *documents) FindControllersIn(document.root, estate.controllers);
}

// Gives each Service that Ingresses name and the files lack the ports that they ask for.
void AddStandInServices(Estate& estate) {
  std::map<model::ObjectKey, std::set<std::string>> wanted;
  for (const auto& [key, object] : estate.objects) {
    const auto* ingress = object->if_is<model::Ingress>();
    if (ingress == nullptr) continue;
    const auto want = [&](const model::IngressBackend& backend) {
      const model::ObjectKey service{Kind::kService, key.ns, backend.service};
      if (!service.name.empty() && !estate.objects.contains(service)) {
        wanted[service].insert(backend.port);
      }
    };
    if (ingress->default_backend) want(*ingress->default_backend);
    for (const model::IngressRule& rule : ingress->rules) {
      for (const model::IngressPath& path : rule.paths) want(path.backend);
    }
  }
  for (const auto& [key, ports] : wanted) {
    model::Service service{.selects_pods = true};
    for (const std::string& text : ports) {
      model::Port& port = service.ports.emplace_back(model::Port{.protocol = "TCP"});
      if (absl::SimpleAtoi(text, &port.number)) continue;
      port.name = text;
      port.number = kFirstInventedPort + static_cast<int>(service.ports.size());
    }
    AddObject("", {.key = key, .generation = 1, .spec = std::move(service)}, estate);
    estate.unseen.insert(key);
  }
}

}  // namespace

Estate ReadFiles(const std::vector<std::string>& paths, const std::vector<std::string>& excludes) {
  Estate estate;
  const source::Listing listing = source::ListManifests(paths, excludes);
  for (const std::string& path : listing.missing) {
    estate.faults.push_back(path + ": no such file or folder.");
  }
  for (const model::Fault& fault : listing.unreadable) estate.faults.push_back(fault.ToString());
  for (const std::string& path : listing.chart_templates) {
    estate.warnings.push_back(path + " is not read. Pipe `helm template` into --manifests -.");
  }
  for (const source::ListedFile& file : listing.files) AddFile(file.path, estate);
  AddStandInServices(estate);
  return estate;
}

}  // namespace cuttle::migrate
