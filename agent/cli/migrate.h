#pragma once

#include <string>
#include <vector>

#include "agent/migrate/plan.h"

namespace cuttle::cli {

struct MigrateOptions {
  // With none, it reads a cluster.
  std::vector<std::string> manifest_paths;
  std::vector<std::string> manifest_excludes;
  std::string kubeconfig;
  std::string context;
  migrate::Choices choices;

  // "text", "json", "values" or "grants".
  std::string output = "text";
  // An access log, or "-". Empty: none.
  std::string replay;
  // Empty: the ConfigMap's, or the default.
  std::string log_format;
  bool emit = false;
};

// Returns 0 if nothing would change, 1 if an Ingress is blocked or the input is at fault, and
// otherwise 3.
int Migrate(MigrateOptions options);

}  // namespace cuttle::cli
