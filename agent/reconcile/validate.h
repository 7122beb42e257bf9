#pragma once

#include <string>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/static_config.h"
#include "agent/translate/options.h"

namespace cuttle::reconcile {

struct ValidationReport {
  // By file and line.
  std::vector<model::Fault> faults;
  int files = 0;
  int objects = 0;
  // Documents of kinds that are not ours.
  int skipped = 0;
};

// Checks manifest files and folders offline, with the code that serves them. With `schema_only` it
// stops at what the API server would refuse. Otherwise it also translates the objects together, and
// reports whatever their status would.
ValidationReport Validate(const std::vector<std::string>& paths, bool schema_only,
                          const translate::Options& options, const model::ConfigPtr& config);

}  // namespace cuttle::reconcile
