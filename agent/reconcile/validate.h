#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/static_config.h"
#include "agent/translate/core/options.h"

namespace cuttle::reconcile {

struct ValidationReport {
  // By file and line.
  std::vector<model::Fault> faults;
  // What a reader could take for checked, and was not.
  std::vector<model::Fault> passed_over;
  int files = 0;
  int objects = 0;
  // Documents that are not ours, by kind.
  std::map<std::string, int> skipped;
  // Files and folders that a pattern left out.
  int excluded = 0;
};

// Checks manifest files and folders offline, with the code that serves them. With `schema_only` it
// stops at what the API server would refuse. Otherwise it also translates the objects together, and
// reports whatever their status would.
ValidationReport Validate(const std::vector<std::string>& paths,
                          const std::vector<std::string>& excludes, bool schema_only,
                          const translate::Options& options, const model::ConfigPtr& config);

}  // namespace cuttle::reconcile
