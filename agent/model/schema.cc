#include "agent/model/schema.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/model/crds.h"
#include "re2/re2.h"

namespace cuttle::model {
namespace {

std::vector<std::string_view> Collect(const Node& parent, std::string Node::* part) {
  std::vector<std::string_view> parts;
  parts.reserve(parent.children.size());
  for (const Node& child : parent.children) parts.emplace_back(child.*part);
  return parts;
}

size_t Limit(const Node& limit) {
  return limit.is_null() ? Field::kNoLimit : static_cast<size_t>(limit.integer());
}

// Immutable, so any thread may use it.
class Schemas {
 public:
  Schemas() {
    for (const std::string_view text : CrdTexts()) {
      const Node crd = ParseDocuments(text).value().at(0)["spec"];
      const Node& schema = crd["versions"].children.at(0)["schema"]["openAPIV3Schema"];
      CompilePatterns(specs_[crd["names"]["kind"].text] = schema["properties"]["spec"]);
    }
  }

  void Check(std::string_view kind, const Field& spec) const {
    if (const auto found = specs_.find(kind); found != specs_.end()) Check(spec, found->second);
  }

 private:
  void CompilePatterns(const Node& node) {
    if (node.key == "pattern" && node.type == Node::Type::kString) {
      patterns_.try_emplace(node.text, node.text);
    }
    for (const Node& child : node.children) CompilePatterns(child);
  }

  void Check(const Field& field, const Node& schema) const {
    if (!field.present()) return;
    const std::string& type = schema["type"].text;
    const bool either = schema["x-kubernetes-int-or-string"].is_true();
    if (type == "object") {
      CheckObject(field, schema);
    } else if (type == "array") {
      CheckArray(field, schema);
    } else if (type == "boolean") {
      field.Bool();
    } else if (type == "string" || (either && field.node().type != Node::Type::kInteger)) {
      CheckString(field, schema);
    } else if (type == "integer" || type == "number") {
      CheckNumber(field, schema);
    }
  }

  void CheckObject(const Field& field, const Node& schema) const {
    if (!field.Is(Node::Type::kMap)) return;
    if (const Node& values = schema["additionalProperties"]; values.type == Node::Type::kMap) {
      for (const Field& entry : field.Entries(Format::kAny, Limit(schema["maxProperties"]))) {
        Check(entry, values);
      }
      return;
    }
    const Node& properties = schema["properties"];
    // The API server lets unknown keys through, so that they are found here. Only an object that
    // lists no properties takes any key.
    if (!properties.is_null()) field.Members(Collect(properties, &Node::key));
    for (const Node& name : schema["required"].children) {
      if (field.node()[name.text].is_null()) field[name.text].Invalid("is required.");
    }
    for (const Node& member : field.node().children) {
      if (const Node* property = properties.Find(member.key)) Check(field[member.key], *property);
    }
  }

  void CheckArray(const Field& field, const Node& schema) const {
    const size_t max = Limit(schema["maxItems"]);
    for (const Field& item :
         schema["minItems"].integer() > 0 ? field.NonEmptyItems(max) : field.Items(max)) {
      Check(item, schema["items"]);
    }
    const std::vector<Node>& keys = schema["x-kubernetes-list-map-keys"].children;
    if (keys.size() == 1) field.Distinct(keys[0].text);
    if (schema["x-kubernetes-list-type"].text == "set") field.Distinct();
  }

  void CheckString(const Field& field, const Node& schema) const {
    if (!field.Is(Node::Type::kString)) return;
    if (!schema["enum"].is_null()) field.Enum(Collect(schema["enum"], &Node::text));
    const std::string text = field.Text(schema["minLength"].integer(), Limit(schema["maxLength"]));
    const Node& pattern = schema["pattern"];
    if (!pattern.is_null() && !RE2::PartialMatch(text, patterns_.at(pattern.text))) {
      field.Unknown(absl::StrCat(Quote(text), " does not fit the pattern ", pattern.text, "."));
    }
  }

  static void CheckNumber(const Field& field, const Node& schema) {
    const bool fraction =
        schema["type"].text == "number" && field.node().type == Node::Type::kFloat;
    if (!fraction && !field.Is(Node::Type::kInteger)) return;
    const std::string& text = field.node().text;
    double value = 0;
    double limit = 0;
    if (!absl::SimpleAtod(text, &value)) return;
    if (absl::SimpleAtod(schema["minimum"].text, &limit) && value < limit) {
      field.Unknown(absl::StrCat(text, " is less than ", schema["minimum"].text, "."));
    } else if (absl::SimpleAtod(schema["maximum"].text, &limit) && value > limit) {
      field.Unknown(absl::StrCat(text, " is more than ", schema["maximum"].text, "."));
    }
  }

  std::map<std::string, Node, std::less<>> specs_;
  std::map<std::string, RE2> patterns_;
};

const Schemas& AllSchemas() {
  static const Schemas* const kSchemas = new Schemas;
  return *kSchemas;
}

}  // namespace

void CheckAgainstCrd(Kind kind, const Field& spec) { AllSchemas().Check(InfoOf(kind).name, spec); }

std::vector<Unsupported> FindUnsupported(std::string_view kind, const Node& document) {
  Findings findings{.origin = Origin::kCluster};
  const Field root(document, findings);
  root.Members({"apiVersion", "kind", "metadata", "spec", "status"});
  AllSchemas().Check(kind, root["spec"]);
  return std::move(findings.unsupported);
}

}  // namespace cuttle::model
