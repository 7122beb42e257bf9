// Sorts the documents of a manifest file into our objects, mistakes for them, and those of others.

#include <algorithm>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/model/decode.h"
#include "agent/model/decoders.h"
#include "agent/model/document.h"
#include "agent/model/suggest.h"

namespace cuttle::model {
namespace {

constexpr std::string_view kOwnGroups[] = {kGatewayGroup, kOctopusGroup, kCuttleGroup};
// In our group, and read only by the operator.
constexpr std::string_view kOperatorKinds[] = {"Installation", "CuttleStatus"};
constexpr size_t kMaxKindLength = 63;

// Every kind in these groups is known to us, so any other is a mistake.
bool IsOwnGroup(std::string_view group) { return std::ranges::count(kOwnGroups, group) > 0; }

bool Resembles(std::string_view word, std::string_view other) {
  return !Suggest(word, {&other, 1}).empty();
}

bool MentionsOwnGroup(std::string_view text) {
  return std::ranges::any_of(
      kOwnGroups, [&](std::string_view group) { return absl::StrContains(text, group); });
}

// Whether `group` could be a mistake for the group of `known`. Other projects have kinds named like
// ours, but not in the core group or in one that is nearly ours.
bool IsNear(std::string_view group, const KindInfo& known) {
  if (group.empty() || group == known.group || IsOwnGroup(group)) return true;
  // Where Ingresses were until Kubernetes 1.22.
  if (known.kind == Kind::kIngress && group == "extensions") return true;
  if (known.group.empty() || group.ends_with(".x-k8s.io")) return false;
  const bool branded = known.group == kCuttleGroup || known.group == kOctopusGroup;
  return Resembles(group, known.group) ||
         (branded && (absl::StrContains(group, "cuttle") || absl::StrContains(group, "octopus")));
}

// The kind that a `kind` member names, in whichever group.
const KindInfo* KindNamedBy(const Node& member) {
  if (!absl::EqualsIgnoreCase(member.key, "kind")) return nullptr;
  const auto found = std::ranges::find(ManifestKinds(), member.text, &KindInfo::name);
  return found == ManifestKinds().end() ? nullptr : &*found;
}

// For a document that lacks one clear apiVersion and kind: whether what it has points to our
// groups.
bool SeemsOurs(const Node& document) {
  if (MentionsOwnGroup(document.text)) return true;
  return std::ranges::any_of(document.children, [](const Node& member) {
    const KindInfo* kind = KindNamedBy(member);
    return (kind != nullptr && IsOwnGroup(kind->group)) ||
           (Resembles(member.key, "apiVersion") && MentionsOwnGroup(member.text)) ||
           (member.key == "items" && std::ranges::any_of(member.children, SeemsOurs));
  });
}

// The same for Kubernetes' own kinds. A chart's values may well say `kind: Service`.
bool SeemsRead(const Node& document) {
  return document.Find("metadata") != nullptr &&
         std::ranges::any_of(document.children, KindNamedBy);
}

bool HasType(const Node& document) {
  return document["apiVersion"].type == Node::Type::kString &&
         document["kind"].type == Node::Type::kString;
}

// Null unless every `kind` of the document, or else that of its list, is nearly Ingress or
// IngressClass.
const KindInfo* IngressKindOf(const Node& document, std::string_view kind_of_list) {
  const auto resembled = [](std::string_view text) -> const KindInfo* {
    for (const Kind kind : {Kind::kIngress, Kind::kIngressClass}) {
      if (Resembles(text, InfoOf(kind).name)) return &InfoOf(kind);
    }
    return nullptr;
  };
  const KindInfo* found = resembled(kind_of_list);
  for (const Node& member : document.children) {
    if (!absl::EqualsIgnoreCase(member.key, "kind")) continue;
    found = resembled(member.text);
    if (found == nullptr) break;
  }
  return document.Find("items") == nullptr ? found : nullptr;
}

bool HasTargets(const Node& document) {
  const Node& spec = document["spec"];
  return !spec["targetRef"].is_null() || !spec["targetRefs"].is_null() ||
         !spec["targetSelectors"].is_null();
}

// Collects the objects and the faults of one file.
class FileDecoder {
 public:
  explicit FileDecoder(std::string_view file) : file_(file) {}

  void AddDocument(LenientDocument document) {
    flaw_ = std::move(document.flaw);
    flaw_reported_ = false;
    Add(std::move(document.root));
  }

  // `error` reads "LINE: what".
  void Refuse(const absl::Status& error) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(error.message(), absl::MaxSplits(": ", 1));
    int line = 0;
    Refuse(absl::SimpleAtoi(parts.first, &line) ? line : 0, "", parts.second);
  }

  ManifestFile Finish() && {
    // Beside objects that we read, it may be the rest of one, cut off by a misplaced "---".
    const auto is_ingress = [](const auto& entry) {
      return InfoOf(entry.first.kind).group == kNetworkingGroup;
    };
    if (!lines_.empty()) {
      const size_t first = result_.faults.size();
      for (const int line : untyped_) Refuse(line, "", kExpectedObject);
      if (std::ranges::all_of(lines_, is_ingress)) {
        const auto line_of = [](const auto& entry) { return std::pair(entry.second, entry.first); };
        Blame(std::ranges::min_element(lines_, {}, line_of)->first, first);
      }
    } else if (!untyped_.empty()) {
      result_.skipped["without a kind"] += static_cast<int>(untyped_.size());
    }
    std::ranges::stable_sort(result_.faults, {}, &Fault::line);
    return std::move(result_);
  }

 private:
  static constexpr const char* kExpectedObject = "expected an object with apiVersion and kind.";

  // The items of a list such as HTTPRouteList take their type from it.
  void Add(Node document, const std::string& api_version = "", const std::string& kind = "") {
    if (document.type == Node::Type::kList && (std::ranges::any_of(document.children, HasType) ||
                                               std::ranges::any_of(document.children, SeemsOurs))) {
      for (Node& item : document.children) Add(std::move(item));
      return;
    }
    if (document.type != Node::Type::kMap) {
      const bool ours = SeemsOurs(document);
      result_.unidentified |= ours;
      return ours ? Refuse(document.line, "", kExpectedObject) : untyped_.push_back(document.line);
    }
    const KindInfo* ingress = IngressKindOf(document, kind);
    if (ingress == nullptr) return AddMap(std::move(document), api_version, kind);
    const ObjectKey key = KeyOf(ingress->kind, document);
    const size_t first = result_.faults.size();
    // The other objects of its list must not rely on a report that may be dropped.
    const bool flaw_reported = std::exchange(flaw_reported_, false);
    AddMap(std::move(document), api_version, kind);
    flaw_reported_ = flaw_reported;
    Blame(key, first);
  }

  // Has the faults from `first` on name an Ingress or an IngressClass. They count only if its class
  // is served, which the caller knows.
  void Blame(const ObjectKey& key, size_t first) {
    if (first == result_.faults.size()) return;
    for (Fault& fault : std::span(result_.faults).subspan(first)) fault.object = key.ToString();
    if (result_.refused.empty() || result_.refused.back() != key) result_.refused.push_back(key);
  }

  void AddMap(Node document, std::string api_version, std::string kind) {
    // Where a "---" is missing, the first object's kind would hide the second's.
    if (std::ranges::count(document.children, "kind", &Node::key) > 1 &&
        (SeemsOurs(document) || SeemsRead(document))) {
      result_.unidentified |= SeemsOurs(document);
      return ReportFlaw();
    }

    Findings findings;
    const Field root(document, findings);
    api_version = root["apiVersion"].String(Format::kAny, api_version);
    kind = root["kind"].String(Format::kAny, kind);
    if (findings.faults.empty()) {
      if (api_version.empty()) root["apiVersion"].Invalid("is required.");
      if (kind.empty()) root["kind"].Invalid("is required.");
    }
    const bool list = kind == "List" || (kind.ends_with("List") && root["items"].present());
    if (list && root["items"].Items().empty() && findings.faults.empty()) return;
    if (!findings.faults.empty()) {
      AddUntyped(document, std::move(findings));
    } else if (list) {
      kind.resize(kind.size() - std::string_view("List").size());
      for (Node& item : std::ranges::find(document.children, "items", &Node::key)->children) {
        Add(std::move(item), kind.empty() ? "" : api_version, kind);
      }
    } else {
      AddTyped(std::move(document), api_version, kind);
    }
  }

  void AddUntyped(const Node& document, Findings findings) {
    const bool ours = SeemsOurs(document);
    if (!ours && !SeemsRead(document)) return untyped_.push_back(document.line);
    result_.unidentified |= ours;
    Refuse(std::move(findings), "");
  }

  void AddTyped(Node document, std::string_view api_version, std::string_view kind) {
    const size_t slash = api_version.rfind('/');
    const std::string_view group = api_version.substr(0, slash == api_version.npos ? 0 : slash);
    const KindInfo* info = FindKind(group, kind);
    if (info == nullptr || info->cluster_only ||
        std::ranges::count(info->versions, api_version.substr(slash + 1)) == 0) {
      if (!RefuseMistake(document, api_version, group, kind)) Skip(std::move(document), kind);
    } else if (info->on_demand && document["sops"].type == Node::Type::kMap) {
      ++result_.skipped[absl::StrCat("encrypted ", kind)];
      result_.encrypted.push_back(KeyOf(info->kind, document));
    } else {
      AddObject(info->kind, std::move(document), api_version);
    }
  }

  // Returns false if the document is another program's, and no mistake for a kind that we read.
  bool RefuseMistake(const Node& document, std::string_view api_version, std::string_view group,
                     std::string_view kind) {
    if (group == kCuttleGroup && std::ranges::count(kOperatorKinds, kind) > 0) return false;
    const KindInfo* meant = nullptr;
    for (const KindInfo& known : ManifestKinds()) {
      if (!Resembles(kind, known.name) || !IsNear(group, known)) continue;
      if (meant == nullptr || absl::EqualsIgnoreCase(kind, known.name)) meant = &known;
    }
    if (meant == nullptr && !IsOwnGroup(group)) return false;

    result_.unidentified |= meant == nullptr || IsOwnGroup(meant->group);
    if (meant != nullptr && meant->name == kind) {
      Refuse(document.LineOf("apiVersion"), "apiVersion",
             absl::StrCat(Quote(api_version), " has no ", kind, ". Use ", ApiVersion(*meant), "."));
      return true;
    }
    std::vector<std::string_view> names;
    for (const KindInfo& known : ManifestKinds()) names.push_back(known.name);
    Refuse(document.LineOf("kind"), "kind",
           absl::StrCat(Quote(kind), " is not a kind of ", api_version, ".", Suggest(kind, names)));
    return true;
  }

  void Skip(Node document, std::string_view kind) {
    const bool printable = kind.size() <= kMaxKindLength &&
                           std::ranges::all_of(kind, [](char c) { return absl::ascii_isalnum(c); });
    ++result_.skipped[printable ? std::string(kind) : "without a kind"];
    if (HasTargets(document)) result_.foreign_policies.push_back(std::move(document));
  }

  void AddObject(Kind kind, Node document, std::string_view api_version) {
    if (!flaw_.ok()) {
      const ObjectKey& key = result_.refused.emplace_back(KeyOf(kind, document));
      lines_.emplace(key, document.line);
      return ReportFlaw();
    }
    Findings findings;
    ObjectPtr object = DecodeObject(kind, document, api_version, findings);
    const ObjectKey& key = object->key;
    const auto [first, added] = lines_.emplace(key, document.line);
    if (!added && !key.name.empty()) {
      Field(document, findings)["metadata"]["name"].Invalid(
          absl::StrCat("this object is already defined on line ", first->second, "."));
    }
    if (findings.faults.empty()) {
      result_.manifests.push_back({std::move(object), std::move(document)});
    } else {
      result_.refused.push_back(key);
      Refuse(std::move(findings),
             key.name.empty() ? std::string(InfoOf(kind).name) : key.ToString());
    }
  }

  // Once, though a list has many objects.
  void ReportFlaw() {
    if (!std::exchange(flaw_reported_, true)) Refuse(flaw_);
  }

  void Refuse(int line, std::string field, std::string message) {
    result_.faults.push_back({file_, line, "", std::move(field), std::move(message)});
  }

  void Refuse(Findings findings, std::string_view object) {
    for (Fault& fault : findings.faults) {
      fault.file = file_;
      fault.object = object;
      result_.faults.push_back(std::move(fault));
    }
  }

  std::string file_;
  ManifestFile result_;
  absl::flat_hash_map<ObjectKey, int> lines_;
  // The lines of documents that are not objects at all.
  std::vector<int> untyped_;
  // Of the current document.
  absl::Status flaw_;
  bool flaw_reported_ = false;
};

}  // namespace

ManifestFile DecodeManifests(std::string_view text, std::string_view file) {
  FileDecoder decoder(file);
  absl::StatusOr<std::vector<LenientDocument>> documents = ParseLeniently(text);
  if (documents.ok()) {
    for (LenientDocument& document : *documents) decoder.AddDocument(std::move(document));
  } else {
    decoder.Refuse(documents.status());
  }
  ManifestFile result = std::move(decoder).Finish();
  result.unparsed = !documents.ok();
  return result;
}

}  // namespace cuttle::model
