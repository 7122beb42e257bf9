#include "agent/model/admission.h"

#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/model/crds.h"
#include "agent/model/document.h"

namespace cuttle::model {
namespace {

// An update that changes nothing of the spec passes, so that a stored object with an unknown key
// can still lose its finalizers. If the policy itself fails, the agent still refuses the object.
constexpr std::string_view kTemplate = R"(---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: known-fields.$0.$1
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [$1], apiVersions: [$2], resources: [$0], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: strict
      expression: dyn(request.options).?fieldValidation.orValue('') == 'Strict'
    - name: changed
      expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
  variables:$3
  validations:
    - expression: variables.unknown == ''
      messageExpression: "'unknown field:' + variables.unknown"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: known-fields.$0.$1
spec:
  policyName: known-fields.$0.$1
  validationActions: [Deny]
)";

// Writes the CEL variables that list an object's unknown keys.
class UnknownKeys {
 public:
  // As YAML. The last is named "unknown", and holds the paths of those keys, each after a space.
  static std::string VariablesFor(const Node& schema) {
    UnknownKeys keys;
    keys.Declare("unknown", keys.In(schema, "dyn(object)", "", 0));
    return std::move(keys.yaml_);
  }

 private:
  // The time that the API server takes to check an expression grows with the square of its size.
  static constexpr size_t kMaxInlineBytes = 500;

  // Empty if the schema has no place for an unknown key.
  std::string In(const Node& schema, const std::string& value, const std::string& path, int depth) {
    const std::string each = absl::StrCat("k", depth);
    if (schema["type"].text == "array") {
      const std::string inner = In(schema["items"], each, path + "[]", depth + 1);
      return inner.empty() ? "" : absl::Substitute("$0.map($1, $2).join('')", value, each, inner);
    }
    if (schema["properties"].is_null()) return "";
    const std::string prefix = path.empty() ? "" : path + ".";
    std::string cases;
    std::vector<std::string_view> leaves;
    for (const Node& property : schema["properties"].children) {
      const std::string& key = property.key;
      std::string inner =
          depth == 0 && (key == "status" || key == "metadata")
              ? ""
              : In(property, absl::StrCat(value, "['", key, "']"), prefix + key, depth + 1);
      if (inner.empty()) {
        leaves.push_back(key);
        continue;
      }
      // A variable is evaluated only if it is reached, but cannot read the item of a list.
      if (inner.size() > kMaxInlineBytes && !absl::StrContains(path, "[]")) {
        inner = Declare(absl::StrCat("part", ++parts_), inner);
      }
      absl::StrAppend(&cases, each, " == '", key, "' ? ", inner, " : ");
    }
    if (!leaves.empty()) {
      absl::StrAppend(&cases, each, " in ['", absl::StrJoin(leaves, "', '"), "'] ? '' : ");
    }
    return absl::Substitute("$0.map($1, $2' $3' + $1).join('')", value, each, cases, prefix);
  }

  // Returns the expression that reads it.
  std::string Declare(std::string_view name, std::string_view expression) {
    absl::StrAppend(&yaml_, "\n    - name: ", name, "\n      expression: >-\n        ", expression);
    return absl::StrCat("variables.", name);
  }

  std::string yaml_;
  int parts_ = 0;
};

}  // namespace

std::string AdmissionPolicies() {
  std::string yaml;
  for (const std::string_view text : CrdTexts()) {
    const Node crd = ParseDocuments(text).value().at(0)["spec"];
    const Node& version = crd["versions"].children.at(0);
    const Node& schema = version["schema"]["openAPIV3Schema"];
    if (!schema["x-kubernetes-preserve-unknown-fields"].is_true()) continue;
    absl::SubstituteAndAppend(&yaml, kTemplate, crd["names"]["plural"].text, crd["group"].text,
                              version["name"].text, UnknownKeys::VariablesFor(schema));
  }
  return yaml;
}

}  // namespace cuttle::model
