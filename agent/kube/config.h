#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Where the API server is and how to authenticate, as kubectl or a pod would find it out.
namespace cuttle::kube {

// Given in place, or as a file that may change while we run.
struct Material {
  std::string data;
  std::filesystem::path file;
};

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::vector<std::string> arguments;
  // "NAME=value", on top of our own.
  std::vector<std::string> environment;
  std::string install_hint;
};

struct Config {
  // With no slash at the end.
  std::string server;
  std::string tls_server_name;
  std::string proxy_url;
  bool skip_verify = false;
  // Unset: the system's.
  Material ca;

  Material token;
  Material certificate;
  Material key;
  std::optional<ExecPlugin> exec;
  // Whole lines, for impersonation and basic authentication.
  std::vector<std::string> headers;

  // The pod's, or the context's.
  std::string ns = "default";
  bool in_pod = false;
};

// Takes the first there is of: `kubeconfig`, the files in $KUBECONFIG, the pod's service account,
// ~/.kube/config. An empty `context` is the current one.
absl::StatusOr<Config> FindConfig(const std::string& kubeconfig, const std::string& context);

// Of several files, the first to define a name, or the current context, wins.
absl::StatusOr<Config> LoadKubeconfig(const std::vector<std::filesystem::path>& files,
                                      const std::string& context);

// `directory` is where the service account is mounted.
Config InClusterConfig(std::string_view host, std::string_view port,
                       const std::filesystem::path& directory);

}  // namespace cuttle::kube
