#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/migrate/controller.h"
#include "agent/model/object.h"

namespace cuttle::migrate {

// The objects that `cuttle migrate` looks at, as of one moment. All have the cluster's origin, even
// those from files, so that they have only a tenant's rights. For one thread.
struct Estate {
  // Null if there is none, or if it is `unseen`.
  model::ObjectPtr Find(const model::ObjectKey& key);

  std::map<model::ObjectKey, model::ObjectPtr> objects;
  std::vector<Controller> controllers;
  // Asks for an object of an `on_demand` kind, and gives null if it does not exist. Unset for
  // files.
  std::function<absl::StatusOr<model::ObjectPtr>(const model::ObjectKey&)> fetch;
  // They may well exist: they are not among the files, or we may not read them. `objects` has a
  // stand-in for those that a translation cannot do without.
  std::set<model::ObjectKey> unseen;

  // The files' documents that are not read, by kind. One may be a mistake for an Ingress, or a
  // chart's release that has some.
  std::map<std::string, int> skipped;
  // What was left out because it is faulty. Any of it may be an Ingress.
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
};

// The arguments are as for source::ListManifests.
Estate ReadFiles(const std::vector<std::string>& paths, const std::vector<std::string>& excludes);

// It only lists and gets. The arguments are as for kube::FindConfig.
absl::StatusOr<Estate> ReadCluster(const std::string& kubeconfig, const std::string& context);

}  // namespace cuttle::migrate
