#include "agent/cli/migrate.h"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "agent/cli/migrate_report.h"
#include "agent/cli/terminal.h"
#include "agent/migrate/assessment.h"
#include "agent/migrate/emission.h"
#include "agent/migrate/replay.h"
#include "agent/operator/render/document.h"
#include "common/process.h"
#include "common/text.h"

namespace cuttle::cli {
namespace {

using migrate::Verdict;

void PrintToStandardError(std::string_view label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) absl::FPrintF(stderr, "%s: %s\n", label, Paint(line));
}

// Tenants write part of it, and YAML 1.1 also ends a line at these three.
std::string AsComment(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\u0085", " "}, {"\u2028", " "}, {"\u2029", " "}});
}

absl::StatusOr<migrate::Replay> RunReplay(const MigrateOptions& options,
                                          const migrate::Assessment& assessment,
                                          const migrate::Estate& estate) {
  const model::StringMap& keys = migrate::ControllerOptions(assessment.plan, estate);
  const auto configured = keys.find("log-format-upstream");
  const bool own = !options.log_format.empty() || configured == keys.end();
  ABSL_ASSIGN_OR_RETURN(const migrate::LogFormat format,
                        migrate::LogFormat::Parse(own ? options.log_format : configured->second));
  return migrate::ReplayLog(options.replay, format, assessment, estate);
}

Verdict RunEmit(const migrate::Assessment& assessment, migrate::Estate& estate) {
  Verdict worst = Verdict::kSame;
  for (const auto& [document, shortfalls] : migrate::EmitGatewayApi(assessment, estate)) {
    const model::Node& metadata = document["metadata"];
    absl::PrintF("---\n");
    for (const auto& [message, closes] : shortfalls) {
      worst = std::max(worst, closes ? Verdict::kBlocked : Verdict::kDifferent);
      absl::PrintF("# %s\n", AsComment(message));
      estate.warnings.push_back(absl::StrFormat("%s %s/%s: %s", document["kind"].text,
                                                metadata["namespace"].text, metadata["name"].text,
                                                message));
    }
    absl::PrintF("%s", lifecycle::ToYaml(document));
  }
  for (const auto& [key, as_is, planned] : assessment.ingresses) {
    for (const auto& [verdict, message] : planned.findings) {
      if (verdict != Verdict::kSame) estate.warnings.push_back(key.ToString() + ": " + message);
    }
  }
  return worst;
}

absl::StatusOr<Verdict> RunMigrate(const MigrateOptions& options) {
  ABSL_ASSIGN_OR_RETURN(
      migrate::Estate estate,
      options.manifest_paths.empty()
          ? migrate::ReadCluster(options.kubeconfig, options.context)
          : migrate::ReadFiles(options.manifest_paths, options.manifest_excludes));
  ABSL_ASSIGN_OR_RETURN(migrate::Plan plan, migrate::FirstPlan(options.choices, estate));
  const migrate::Assessment assessment = migrate::Assess(estate, std::move(plan));
  if (assessment.ingresses.empty() && estate.faults.empty())
    estate.faults.push_back(WhyNoIngresses(assessment));

  Verdict worst = estate.faults.empty() ? assessment.controller.verdict() : Verdict::kBlocked;
  for (const auto& ingress : assessment.ingresses)
    worst = std::max(worst, ingress.planned.verdict());
  std::optional<migrate::Replay> replay;
  if (!options.replay.empty() && !assessment.ingresses.empty()) {
    ABSL_ASSIGN_OR_RETURN(replay, RunReplay(options, assessment, estate));
    if (replay->different > 0) worst = std::max(worst, Verdict::kDifferent);
  }

  if (options.output == "json") {
    PrintReportAsJson(assessment, estate, replay);
    return worst;
  }
  if (assessment.ingresses.empty()) {
    // The faults say why.
  } else if (options.emit) {
    worst = std::max(worst, RunEmit(assessment, estate));
  } else if (options.output == "values") {
    PrintHelmValues(assessment.plan);
  } else if (options.output == "grants") {
    PrintGrants(assessment.plan.grants);
  } else {
    PrintReport(assessment, estate, replay);
  }
  std::fflush(stdout);
  PrintToStandardError("warning", estate.warnings);
  PrintToStandardError("cuttle migrate", estate.faults);
  return worst;
}

}  // namespace

int Migrate(MigrateOptions options) {
  ExitOnAnySignal();
  if (options.choices.classes.empty()) options.choices.classes = {"nginx"};
  const absl::StatusOr<Verdict> worst = RunMigrate(options);
  if (!worst.ok()) PrintToStandardError("cuttle migrate", {std::string(worst.status().message())});
  if (!worst.ok() || *worst == Verdict::kBlocked) return 1;
  return *worst == Verdict::kSame ? 0 : 3;
}

}  // namespace cuttle::cli
