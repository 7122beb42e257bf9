#include "agent/cli/explain.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_format.h"
#include "agent/cli/explain_text.h"
#include "agent/cli/terminal.h"
#include "agent/inspect/service.h"
#include "common/process.h"
#include "utf8_validity.h"

namespace cuttle::cli {

int Explain(const AskOptions& options, const server::Agent::Options& inputs) {
  ExitOnAnySignal();
  v1::ExplainRequest request;
  request.set_url(options.url);
  request.set_method(options.method);
  request.mutable_headers()->Assign(options.headers.begin(), options.headers.end());
  request.set_client_address(options.client_address);
  request.set_gateway(options.gateway);

  std::vector<std::string> given = options.headers;
  given.insert(given.end(), {options.url, options.method, options.client_address, options.gateway});
  const bool offline = !inputs.config_paths.empty() || !inputs.manifest_paths.empty();
  absl::StatusOr<v1::Explanation> explanation =
      absl::InvalidArgumentError("an argument is not UTF-8");
  if (std::ranges::all_of(
          given, [](const std::string& one) { return utf8_range::IsStructurallyValid(one); })) {
    explanation = offline ? server::Agent::ExplainOffline(inputs, request)
                          : inspect::AskToExplain(options.inspect, request);
  }
  if (!explanation.ok()) {
    absl::FPrintF(stderr, "cuttle explain: %s\n", Paint(explanation.status().message()));
    return 1;
  }
  options.output == "json" ? PrintJson(*explanation) : PrintExplanation(*explanation, !offline);
  return 0;
}

}  // namespace cuttle::cli
