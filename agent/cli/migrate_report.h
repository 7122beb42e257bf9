#pragma once

#include <optional>
#include <set>
#include <string>

#include "agent/migrate/assessment.h"
#include "agent/migrate/replay.h"

// What `cuttle migrate` writes to standard output.
namespace cuttle::cli {

void PrintReport(const migrate::Assessment& assessment, const migrate::Estate& estate,
                 const std::optional<migrate::Replay>& replay);
void PrintReportAsJson(const migrate::Assessment& assessment, const migrate::Estate& estate,
                       const std::optional<migrate::Replay>& replay);

// As YAML.
void PrintHelmValues(const migrate::Plan& plan);
void PrintGrants(const std::set<migrate::Grant>& grants);

std::string WhyNoIngresses(const migrate::Assessment& assessment);

}  // namespace cuttle::cli
