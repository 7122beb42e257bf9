#include "filters/builtin.h"

#include "filters/body_limit/body_limit.h"
#include "filters/compression/compression.h"
#include "filters/convention/convention.h"
#include "filters/error_pages/error_pages.h"
#include "filters/ip_rules/ip_rules.h"
#include "filters/rate_limit/rate_limit.h"
#include "filters/relocate/relocate.h"
#include "filters/request_id/request_id.h"
#include "filters/security_headers/security_headers.h"

namespace cuttle::filters {

const std::map<std::string_view, Entry>& Builtins() {
  static const auto& builtins = *new std::map<std::string_view, Entry>{
      {"body_limit", body_limit::Entry},
      {"compression", compression::Entry},
      {"convention", convention::Entry},
      {"error_pages", error_pages::Entry},
      {"ip_rules", ip_rules::Entry},
      {"rate_limit", rate_limit::Entry},
      {"relocate", relocate::Entry},
      {"request_id", request_id::Entry},
      {"security_headers", security_headers::Entry},
  };
  return builtins;
}

}  // namespace cuttle::filters
