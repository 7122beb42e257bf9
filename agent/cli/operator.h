#pragma once

#include <string>
#include <vector>

#include "agent/operator/render/component.h"

// The operator's two verbs. Like the others, each returns the exit code.
namespace cuttle::cli {

struct OperatorOptions {
  OperatorOptions();

  lifecycle::Settings settings;
  // If not, a pod's own namespace replaces the default.
  bool namespace_given = false;
  std::string kubeconfig;
  std::string admin = "127.0.0.1:9901";
  std::string log_level = "info";
  std::string log_format = "text";
  std::vector<std::string> manifest_paths;
};

int RunOperator(OperatorOptions options);

int Render(const OperatorOptions& options);

}  // namespace cuttle::cli
