#include "agent/cli/commands.h"

#include <cstdio>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "agent/reconcile/validate.h"
#include "agent/source/config_file.h"
#include "common/process.h"

namespace cuttle::cli {
namespace {

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

int Serve(Agent::Options options) {
  const absl::StatusOr<std::unique_ptr<Agent>> agent = Agent::Start(std::move(options));
  if (!agent.ok()) {
    LOG(ERROR) << agent.status().message();
    return 1;
  }
  if (WaitForTermination() == Termination::kDrain) {
    LOG(INFO) << "draining; a second signal exits at once";
    (*agent)->Drain();
  }
  return 0;
}

int Validate(const std::vector<std::string>& config_paths,
             const std::vector<std::string>& manifest_paths, bool schema_only) {
  ExitOnTermination();
  const source::ConfigFiles files = source::ReadConfigFiles(config_paths);
  const source::ParsedConfig parsed = source::ParseConfig(files, {});
  const reconcile::ValidationReport report = reconcile::Validate(
      manifest_paths, schema_only, TranslationOptions(parsed.config.kubernetes), nullptr);

  for (const model::Fault& warning : parsed.warnings) {
    absl::PrintF("warning: %s\n", warning.ToString());
  }
  for (const model::Fault& fault : parsed.faults) absl::PrintF("%s\n", fault.ToString());
  for (const model::Fault& fault : report.faults) absl::PrintF("%s\n", fault.ToString());

  const size_t faults = parsed.faults.size() + report.faults.size();
  absl::PrintF("%s in %s: %s", Count(report.objects, "object"),
               Count(report.files + files.texts.size(), "file"),
               faults == 0 ? "no faults" : Count(faults, "fault"));
  if (report.skipped > 0) {
    absl::PrintF(". Skipped %s of other kinds", Count(report.skipped, "document"));
  }
  absl::PrintF(".\n");
  return faults == 0 ? 0 : 1;
}

}  // namespace cuttle::cli
