#include "agent/cli/commands.h"

#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "agent/inspect/describe.h"
#include "agent/model/admission.h"
#include "agent/model/crds.h"
#include "agent/policy/config_check.h"
#include "agent/reconcile/validate.h"
#include "agent/source/config_file.h"
#include "common/daemon.h"
#include "common/file.h"
#include "common/process.h"
#include "common/standard_error.h"

namespace cuttle::cli {
namespace {

using inspect::Count;

void PrintLeftOut(const reconcile::ValidationReport& report) {
  int total = 0;
  std::vector<std::string> kinds;
  for (const auto& [kind, count] : report.skipped) {
    total += count;
    kinds.push_back(absl::StrFormat("%d %s", count, kind));
  }
  if (total > 0) {
    absl::PrintF(". Skipped %s of other kinds: %s", Count(total, "document"),
                 absl::StrJoin(kinds, ", "));
  }
  if (report.excluded > 0) absl::PrintF(". Excluded %s", Count(report.excluded, "path"));
}

}  // namespace

int Serve(server::Agent::Options options) {
  BufferStandardError();
  const absl::StatusOr<std::unique_ptr<server::Agent>> agent =
      server::Agent::Start(std::move(options));
  const absl::Status status = agent.ok() ? RunDaemon((*agent)->AsDaemon()) : agent.status();
  LOG_IF(ERROR, !status.ok()) << status.message();
  return status.ok() ? 0 : 1;
}

int Validate(const server::Agent::Options& inputs, bool schema_only) {
  ExitOnAnySignal();
  const auto read = [](const std::string& path, bool /*follow*/) { return ReadFile(path); };
  const source::FileContents files = source::ReadConfigFiles(inputs.config_paths, read);
  source::ParsedConfig parsed = source::ParseConfig(files, {}, read);
  if (parsed.faults.empty()) parsed.faults = policy::CheckConfig(parsed.config, inputs.filter_dirs);
  // Objects would be blamed for naming what a broken config fails to define.
  translate::Options options =
      server::TranslationOptions(parsed.config.kubernetes, inputs.filter_dirs);
  options.ingress_classes = inputs.ingress_classes;
  // The manifests may be meant for a cluster that has the operator.
  options.dedicated_gateways = true;
  const reconcile::ValidationReport report = reconcile::Validate(
      inputs.manifest_paths, inputs.manifest_excludes, schema_only || !parsed.faults.empty(),
      options, std::make_shared<const model::StaticConfig>(parsed.config));

  for (const model::Fault& warning : parsed.warnings) {
    absl::PrintF("warning: %s\n", warning.ToString());
  }
  for (const model::Fault& note : report.passed_over) {
    absl::PrintF("passed over: %s\n", note.ToString());
  }
  for (const model::Fault& fault : parsed.faults) absl::PrintF("%s\n", fault.ToString());
  for (const model::Fault& fault : report.faults) absl::PrintF("%s\n", fault.ToString());

  const size_t faults = parsed.faults.size() + report.faults.size();
  absl::PrintF("%s in %s: %s", Count(report.objects, "object"),
               Count(report.files + files.size(), "file"),
               faults == 0 ? "no faults" : Count(faults, "fault"));
  PrintLeftOut(report);
  absl::PrintF(".\n");
  return faults == 0 ? 0 : 1;
}

int PrintCrds() {
  ExitOnAnySignal();
  for (const std::string_view text : model::CrdTexts()) absl::PrintF("---\n%s", text);
  absl::PrintF("%s", model::AdmissionPolicies());
  return 0;
}

}  // namespace cuttle::cli
