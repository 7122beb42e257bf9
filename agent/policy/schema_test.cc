// No field of the schema may be accepted and ignored. Each must be in an example of
// testdata/, and the snapshot must change when it is taken out of that. A filter
// refuses a key that it does not read, so the example must be accepted too. And the default that
// the schema gives a field must be the one that the code applies.

#include "agent/policy/schema.h"

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "agent/model/compose.h"
#include "agent/store/test_cluster.h"
#include "common/file.h"
#include "cuttle/v1/snapshot.pb.h"
#include "filters/common/config_reader.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proxy/filter/validate.h"
#include "re2/re2.h"

namespace cuttle::policy {
namespace {

using model::Node;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// The policy's `defaults` follow.
constexpr std::string_view kObjects = R"(
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, protocol: HTTP, port: 80}
  - {name: tcp, protocol: TCP, port: 81}
  - {name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: site}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: site}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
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
  hash: $2y$04$.....................................................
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
  const std::set<std::filesystem::path> files(
      std::filesystem::directory_iterator("agent/policy/testdata"), {});
  std::string yaml;
  for (const std::filesystem::path& file : files) yaml += ReadFile(file).value();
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
          << path << " has no effect, or no example in testdata";
    };
    ForEachField(setting, Node(), check, setting.name + ".");
  }
}

std::string Spelled(std::chrono::milliseconds time) { return model::Time(time).text; }

// A field's default, as ConfigReader spells one.
std::string DefaultOf(const FieldInfo& field) {
  const Node& value = field.default_value;
  if (field.definition["label"].text == "duration") return Spelled(model::DurationOf(value));
  std::vector<std::string_view> items;
  items.reserve(value.children.size());
  for (const Node& item : value.children) items.push_back(item.text);
  return value.is_list() ? absl::StrJoin(items, ",") : value.text;
}

// A config with every object and list, so that a filter reads their keys too.
Node Skeleton(const FieldInfo& parent) {
  Node map = model::Map({});
  for (const FieldInfo& field : parent.fields) {
    if (!field.fields.empty() && field.reference == Reference::kNone) {
      model::Set(map, field.name, Skeleton(field));
    }
  }
  return parent.definition["type"].text == "array" ? model::List({map}) : map;
}

// The defaults with which a built-in filter reads its keys, by path.
std::map<std::string, std::set<std::string>> DefaultsReadBy(const SettingInfo& setting) {
  static std::map<std::string, std::set<std::string>> read;
  filters::ConfigReader::on_default = [](const std::string& path, std::string_view value) {
    read[absl::StrReplaceAll(path, {{"[0]", ""}})].insert(absl::AsciiStrToLower(value));
  };
  const auto validate = [&](const Node& config) {
    v1::Filter filter;
    filter.set_id(setting.filter);
    filter.set_config(model::ToJson(config));
    filter::Validate(filter, {}).IgnoreError();
  };
  validate(Skeleton(setting));
  // Some keys are read only beside certain others.
  for (const Node& example : Examples()) {
    if (example.children.size() == 1 && example.Find(setting.name) != nullptr) Translate(example);
  }
  auto usual = std::exchange(read, {});
  // Some only in another mode, such as `protocol: http`, in which the usual keys may differ.
  for (const FieldInfo& field : setting.fields) {
    for (const Node& word : field.definition["enum"].children)
      validate(model::Map({{field.name, word}}));
  }
  filters::ConfigReader::on_default = nullptr;
  usual.merge(std::exchange(read, {}));
  return usual;
}

TEST(Schema, FiltersApplyItsDefaults) {
  for (const SettingInfo& setting : AllSettings()) {
    if (!filter::IsBuiltIn(setting.filter)) continue;
    auto read = DefaultsReadBy(setting);
    const auto check = [&](const FieldInfo& field, const Node& /*value*/, const std::string& path) {
      if (field.default_value.is_null()) return;
      EXPECT_THAT(read[path], ElementsAre(absl::AsciiStrToLower(DefaultOf(field))))
          << setting.name << "." << path;
    };
    ForEachField(setting, Node(), check);
  }
}

// Whether some example gives the same snapshot with the field's default as without the field.
bool DefaultChangesNothing(const FieldInfo& field, const std::string& path) {
  return std::ranges::any_of(Examples(), [&](Node given) {
    Node absent = given;
    return Replace(given, path, field.default_value) && Replace(absent, path, Node()) &&
           Translate(given).snapshot == Translate(absent).snapshot;
  });
}

TEST(Schema, TheAgentAppliesItsOtherDefaults) {
  for (const SettingInfo& setting : AllSettings()) {
    if (!setting.filter.empty()) continue;
    const auto check = [&](const FieldInfo& field, const Node& /*value*/, const std::string& path) {
      if (field.default_value.is_null() || !field.definition["constant"].is_null()) return;
      EXPECT_TRUE(DefaultChangesNothing(field, path))
          << path << " has another default in the agent. If the proxy applies it, give `constant`";
    };
    ForEachField(setting, Node(), check, setting.name + ".");
  }
}

}  // namespace
}  // namespace cuttle::policy
