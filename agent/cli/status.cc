#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "agent/cli/explain.h"
#include "agent/cli/terminal.h"
#include "agent/inspect/describe.h"
#include "agent/inspect/service.h"
#include "common/process.h"

namespace cuttle::cli {
namespace {

using inspect::Count;
using inspect::NameOf;

void PrintGateway(const v1::StatusReport::Gateway& gateway) {
  PrintTable(2, {{{NameOf(gateway.source()), gateway.healthy() ? Tone::kGood : Tone::kBad},
                  {absl::StrJoin(gateway.addresses(), ", ")}}});
  std::vector<std::vector<Cell>> rows;
  for (const v1::ListenerSummary& listener : gateway.listeners()) {
    const bool served = listener.port() != 0;
    const std::string owner = NameOf(listener.source());
    rows.push_back({
        {listener.name()},
        served ? Cell{absl::StrCat(listener.protocol(), " ", listener.port())}
               : Cell{"not served", Tone::kBad},
        {served && listener.hostname().empty() ? "*" : listener.hostname()},
        {Count(listener.attached_routes(), "route")},
        {owner == NameOf(gateway.source()) ? "" : owner, Tone::kFaint},
        {listener.dedicated_to().empty() ? "" : "dedicated", Tone::kFaint},
    });
  }
  PrintTable(4, rows);
}

void PrintStatus(const v1::StatusReport& report) {
  PrintLine(0, "Gateways", Tone::kStrong);
  if (report.gateways().empty()) PrintLine(2, "none");
  for (const auto& gateway : report.gateways()) PrintGateway(gateway);

  PrintHeading("Proxies");
  if (report.proxies().empty()) PrintLine(2, "none");
  std::vector<std::vector<Cell>> rows;
  for (const v1::ProxyState& proxy : report.proxies()) {
    rows.push_back({{proxy.name()},
                    {absl::StrCat("version ", proxy.applied_version(), " of ", report.version()),
                     proxy.applied_version() == report.version() ? Tone::kGood : Tone::kBad},
                    {proxy.address()},
                    {proxy.build(), Tone::kFaint}});
  }
  PrintTable(2, rows);

  PrintHeading(report.problem_count() == 0 ? "No problems"
                                           : Count(report.problem_count(), "problem"));
  PrintProblems(report.problems());
  if (const uint32_t more = report.problem_count() - report.problems_size(); more > 0) {
    PrintLine(2, absl::StrCat("and ", more, " more"));
  }
}

}  // namespace

int ShowStatus(const AskOptions& options) {
  constexpr int64_t kSecondsADay = 86'400;
  ExitOnAnySignal();
  v1::GetStatusRequest request;
  request.mutable_expiry_warning()->set_seconds(options.expiry_days * kSecondsADay);
  const absl::StatusOr<v1::StatusReport> report = inspect::AskForStatus(options.inspect, request);
  if (!report.ok()) {
    absl::FPrintF(stderr, "cuttle status: %s\n", Paint(report.status().message()));
    return 1;
  }
  options.output == "json" ? PrintJson(*report) : PrintStatus(*report);
  return report->problem_count() == 0 ? 0 : 1;
}

}  // namespace cuttle::cli
