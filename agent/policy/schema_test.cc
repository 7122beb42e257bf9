// No field of the schema may be accepted and ignored. Each must be in an example of
// testdata/every_field.yaml, and the snapshot must change when it is taken out of that. A filter
// refuses a key that it does not read, so the example must be accepted too.

#include "agent/policy/schema.h"

#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/store/test_cluster.h"
#include "common/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "re2/re2.h"

namespace cuttle::policy {
namespace {

using model::Node;
using ::testing::HasSubstr;
using ::testing::Not;

// The policy's `defaults` follow.
constexpr std::string_view kObjects = R"(
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, protocol: HTTP, port: 80}, {name: tcp, protocol: TCP, port: 81}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: web}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: secrets}
stringData:
  long: a-secret-that-has-at-least-32-bytes
  htpasswd: ada:$2y$04$.....................................................
---
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  ca.crt: ${a.crt}
  jwks: '{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}]}'
  text: "true"
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: example}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  defaults: )";

struct Outcome {
  // Without provenance, which names a field whether or not it does anything.
  std::string snapshot;
  std::string statuses;
};

Outcome Translate(const Node& defaults) {
  store::TestCluster cluster({.filter_dirs = {"filters/rhai"}});
  cluster.Apply(absl::StrCat(kObjects, model::ToJson(defaults)), model::Origin::kFile);
  cluster.Settle();
  Outcome outcome{cluster.Resources(), cluster.Statuses()};
  RE2::GlobalReplace(&outcome.snapshot, "\n +from TrafficPolicy .*", "");
  return outcome;
}

// Of a list, the first item stands for all. A null `value` removes the field. Returns false if
// `node` has nothing at `path`.
bool Replace(Node& node, std::string_view path, const Node& value) {
  if (node.type == Node::Type::kList) return Replace(node.children.at(0), path, value);
  const std::string_view key = path.substr(0, path.find('.'));
  const auto member = std::ranges::find(node.children, key, &Node::key);
  if (member == node.children.end()) return false;
  if (key != path) return Replace(*member, path.substr(key.size() + 1), value);
  node.children.erase(member);
  if (!value.is_null()) model::Set(node, key, value);
  return true;
}

// Values that must each give another snapshot. A filter is handed the value itself, and needs none.
std::vector<Node> ValuesToTry(const SettingInfo& setting, const FieldInfo& field) {
  if (setting.stage < Stage::kRule) return {};
  const Node& words = field.definition["enum"];
  if (!words.is_null() || !field.definition["required"].is_true()) return words.children;
  return {model::String("a"), model::String("b")};
}

bool HasEffect(const Node& example, const std::string& path, const FieldInfo& field,
               const std::vector<Node>& words) {
  Node changed = example;
  if (!Replace(changed, path, Node())) return false;
  // Without a required field, the policy would not be decoded at all.
  if (!field.definition["required"].is_true() &&
      Translate(changed).snapshot == Translate(example).snapshot) {
    return false;
  }
  std::set<std::string> snapshots;
  for (const Node& word : words) {
    changed = example;
    Replace(changed, path, word);
    snapshots.insert(Translate(changed).snapshot);
  }
  return snapshots.size() == words.size();
}

std::vector<Node> Examples() {
  const std::string yaml = ReadFile("agent/policy/testdata/every_field.yaml").value();
  return model::ParseDocuments(store::WithCertificates(yaml)).value().at(0).children;
}

TEST(Schema, ExamplesAreAccepted) {
  for (const Node& example : Examples()) {
    const std::string statuses = Translate(example).statuses;
    EXPECT_THAT(statuses, HasSubstr("TrafficPolicy default/example")) << "line " << example.line;
    EXPECT_THAT(statuses, Not(HasSubstr("Accepted="))) << "line " << example.line;
  }
}

TEST(Schema, EveryFieldHasAnEffect) {
  const std::vector<Node> examples = Examples();
  for (const SettingInfo& setting : AllSettings()) {
    if (setting.definition["internal"].is_true()) continue;
    const auto check = [&](const FieldInfo& field, const Node& /*value*/, const std::string& path) {
      if (field.definition["internal"].is_true()) return;
      EXPECT_FALSE(setting.filter.empty() && (field.secret || field.callout))
          << path << ": only a filter's config is redacted and checked for call-outs";
      const auto shows_it = [&](const Node& example) {
        return HasEffect(example, path, field, ValuesToTry(setting, field));
      };
      EXPECT_TRUE(std::ranges::any_of(examples, shows_it))
          << path << " has no effect, or no example in testdata/every_field.yaml";
    };
    ForEachField(setting, Node(), check, setting.name + ".");
  }
}

}  // namespace
}  // namespace cuttle::policy
