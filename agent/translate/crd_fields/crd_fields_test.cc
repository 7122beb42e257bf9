// Walks the schemas of Gateway API's CRDs and of InferencePool's, and shows that Cuttle honours or
// reports every field of `spec` and every enum value.
//
// examples.yaml must set each field, and another value there must change the snapshot or a status.
// A value that the decoder refuses does not count, since a field can be checked and then ignored.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/model/decode.h"
#include "agent/store/test_cluster.h"
#include "common/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::translate {
namespace {

using model::Node;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// All that the walk may find, and it must find each.
const std::set<std::string> kExemptions = {
    // It is for people.
    "GatewayClass.description has no effect",
    // System is the only value that we accept, and without it there must be caCertificateRefs.
    "BackendTLSPolicy.validation.wellKnownCACertificates has no effect",
    "XBackend.tls.validation.wellKnownCACertificates has no effect",
    // To a proxy MCP is HTTP, and both HTTP and TCP leave the version to the route.
    "XBackend.protocol treats HTTP like MCP",
    "XBackend.protocol treats HTTP like TCP",
    "XBackend.protocol treats MCP like TCP",
    // All three are HTTP/2. Whether it has TLS is for `tls` to say.
    "XBackend.protocol treats GRPC like H2C",
    "XBackend.protocol treats GRPC like HTTP2",
    // WebSocket is an upgrade of HTTP/1.1.
    "XBackend.protocol treats HTTP11 like WSS",
    // Our default is to follow the parent.
    "XTelemetryPolicy.tracing.parentBasedSampling.mode treats Enabled like ImplementationDefault",
};

// The enum values of each field that has no fields of its own. A path such as
// "HTTPRoute.rules.name" goes through lists without a mark.
using Fields = std::map<std::string, std::vector<Node>>;

void AddFields(const Node& schema, const std::string& path, Fields& fields) {
  if (!schema["items"].is_null()) return AddFields(schema["items"], path, fields);
  for (const Node& member : schema["properties"].children) {
    AddFields(member, absl::StrCat(path, ".", member.key), fields);
  }
  if (!schema["properties"].is_null()) return;
  std::vector<Node>& values = fields[path];
  for (const Node& value : schema["enum"].children) {
    if (std::ranges::count(values, value.text, &Node::text) == 0) values.push_back(value);
  }
  std::ranges::sort(values, {}, &Node::text);
}

void AddCrds(const std::string& file, Fields& fields) {
  const std::vector<Node> documents = model::ParseDocuments(ReadFile(file).value()).value();
  for (const Node& crd : documents) {
    const std::string& kind = crd["spec"]["names"]["kind"].text;
    if (crd["kind"].text != "CustomResourceDefinition" || kind == "XMesh") continue;
    for (const Node& version : crd["spec"]["versions"].children) {
      AddFields(version["schema"]["openAPIV3Schema"]["properties"]["spec"], kind, fields);
    }
  }
}

Fields FieldsOfTheCrds() {
  Fields fields;
  for (const char* channel : {"standard", "experimental"}) {
    const std::string folder =
        absl::StrCat(std::getenv("CUTTLE_GATEWAY_API"), "/config/crd/", channel);
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      AddCrds(file.path(), fields);
    }
  }
  AddCrds(absl::StrCat(std::getenv("CUTTLE_INFERENCE_EXTENSION"),
                       "/config/crd/bases/inference.networking.k8s.io_inferencepools.yaml"),
          fields);
  return fields;
}

std::vector<Node> ReadExamples() {
  const std::string text = ReadFile("agent/translate/crd_fields/examples.yaml").value();
  return model::ParseDocuments(store::WithCertificates(text)).value().front()["objects"].children;
}

model::ObjectPtr Decode(const Node& document) {
  const auto kinds = model::AllKinds();
  return model::Decode(
      std::ranges::find(kinds, document["kind"].text, &model::KindInfo::name)->kind, document);
}

// Values of the same type, of which at least one is as well-formed as `value`.
std::vector<Node> OtherValues(const Node& value) {
  switch (value.type) {
    case Node::Type::kBool:
      return {model::Bool(!value.is_true())};
    case Node::Type::kInteger:
      return {model::Integer(value.integer() + 1)};
    case Node::Type::kString:
      // The suffix suits a name, a path and a duration. A selector's operator is no enum to a CRD.
      return {model::String(value.text + "1s"), model::String(""), model::String("NotIn")};
    default: {
      Node changed = value;
      for (Node& entry : changed.children) entry.text += "1s";
      return {changed, model::Map({})};
    }
  }
}

class Walk {
 public:
  explicit Walk(const Fields& fields) : documents_(ReadExamples()) {
    for (const Node& document : documents_) objects_.push_back(Decode(document));
    for (size_t i = 0; i < documents_.size(); ++i) {
      for (Node& member : documents_[i].children) {
        if (member.key == "spec") AddPlaces({i, &member}, documents_[i]["kind"].text, fields);
      }
    }
    baseline_ = Translate(objects_);
    for (const auto& [path, values] : fields) {
      if (!places_.contains(path)) {
        findings_.insert(path + " is in no example");
      } else if (values.empty()) {
        CheckField(path);
      } else {
        CheckEnum(path, values);
      }
    }
  }

  [[nodiscard]] const std::set<std::string>& findings() const { return findings_; }
  [[nodiscard]] const std::string& baseline() const { return baseline_; }

 private:
  struct Place {
    size_t document;
    Node* node;
  };

  static std::string Translate(const std::vector<model::ObjectPtr>& objects) {
    store::TestCluster cluster({.terminate_tls = true, .allow_external_names = true});
    for (const model::ObjectPtr& object : objects) cluster.Put(object);
    cluster.Settle();
    return cluster.Resources() + cluster.Statuses();
  }

  void AddPlaces(Place place, const std::string& path, const Fields& fields) {
    const bool list = place.node->type == Node::Type::kList;
    if (!list && fields.contains(path)) return places_[path].push_back(place);
    for (Node& child : place.node->children) {
      AddPlaces({place.document, &child}, list ? path : absl::StrCat(path, ".", child.key), fields);
    }
  }

  // The snapshot and the statuses with another value in one place. Nothing if it is refused.
  std::optional<std::string> With(Place place, Node value) {
    value.key = place.node->key;
    std::swap(*place.node, value);
    std::vector<model::ObjectPtr> objects = objects_;
    objects[place.document] = Decode(documents_[place.document]);
    std::swap(*place.node, value);
    if (objects[place.document]->unsupported.size() >
        objects_[place.document]->unsupported.size()) {
      return std::nullopt;
    }
    return Translate(objects);
  }

  void CheckField(const std::string& path) {
    for (const Place place : places_.at(path)) {
      for (const Node& value : OtherValues(*place.node)) {
        if (With(place, value).value_or(baseline_) != baseline_) return;
      }
    }
    findings_.insert(path + " has no effect");
  }

  // Each value must be accepted somewhere, and no two that are may always have the same outcome.
  void CheckEnum(const std::string& path, const std::vector<Node>& values) {
    std::set<std::string> accepted;
    // For each pair that has been accepted in one place, whether it has ever made a difference.
    std::map<std::pair<std::string, std::string>, bool> distinct;
    for (const Place place : places_.at(path)) {
      std::map<std::string, std::string> outcomes;
      for (const Node& value : values) {
        const std::optional<std::string> outcome = With(place, value);
        if (!outcome) continue;
        accepted.insert(value.text);
        for (const auto& [other, text] : outcomes) {
          distinct[{other, value.text}] |= text != *outcome;
        }
        outcomes[value.text] = *outcome;
      }
      if (accepted.size() == values.size() &&
          std::ranges::all_of(distinct, [](const auto& pair) { return pair.second; })) {
        return;
      }
    }
    for (const Node& value : values) {
      if (!accepted.contains(value.text)) {
        findings_.insert(absl::StrCat(path, " is never accepted as ", value.text));
      }
    }
    for (const auto& [pair, differs] : distinct) {
      if (!differs)
        findings_.insert(absl::StrCat(path, " treats ", pair.first, " like ", pair.second));
    }
  }

  std::vector<Node> documents_;
  std::vector<model::ObjectPtr> objects_;
  // They point into `documents_`.
  std::map<std::string, std::vector<Place>> places_;
  std::string baseline_;
  std::set<std::string> findings_;
};

TEST(CrdFields, EachIsHonouredOrReported) {
  const Fields fields = FieldsOfTheCrds();
  ASSERT_TRUE(fields.contains("HTTPRoute.rules.backendRefs.filters.cors.maxAge"));
  ASSERT_TRUE(fields.contains("InferencePool.targetPorts.number"));
  size_t values = 0;
  for (const auto& field : fields) values += field.second.size();
  std::cout << fields.size() << " fields, " << values << " enum values\n";

  const Walk walk(fields);
  for (const std::string& finding : walk.findings()) {
    EXPECT_TRUE(kExemptions.contains(finding)) << finding;
  }
  for (const std::string& exemption : kExemptions) {
    EXPECT_TRUE(walk.findings().contains(exemption)) << "no longer true: " << exemption;
  }
  // A mistake in an example hides the effects of its other fields.
  if (HasFailure()) std::cout << walk.baseline();
  EXPECT_THAT(walk.baseline(), Not(HasSubstr("is not a known field")));
}

TEST(CrdFields, TheExamplesAreValidAsFiles) {
  for (const Node& document : ReadExamples()) {
    if (document["kind"].text == "Pod") continue;
    EXPECT_EQ(store::ParseObjects(model::ToJson(document), model::Origin::kFile).size(), 1);
  }
}

TEST(CrdFields, WhatANewerCrdAddsIsFound) {
  const Walk walk({{"HTTPRoute.rules.retry.jitter", {}},
                   {"Gateway.defaultScope", {model::String("All"), model::String("Namespace")}}});
  EXPECT_THAT(walk.findings(), ElementsAre("Gateway.defaultScope is never accepted as Namespace",
                                           "HTTPRoute.rules.retry.jitter is in no example"));
}

}  // namespace
}  // namespace cuttle::translate
