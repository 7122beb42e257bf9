#include "agent/cli/migrate_report.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "agent/cli/terminal.h"
#include "agent/inspect/describe.h"
#include "agent/model/compose.h"
#include "agent/operator/render/document.h"

namespace cuttle::cli {
namespace {

using migrate::Assessment;
using migrate::Judgement;
using migrate::Replay;
using migrate::Verdict;

// Of the objects that were not seen. JSON has all.
constexpr size_t kMaxUnseenShown = 10;

using Stage = Judgement Assessment::Ingress::*;

int64_t CountVerdicts(const Assessment& assessment, Stage stage, Verdict verdict) {
  return std::ranges::count_if(assessment.ingresses, [&](const Assessment::Ingress& ingress) {
    return (ingress.*stage).verdict() == verdict;
  });
}

std::string SumUp(const Assessment& assessment, Stage stage) {
  return absl::StrFormat("%d the same, %d different, %d blocked",
                         CountVerdicts(assessment, stage, Verdict::kSame),
                         CountVerdicts(assessment, stage, Verdict::kDifferent),
                         CountVerdicts(assessment, stage, Verdict::kBlocked));
}

std::string OtherClasses(const Assessment& assessment) {
  return absl::StrJoin(assessment.other_classes, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, entry.first.empty() ? " without a class" : " of class ",
                    entry.first);
  });
}

void PrintFinding(std::string_view label, const migrate::Finding& finding) {
  // Every annotation has the same long prefix.
  static const std::string kField =
      absl::StrCat("metadata.annotations[", model::kNginxAnnotationPrefix);
  const std::string message = absl::StrReplaceAll(finding.message, {{kField, "annotations["}});
  const bool harmless = finding.verdict == Verdict::kSame;
  PrintLine(4, absl::StrCat(harmless ? "As in ingress-nginx: " : label, message),
            harmless || !label.empty() ? Tone::kFaint : Tone::kPlain);
}

void PrintJudgement(std::string_view subject, const Judgement& as_is, const Judgement& planned) {
  constexpr Tone kTones[] = {Tone::kGood, Tone::kStrong, Tone::kBad};
  const Verdict verdict = planned.verdict();
  absl::PrintF(
      "%s %s%s\n",
      Paint(absl::StrFormat("%-9s", NameOf(verdict)), kTones[static_cast<size_t>(verdict)]),
      Paint(subject),
      as_is.verdict() == verdict
          ? ""
          : absl::StrCat(" (", NameOf(as_is.verdict()), " without the values and grants)"));
  for (const migrate::Finding& finding : planned.findings) PrintFinding("", finding);
  for (const migrate::Finding& finding : as_is.findings) {
    if (finding.verdict != Verdict::kSame && std::ranges::count(planned.findings, finding) == 0) {
      PrintFinding("Without them: ", finding);
    }
  }
}

void PrintUnseen(const std::set<model::ObjectKey>& unseen) {
  if (unseen.empty()) return;
  PrintHeading("Not seen, and taken to be in order");
  size_t shown = 0;
  for (const model::ObjectKey& key : unseen) {
    if (++shown > kMaxUnseenShown) break;
    PrintLine(2, key.ToString());
  }
  if (shown > kMaxUnseenShown) {
    PrintLine(2, absl::StrCat("and ", unseen.size() - kMaxUnseenShown, " more"));
  }
}

void PrintReplay(const Replay& replay) {
  PrintHeading("Replay");
  for (const Replay::Group& group : replay.groups) {
    PrintLine(
        2,
        absl::StrCat(group.doubt.empty() ? "" : "Unsure: ", inspect::Count(group.count, "request"),
                     group.host.empty() ? "" : " for ", group.host, " ", group.before,
                     group.after.empty() ? "" : ", and ", group.after),
        group.doubt.empty() ? Tone::kBad : Tone::kPlain);
    PrintLine(4, absl::StrCat("First on line ", group.line, ": ", group.example));
    if (!group.source.empty()) PrintLine(4, "By a rule of " + group.source);
    if (!group.doubt.empty()) PrintLine(4, "Because " + group.doubt);
  }
  if (replay.ungrouped > 0) PrintLine(2, absl::StrCat("and ", replay.ungrouped, " more"));
  PrintLine(
      2, absl::StrFormat("%s: %d the same, %d different, %d unsure. %s passed over.",
                         inspect::Count(replay.same + replay.different + replay.unsure, "request"),
                         replay.same, replay.different, replay.unsure,
                         inspect::Count(replay.passed_over, "other line")));
}

model::Node Number(uint64_t count) { return model::Integer(static_cast<int64_t>(count)); }

model::Node CountsAsJson(const std::map<std::string, int>& counts) {
  model::Node map = model::Map({});
  for (const auto& [name, count] : counts)
    map.children.emplace_back(model::Integer(count)).key = name;
  return map;
}

model::Node JudgementAsJson(const Judgement& judgement) {
  std::vector<model::Node> findings;
  findings.reserve(judgement.findings.size());
  for (const auto& [verdict, message] : judgement.findings) {
    findings.push_back(model::Map(
        {{"verdict", model::String(NameOf(verdict))}, {"message", model::String(message)}}));
  }
  return model::Map({{"verdict", model::String(NameOf(judgement.verdict()))},
                     {"findings", model::List(std::move(findings))}});
}

model::Node ReplayAsJson(const Replay& replay) {
  using model::String;
  std::vector<model::Node> groups;
  groups.reserve(replay.groups.size());
  for (const Replay::Group& group : replay.groups) {
    groups.push_back(model::Map({{"count", Number(group.count)},
                                 {"host", String(group.host)},
                                 {"before", String(group.before)},
                                 {"after", String(group.after)},
                                 {"source", String(group.source)},
                                 {"doubt", String(group.doubt)},
                                 {"line", Number(group.line)},
                                 {"example", String(group.example)}}));
  }
  return model::Map({{"same", Number(replay.same)},
                     {"different", Number(replay.different)},
                     {"unsure", Number(replay.unsure)},
                     {"passed_over", Number(replay.passed_over)},
                     {"groups", model::List(std::move(groups))},
                     {"ungrouped", Number(replay.ungrouped)}});
}

}  // namespace

void PrintReport(const Assessment& assessment, const migrate::Estate& estate,
                 const std::optional<Replay>& replay) {
  for (const auto& [key, as_is, planned] : assessment.ingresses) {
    PrintJudgement(key.ToString(), as_is, planned);
  }
  if (!assessment.controller.findings.empty()) {
    PrintJudgement("The controller's settings", assessment.controller, assessment.controller);
  }
  PrintUnseen(assessment.unseen);

  const migrate::Plan& plan = assessment.plan;
  PrintHeading(plan.controller.empty() ? "Helm values"
                                       : "Helm values, with the settings of " + plan.controller);
  PrintHelmValues(plan);
  if (!plan.grants.empty()) PrintHeading("ReferenceGrants");
  PrintGrants(plan.grants);
  if (replay) PrintReplay(*replay);

  const std::string planned = SumUp(assessment, &Assessment::Ingress::planned);
  const std::string as_is = SumUp(assessment, &Assessment::Ingress::as_is);
  const size_t count = assessment.ingresses.size();
  PrintHeading(absl::StrCat(count, count == 1 ? " Ingress: " : " Ingresses: ", planned, "."));
  if (as_is != planned) PrintLine(0, absl::StrCat("Without the values and grants: ", as_is, "."));
  if (!assessment.other_classes.empty()) {
    PrintLine(0, absl::StrCat("Left out: ", OtherClasses(assessment), "."));
  }
  const auto describe = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " ", entry.first);
  };
  if (estate.skipped.empty()) return;
  PrintLine(0, absl::StrCat("Documents of other kinds: ",
                            absl::StrJoin(estate.skipped, ", ", describe), "."));
}

void PrintReportAsJson(const Assessment& assessment, const migrate::Estate& estate,
                       const std::optional<Replay>& replay) {
  using model::Map;
  using model::Node;
  using model::String;
  std::vector<Node> ingresses;
  for (const auto& [key, as_is, planned] : assessment.ingresses) {
    Node& entry =
        ingresses.emplace_back(Map({{"namespace", String(key.ns)}, {"name", String(key.name)}}));
    for (const Node& member : JudgementAsJson(planned).children) entry.children.push_back(member);
    model::Set(entry, "without_values", JudgementAsJson(as_is));
  }
  Node summary;
  for (const Verdict verdict : {Verdict::kSame, Verdict::kDifferent, Verdict::kBlocked}) {
    model::Set(summary, NameOf(verdict),
               model::Integer(CountVerdicts(assessment, &Assessment::Ingress::planned, verdict)));
  }
  Node unseen = model::List({});
  for (const model::ObjectKey& key : assessment.unseen)
    unseen.children.push_back(String(key.ToString()));
  Node report = Map({{"summary", std::move(summary)},
                     {"ingresses", model::List(std::move(ingresses))},
                     {"controller", JudgementAsJson(assessment.controller)},
                     {"other_classes", CountsAsJson(assessment.other_classes)},
                     {"skipped", CountsAsJson(estate.skipped)},
                     {"unseen", std::move(unseen)},
                     {"values", migrate::HelmValues(assessment.plan)},
                     {"grants", model::List(migrate::ReferenceGrants(assessment.plan.grants))},
                     {"warnings", model::StringList(estate.warnings)},
                     {"faults", model::StringList(estate.faults)}});
  if (replay) model::Set(report, "replay", ReplayAsJson(*replay));
  absl::PrintF("%s\n", json::Dump(report));
}

void PrintHelmValues(const migrate::Plan& plan) {
  absl::PrintF("%s", lifecycle::ToYaml(migrate::HelmValues(plan)));
}

void PrintGrants(const std::set<migrate::Grant>& grants) {
  for (const model::Node& grant : migrate::ReferenceGrants(grants)) {
    absl::PrintF("---\n%s", lifecycle::ToYaml(grant));
  }
}

std::string WhyNoIngresses(const Assessment& assessment) {
  const std::string none = absl::StrCat("there is no Ingress of class ",
                                        absl::StrJoin(assessment.plan.config.classes, " or "));
  if (assessment.other_classes.empty()) return none + ".";
  return absl::StrCat(none, ", but ", OtherClasses(assessment),
                      ". See --ingress-class and --watch-ingress-without-class.");
}

}  // namespace cuttle::cli
