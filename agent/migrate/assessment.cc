#include "agent/migrate/assessment.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace cuttle::migrate {
namespace {

bool IsOn(const model::StringMap& options, std::string_view key) {
  const auto found = options.find(key);
  return found != options.end() && model::ParseNginxFlag(found->second).value_or(false);
}

// Whether ingress-nginx has the same problem, with the same effect.
bool IsShared(std::string_view message) {
  static const LazyRE2 kShared = {
      "has this host and path first|so the canary gets no traffic|it is unknown, so it is ignored|"
      "(?:does not exist|is not for [^ ]+), so that certificate is not used"};
  return RE2::PartialMatch(message, *kShared);
}

// `condition` is the type of the one that has the message.
Verdict Weigh(std::string_view condition, std::string_view message) {
  static const LazyRE2 kNoBackend = {R"(Service \S+ (?:does not exist|has no TCP port ))"};
  if (IsShared(message) || condition == translate::kShadowed) return Verdict::kSame;
  if (condition == translate::kDegraded) return Verdict::kDifferent;
  // Both answer 503.
  if (condition == translate::kResolvedRefs && RE2::PartialMatch(message, *kNoBackend)) {
    return Verdict::kSame;
  }
  return Verdict::kBlocked;
}

class Judge {
 public:
  Judge(const Estate& estate, Assessment& assessment) : estate_(estate), assessment_(assessment) {}

  Judgement OfIngress(const model::Object& ingress, const model::Status& status) {
    Judgement judgement;
    for (const model::Condition& condition : status.conditions) {
      for (const std::string_view line :
           absl::StrSplit(condition.message, '\n', absl::SkipEmpty())) {
        Add(Weigh(condition.type, line), line, judgement);
      }
    }
    CheckSnippets(ingress.as<model::Ingress>(), judgement);
    std::ranges::stable_sort(judgement.findings, std::greater(), &Finding::verdict);
    return judgement;
  }

  Judgement OfController(Rehearsal& rehearsal) {
    Judgement judgement;
    for (const auto& [about, problem, closes] : rehearsal.ControllerNotes()) {
      const Verdict verdict = closes                      ? Verdict::kBlocked
                              : IsShared(problem.message) ? Verdict::kSame
                                                          : Verdict::kDifferent;
      const std::string place = model::InfoOf(about.kind).derived ? "" : about.ToString() + ": ";
      Add(verdict, place + problem.message, judgement);
    }
    return judgement;
  }

 private:
  void Add(Verdict verdict, std::string_view message, Judgement& judgement) {
    if (const std::optional<model::ObjectKey> unseen = UnseenIn(message, estate_)) {
      assessment_.unseen.insert(*unseen);
    } else if (std::ranges::count(judgement.findings, message, &Finding::message) == 0) {
      judgement.findings.push_back({verdict, std::string(message)});
    }
  }

  // We need no opt-in, so a snippet that has had no effect so far would get one.
  void CheckSnippets(const model::Ingress& ingress, Judgement& judgement) {
    const auto& [ns, name] = assessment_.plan.config.config_map;
    if (name.empty() || estate_.unseen.contains({model::Kind::kConfigMap, ns, name}) ||
        ControllerOptions(assessment_.plan, estate_).contains("allow-snippet-annotations")) {
      return;
    }
    for (const char* snippet : {"configuration-snippet", "server-snippet", "auth-snippet"}) {
      if (ingress.Annotation(snippet).empty()) continue;
      Add(Verdict::kDifferent,
          absl::StrCat(
              "metadata.annotations[", model::kNginxAnnotationPrefix, snippet,
              "]: allow-snippet-annotations is unset, so ingress-nginx 1.9 and later do not "
              "apply it, and Cuttle does. Remove it, unless it should take effect."),
          judgement);
    }
  }

  const Estate& estate_;
  Assessment& assessment_;
};

// ingress-nginx lets a tenant name any Service, but by default no other namespace's Secret.
void WarnOfNewAccess(const Plan& plan, Estate& estate) {
  if (IsOn(ControllerOptions(plan, estate), "allow-cross-namespace-resources")) return;
  for (const auto& [from_kind, from_ns, to] : plan.grants) {
    if (to.kind == model::Kind::kService) continue;
    estate.warnings.push_back(absl::StrCat(
        "A grant lets the namespace ", from_ns, " use ", to.ToString(),
        ". ingress-nginx 1.12 and later refuse that unless allow-cross-namespace-resources is on, "
        "so apply it only if the owner agrees."));
  }
}

}  // namespace

std::string_view NameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"same", "different", "blocked"};
  return kNames[static_cast<size_t>(verdict)];
}

Verdict Judgement::verdict() const {
  return findings.empty() ? Verdict::kSame
                          : std::ranges::max(findings, {}, &Finding::verdict).verdict;
}

std::optional<model::ObjectKey> UnseenIn(std::string_view message, const Estate& estate) {
  static const LazyRE2 kMissing = {
      "(Service|Secret|ConfigMap) ([-a-z0-9]+)/([-.a-z0-9]+) does not exist"};
  std::string kind;
  model::ObjectKey key;
  if (!RE2::PartialMatch(message, *kMissing, &kind, &key.ns, &key.name)) return std::nullopt;
  key.kind = model::FindKind("", kind)->kind;
  return !estate.fetch || estate.unseen.contains(key) ? std::optional(key) : std::nullopt;
}

Assessment Assess(Estate& estate, Plan plan) {
  Assessment assessment{.plan = std::move(plan)};
  Judge judge(estate, assessment);
  std::vector<model::ObjectPtr> ingresses;
  {
    const Rehearsal first(estate, assessment.plan);
    ingresses = first.Ingresses();
    for (const model::ObjectPtr& ingress : ingresses) {
      assessment.ingresses.push_back(
          {ingress->key, judge.OfIngress(*ingress, *first.statuses().at(ingress->key))});
    }
  }
  ShareHosts(ingresses, assessment.plan);
  assessment.rehearsal = RehearseWithPermissions(
      estate, assessment.plan, [](const model::ObjectKey& key, std::string_view /*message*/) {
        return key.kind == model::Kind::kIngress;
      });
  const auto& statuses = assessment.rehearsal->statuses();
  for (size_t i = 0; i < ingresses.size(); ++i) {
    const model::Object& ingress = *ingresses[i];
    assessment.ingresses[i].planned = judge.OfIngress(ingress, *statuses.at(ingress.key));
  }
  assessment.controller = judge.OfController(*assessment.rehearsal);
  WarnOfNewAccess(assessment.plan, estate);

  std::set<model::ObjectKey> served;
  for (const model::ObjectPtr& ingress : ingresses) served.insert(ingress->key);
  for (const auto& [key, object] : estate.objects) {
    if (estate.unseen.contains(key)) assessment.unseen.insert(key);
    if (key.kind != model::Kind::kIngress || served.contains(key)) continue;
    ++assessment.other_classes[object->as<model::Ingress>().class_name];
  }
  return assessment;
}

}  // namespace cuttle::migrate
