#include "agent/model/decode.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "agent/model/decoders.h"
#include "agent/model/object.h"
#include "agent/model/schema.h"
#include "agent/model/suggest.h"

namespace cuttle::model {
namespace {

void DecodeMetadata(const Field& field, Object& object) {
  field.Members({"name", "namespace", "labels", "annotations", "uid", "generation",
                 "creationTimestamp", "resourceVersion", "generateName", "selfLink", "finalizers",
                 "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences",
                 "managedFields"});
  const bool label = object.key.kind == Kind::kService || object.key.kind == Kind::kNamespace;
  field.Required("name").String(label ? Format::kDnsLabel : Format::kDnsName);
  if (const Field ns = field["namespace"]; !ns.String().empty()) ns.String(Format::kDnsLabel);
  if (object.origin == Origin::kFile) {
    field["labels"].Strings(Format::kLabelKey, Format::kLabelValue);
    field["annotations"].Strings(Format::kName, Format::kAny);
  }

  const std::string created = field["creationTimestamp"].String();
  if (absl::Time time; absl::ParseTime(absl::RFC3339_full, created, &time, nullptr)) {
    object.created = absl::ToUnixSeconds(time);
  } else if (!created.empty()) {
    field["creationTimestamp"].Invalid("is not a time such as 2026-01-31T12:00:00Z.");
  }
  // Leaving these out elsewhere lets more updates compare equal.
  if (InfoOf(object.key.kind).has_status) {
    object.uid = field["uid"].String();
    object.generation = std::max<int64_t>(field["generation"].node().integer(), 1);
  }
}

Object::Spec DecodeSpec(Kind kind, const Field& document, std::string_view api_version) {
  switch (kind) {
    case Kind::kService:
      return DecodeService(document);
    case Kind::kEndpointSlice:
      return DecodeEndpointSlice(document);
    case Kind::kNamespace:
      return DecodeNamespace(document);
    case Kind::kSecret:
      return DecodeSecret(document);
    case Kind::kConfigMap:
      return DecodeConfigMap(document);
    default:
      break;
  }
  document.Members({"apiVersion", "kind", "metadata", "spec", "status"});
  const Field spec = document.Required("spec");
  if (InfoOf(kind).group != kGatewayGroup) CheckAgainstCrd(kind, spec);
  switch (kind) {
    case Kind::kOctopusRoute:
      return DecodeOctopusRoute(spec);
    case Kind::kOctopusUpstream:
      return DecodeOctopusUpstream(spec);
    case Kind::kOctopusGateway:
      return DecodeOctopusGateway(spec);
    case Kind::kOctopusPolicy:
      return DecodeOctopusPolicy(spec);
    case Kind::kTrafficPolicy:
      return DecodeTrafficPolicy(spec, document.node()["status"]);
    case Kind::kGatewayParameters:
      return GatewayParameters{spec.node()["isolation"].text};
    case Kind::kGatewayClass:
      return DecodeGatewayClass(spec);
    case Kind::kGateway:
      return DecodeGateway(spec);
    case Kind::kListenerSet:
      return DecodeListenerSet(spec);
    case Kind::kReferenceGrant:
      return DecodeReferenceGrant(spec);
    case Kind::kBackendTlsPolicy:
      return DecodeBackendTlsPolicy(spec, document.node()["status"]);
    default:
      break;
  }
  Route route = DecodeRoute(kind, spec, api_version.ends_with("/v1alpha2"));
  if (kind == Kind::kHttpRoute) {
    route.annotations = DecodeRouteAnnotations(document["metadata"]["annotations"]);
  }
  return route;
}

ObjectPtr DecodeObject(Kind kind, const Node& document, std::string_view api_version,
                       Findings& findings) {
  auto object = std::make_shared<Object>();
  object->key = KeyOf(kind, document);
  object->origin = findings.origin;
  const Field root(document, findings);
  DecodeMetadata(root.Required("metadata"), *object);
  // What a newer Kubernetes adds to metadata and to its own kinds is not addressed to us.
  findings.unsupported.clear();
  root["spec"].CheckNesting();
  object->spec = DecodeSpec(kind, root, api_version);
  if (kind < Kind::kService) object->unsupported = std::move(findings.unsupported);
  return object;
}

// Collects the objects and the faults of one file.
class FileDecoder {
 public:
  explicit FileDecoder(std::string_view file) : file_(file) {}

  // The items of a list such as HTTPRouteList take their type from it.
  void Add(Node document, std::string api_version = "", std::string kind = "") {
    if (document.type == Node::Type::kList) {
      for (Node& item : document.children) Add(std::move(item));
      return;
    }
    if (document.type != Node::Type::kMap) {
      Refuse(document.line, "", "expected an object with apiVersion and kind.");
      return;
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
      Refuse(std::move(findings), "");
    } else if (list) {
      kind.resize(kind.size() - std::string_view("List").size());
      for (Node& item : std::ranges::find(document.children, "items", &Node::key)->children) {
        Add(std::move(item), kind.empty() ? "" : api_version, kind);
      }
    } else if (const KindInfo* info = Identify(document, api_version, kind)) {
      AddObject(info->kind, std::move(document), api_version);
    }
  }

  void Refuse(int line, std::string field, std::string message) {
    result_.faults.push_back({file_, line, "", std::move(field), std::move(message)});
  }

  ManifestFile Finish() && {
    std::ranges::stable_sort(result_.faults, {}, &Fault::line);
    return std::move(result_);
  }

 private:
  const KindInfo* Identify(const Node& document, std::string_view api_version,
                           std::string_view kind) {
    const size_t slash = api_version.rfind('/');
    const std::string_view group = api_version.substr(0, slash == api_version.npos ? 0 : slash);
    const std::string_view version = api_version.substr(slash + 1);
    const KindInfo* info = FindKind(group, kind);
    if (info != nullptr && std::ranges::find(info->versions, version) != info->versions.end()) {
      return info;
    }

    // Other projects have kinds named like ours, but not in the core group or one nearly ours.
    std::vector<std::string_view> names;
    for (const KindInfo& known : AllKinds()) {
      const bool near = group.empty() || group == kGatewayGroup ||
                        (!known.group.empty() && !Suggest(group, {&known.group, 1}).empty() &&
                         !group.ends_with(".x-k8s.io"));
      if (known.name == kind && near) info = &known;
      if (known.group == group) names.push_back(known.name);
    }
    const std::string suggestion = Suggest(kind, names);
    if (info != nullptr) {
      Refuse(document.LineOf("apiVersion"), "apiVersion",
             absl::StrCat(Quote(api_version), " has no ", kind, ". Use ", ApiVersion(*info), "."));
    } else if (group == kGatewayGroup || group == kOctopusGroup || !suggestion.empty()) {
      Refuse(document.LineOf("kind"), "kind",
             absl::StrCat(Quote(kind), " is not a kind of ", api_version, ".", suggestion));
    } else {
      ++result_.skipped;
    }
    return nullptr;
  }

  void AddObject(Kind kind, Node document, std::string_view api_version) {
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
      Refuse(std::move(findings),
             key.name.empty() ? std::string(InfoOf(kind).name) : key.ToString());
    }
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
};

}  // namespace

std::string Fault::ToString() const {
  std::string text = line == 0 ? file : absl::StrCat(file, ":", line);
  for (const std::string* part : {&object, &field, &message}) {
    if (!part->empty()) absl::StrAppend(&text, ": ", *part);
  }
  // A user's text must not break the line, or speak to a terminal.
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

ObjectKey KeyOf(Kind kind, const Node& document) {
  const Node& metadata = document["metadata"];
  ObjectKey key{.kind = kind, .name = metadata["name"].text};
  if (InfoOf(kind).namespaced) {
    key.ns = metadata["namespace"].text.empty() ? "default" : metadata["namespace"].text;
  }
  return key;
}

ObjectPtr Decode(Kind kind, const Node& document) {
  Findings findings{.origin = Origin::kCluster};
  return DecodeObject(kind, document, document["apiVersion"].text, findings);
}

ManifestFile DecodeManifests(std::string_view text, std::string_view file) {
  FileDecoder decoder(file);
  absl::StatusOr<std::vector<Node>> documents = ParseDocuments(text);
  if (documents.ok()) {
    for (Node& document : *documents) decoder.Add(std::move(document));
  } else {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(documents.status().message(), absl::MaxSplits(": ", 1));
    int line = 0;
    decoder.Refuse(absl::SimpleAtoi(parts.first, &line) ? line : 0, "", parts.second);
  }
  return std::move(decoder).Finish();
}

}  // namespace cuttle::model
