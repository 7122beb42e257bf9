#include "agent/model/decode.h"

#include <algorithm>
#include <utility>

#include "absl/base/optimization.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "agent/model/decoders.h"
#include "agent/model/object.h"
#include "agent/model/schema.h"

namespace cuttle::model {
namespace {

void DecodeMetadata(const Field& field, Object& object) {
  field.Members({"name", "namespace", "labels", "annotations", "uid", "generation",
                 "creationTimestamp", "resourceVersion", "generateName", "selfLink", "finalizers",
                 "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences",
                 "managedFields"});
  const bool label = InfoOf(object.key.kind).name_is_label;
  // A bundle's name begins with its signer's, which has colons.
  const Format format = object.key.kind == Kind::kClusterTrustBundle ? Format::kName
                        : label                                      ? Format::kDnsLabel
                                                                     : Format::kDnsName;
  field.Required("name").String(format);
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
  if (InfoOf(object.key.kind).has_status()) {
    object.uid = field["uid"].String();
    object.generation = std::max<int64_t>(field["generation"].node().integer(), 1);
  }
}

Object::Spec DecodeSpec(const RawObject& raw) {
  switch (raw.kind) {
#define KIND(enumerator, stage, decoder, ...) \
  case Kind::enumerator:                      \
    return decoder(raw);
#include "agent/model/kinds.def"  // NOLINT(bugprone-branch-clone): kinds share decoders.
#undef KIND
  }
  ABSL_UNREACHABLE();
}

}  // namespace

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
  const KindInfo& info = InfoOf(kind);
  if (info.is_custom()) {
    root.Members({"apiVersion", "kind", "metadata", "spec", "status"});
  }
  const Field spec = info.is_custom() ? root.Required("spec") : root["spec"];
  if (info.group == kCuttleGroup || info.group == kOctopusGroup) CheckAgainstCrd(kind, spec);
  object->spec = DecodeSpec({kind, api_version, root, spec, document["status"]});
  if (info.is_custom() || info.has_status()) {
    object->unsupported = std::move(findings.unsupported);
  }
  return object;
}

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

}  // namespace cuttle::model
