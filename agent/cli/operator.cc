#include "agent/cli/operator.h"

#include <utility>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "agent/operator/controller/operator.h"
#include "common/daemon.h"
#include "common/logging.h"
#include "common/standard_error.h"
#include "common/version.h"
#include "proxy/server/admin.h"

namespace cuttle::cli {

OperatorOptions::OperatorOptions()
    : settings{.registry = std::string(kRegistry),
               .image_path = std::string(kImagePath),
               .image_tag = std::string(kDeployVersion)} {}

int RunOperator(OperatorOptions options) {
  BufferStandardError();
  CHECK_OK(SetLogLevel(options.log_level));
  SetJsonLogs(options.log_format == "json");
  absl::StatusOr<kube::Config> cluster = kube::FindConfig(options.kubeconfig, "");
  if (!cluster.ok()) {
    LOG(ERROR) << cluster.status().message();
    return 1;
  }
  lifecycle::Settings& settings = options.settings;
  if (cluster->in_pod && !options.namespace_given) settings.ns = cluster->ns;
  LOG(INFO) << "operating from " << settings.ns << " for Gateways of class "
            << settings.gateway_class << " at " << cluster->server;

  const lifecycle::Operator running(*std::move(cluster), std::move(settings));
  const auto ready = [&running] { return running.ready(); };
  const auto admin =
      proxy::AdminServer::Start({.address = options.admin, .started = ready, .ready = ready});
  if (!admin.ok()) {
    LOG(ERROR) << "--admin: " << admin.status().message();
    return 1;
  }
  LOG(INFO) << "admin listening on " << (*admin)->address();
  return RunDaemon({.started = ready, .ready = ready}).ok() ? 0 : 1;
}

}  // namespace cuttle::cli
