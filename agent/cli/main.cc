// cuttle: the agent, with or without a proxy of its own, and the tools around it.

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "agent/cli/commands.h"
#include "agent/cli/explain.h"
#include "agent/cli/flags.h"
#include "agent/cli/migrate.h"
#include "agent/cli/operator.h"
#include "agent/cli/supervisor.h"
#include "agent/modules/trial_process.h"
#include "agent/server/agent.h"
#include "common/logging.h"
#include "common/process.h"
#include "common/version.h"

namespace cuttle::cli {
namespace {

// Returns whether there is any input, after falling back on the working directory's config.yaml.
bool FindInput(server::Agent::Options& options) {
  constexpr const char* kDefault = "config.yaml";
  if (!options.config_paths.empty() || !options.manifest_paths.empty() ||
      !options.kubeconfig.empty())
    return true;
  options.config_paths = {kDefault};
  return access(kDefault, F_OK) == 0;
}

int Misuse(std::string_view message) {
  absl::FPrintF(stderr, "%s\nRun with --help for more information.\n", message);
  return 2;
}

int Main(int argc, char** argv) {
  modules::ServeTrialsIfChild(argc, argv);
  InitProcess();

  Flags flags;
  if (const std::optional<int> exit_code = ParseFlags(argc, argv, flags)) return *exit_code;

  server::Agent::Options& options = flags.agent;
  if (flags.verb == "version") {
    absl::PrintF("%s\ndeploys %s/%s:%s\n", BuildName(), kRegistry, kImagePath, kDeployVersion);
    return 0;
  }
  if (flags.verb == "explain") return Explain(flags.ask, options);
  if (flags.verb == "status") return ShowStatus(flags.ask);
  if (flags.verb == "migrate") {
    const MigrateOptions& migrate = flags.migrate;
    if (migrate.replay == "-" && std::ranges::count(migrate.manifest_paths, "-") > 0) {
      return Misuse("Only one of --manifests and --replay can read standard input.");
    }
    return Migrate(std::move(flags.migrate));
  }
  if (flags.verb == "operator") return RunOperator(std::move(flags.lifecycle));
  if (flags.verb == "render") return Render(flags.lifecycle);
  if (flags.verb == "crd") return PrintCrds();
  if (flags.verb == "validate") {
    if (!FindInput(options)) {
      return Misuse("There is nothing to check, and no config.yaml here. Pass --manifests or -c.");
    }
    return Validate(options, flags.schema_only);
  }
  if (flags.verb != "serve") return Demo();

  options.embedded_proxy = flags.proxy == "embedded";
  if (!FindInput(options)) {
    return Misuse(
        "There is nothing to serve, and no config.yaml here. Pass --manifests, --kubeconfig or "
        "-c.");
  }
  if (!options.embedded_proxy && options.tls_dir.empty()) {
    return Misuse("--proxy external requires --tls-dir, a folder that cuttle-proxy can read too.");
  }
  if (flags.supervisor.enabled) {
    if (options.embedded_proxy || options.admin.ends_with(":0")) {
      return Misuse("--supervise requires --proxy external, and an --admin port other than 0.");
    }
    const std::optional<int> restarts = JoinSupervisor();
    SetJsonLogs(options.log_format == "json");
    if (!restarts) return Supervise(flags.supervisor, options.admin, argv);
    options.restarts = *restarts;
  }
  return Serve(std::move(options));
}

}  // namespace
}  // namespace cuttle::cli

int main(int argc, char** argv) { return cuttle::cli::Main(argc, argv); }
