#include "agent/cli/explain_text.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "agent/cli/terminal.h"
#include "agent/inspect/candidates.h"
#include "agent/inspect/describe.h"

namespace cuttle::cli {
namespace {

using google::protobuf::RepeatedPtrField;
using inspect::NameOf;
using v1::Explanation;

void PrintResult(int indent, const Explanation::Result& result) {
  const Explanation::Outcome outcome = result.outcome();
  std::string verdict =
      absl::StrCat(result.status(), result.cause().empty() ? "" : " ", result.cause());
  if (outcome == Explanation::OUTCOME_FORWARDED) verdict = "Forwarded";
  if (outcome == Explanation::OUTCOME_NOT_CONNECTED) verdict = "Not connected";
  if (outcome == Explanation::OUTCOME_LEFT_TO_FILTERS) verdict = "Left to filters";
  const bool bad =
      outcome == Explanation::OUTCOME_REFUSED || outcome == Explanation::OUTCOME_NOT_CONNECTED;
  // A summary may begin with its verdict, as in "Forwarded to".
  std::string_view summary = result.summary();
  const std::string_view separator = absl::ConsumePrefix(&summary, verdict) ? "" : ": ";
  absl::PrintF("%*s%s%s%s\n", indent, "", Paint(verdict, bad ? Tone::kBad : Tone::kGood), separator,
               Paint(summary));
}

std::string NameOfRule(const Explanation::Candidate& candidate) {
  return absl::StrCat(NameOf(candidate.route()), candidate.rule().empty() ? "" : ", rule ",
                      candidate.rule());
}

std::string MatchOf(const Explanation::Candidate& candidate) {
  const bool both = !candidate.hostname().empty() && !candidate.match().empty();
  return absl::StrCat(candidate.hostname(), both ? " " : "", candidate.match());
}

void PrintCandidates(std::string_view heading,
                     const RepeatedPtrField<Explanation::Candidate>& all) {
  if (!all.empty()) PrintHeading(heading);
  for (const Explanation::Candidate& candidate : all) {
    PrintTable(2, {{{NameOfRule(candidate)}, {MatchOf(candidate), Tone::kFaint}}});
    for (const std::string& reason : candidate.reasons()) PrintLine(4, reason);
  }
}

void PrintValues(int indent, const RepeatedPtrField<Explanation::Value>& values) {
  std::vector<std::vector<Cell>> rows;
  for (const Explanation::Value& value : values) {
    const std::string source =
        value.has_source()
            ? absl::StrCat(value.overrides() ? "imposed by " : "from ", NameOf(value.source()))
            : "";
    rows.push_back({{value.field()}, {value.value()}, {source, Tone::kFaint}});
  }
  PrintTable(indent, rows);
}

void PrintFilters(int indent, const RepeatedPtrField<Explanation::Filter>& filters) {
  for (const Explanation::Filter& filter : filters) {
    PrintLine(indent, absl::StrCat(filter.id(), " of ", NameOf(filter.source()),
                                   filter.refuses().empty() ? "" : ": answers ", filter.refuses()));
    PrintValues(indent + 2, filter.values());
  }
}

Cell HealthOf(const v1::BackendSummary::Endpoint& endpoint, bool live) {
  const std::string where =
      absl::StrCat(" on ", endpoint.proxies(), endpoint.proxies() == 1 ? " proxy" : " proxies");
  switch (endpoint.state()) {
    case v1::Report::Unwell::STATE_FAILS_CHECK:
      return {"fails its health check" + where, Tone::kBad};
    case v1::Report::Unwell::STATE_EJECTED:
      return {"ejected" + where, Tone::kBad};
    case v1::Report::Unwell::STATE_BREAKER_OPEN:
      return {"circuit breaker open" + where, Tone::kBad};
    default:
      return {live ? "healthy" : "ready", Tone::kGood};
  }
}

void PrintShare(const Explanation::Share& share, bool alone, bool live) {
  const v1::BackendSummary& backend = share.backend();
  PrintHeading(absl::StrCat(
      "Backend ", backend.has_source() ? NameOf(backend.source()) : "that does not resolve",
      alone ? "" : absl::StrFormat(", %.3g%%", 100 * share.share())));
  if (!alone) PrintResult(2, share.result());
  if (backend.has_source()) {
    PrintLine(2, absl::StrCat(backend.healthy_count(), " of ",
                              inspect::Count(backend.endpoint_count(), "endpoint"),
                              live ? " healthy" : " ready"));
  }
  std::vector<std::vector<Cell>> rows;
  for (const auto& endpoint : backend.endpoints())
    rows.push_back({{endpoint.address()}, HealthOf(endpoint, live)});
  PrintTable(4, rows);
  PrintFilters(2, share.filters());
  PrintValues(2, share.values());
  if (!share.has_request()) return;
  const Explanation::Request& request = share.request();
  PrintLine(2, "It would get");
  PrintLine(4, absl::StrCat(request.method(), " ", request.target()));
  PrintLine(4, "Host: " + request.host());
  for (const std::string& header : request.headers()) PrintLine(4, header);
}

}  // namespace

void PrintExplanation(const Explanation& explanation, bool live) {
  PrintResult(0, explanation.result());
  std::vector<std::vector<Cell>> rows;
  const auto add = [&rows](std::string label, std::string text) {
    if (!text.empty()) rows.push_back({{std::move(label), Tone::kStrong}, {std::move(text)}});
  };
  add("Request", explanation.host() + explanation.path());
  if (explanation.has_listener()) add("Entry", inspect::Describe(explanation.listener()));
  add("Proxies", explanation.listener().dedicated_to().empty()
                     ? ""
                     : "dedicated, as " + explanation.listener().dedicated_to());
  add("Route", NameOfRule(explanation.winner()));
  add("Match", MatchOf(explanation.winner()));
  if (!rows.empty()) absl::PrintF("\n");
  PrintTable(0, rows);

  if (!explanation.problems().empty()) PrintHeading("Problems");
  PrintProblems(explanation.problems());
  PrintCandidates("Also fit, and lost", explanation.losers());
  if (const uint32_t more = explanation.loser_count() - explanation.losers_size(); more > 0) {
    PrintLine(2, absl::StrCat("and ", more, " more"));
  }
  PrintCandidates("Nearest routes that do not get it", explanation.nearest());
  if (!explanation.filters().empty()) PrintHeading("Filters, in order");
  PrintFilters(2, explanation.filters());
  if (!explanation.values().empty()) PrintHeading("Settings");
  PrintValues(2, explanation.values());
  for (const Explanation::Share& share : explanation.backends()) {
    PrintShare(share, explanation.backends_size() == 1, live);
  }
  if (!explanation.other_gateways().empty()) {
    PrintHeading("Other Gateways that take this URL at their own address (choose with --gateway)");
  }
  for (const v1::Source& gateway : explanation.other_gateways()) PrintLine(2, NameOf(gateway));
}

}  // namespace cuttle::cli
