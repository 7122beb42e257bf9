#include "proxy/routing/unknown_fields.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proxy/routing/compile.h"

namespace cuttle::routing {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// Returns "field 9" or "value 3" and sets `path` to where that is, or returns "".
std::string FindUnknown(const Message& message, std::string& path) {
  const Reflection& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return absl::StrCat("field ", unknown.field(0).number());
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? reflection.FieldSize(message, field) : 1); ++i) {
      std::string found;
      if (field->message_type() != nullptr) {
        found = FindUnknown(repeated ? reflection.GetRepeatedMessage(message, field, i)
                                     : reflection.GetMessage(message, field),
                            path);
      } else if (field->enum_type() != nullptr) {
        const int value = repeated ? reflection.GetRepeatedEnumValue(message, field, i)
                                   : reflection.GetEnumValue(message, field);
        if (field->enum_type()->FindValueByNumber(value) == nullptr) {
          found = absl::StrCat("value ", value);
        }
      }
      if (found.empty()) continue;
      path = absl::StrCat(field->name(), repeated ? absl::StrCat("[", i, "]") : "",
                          path.empty() ? "" : ".", path);
      return found;
    }
  }
  return "";
}

bool HasUnknown(const Message& message) { return !CheckKnown(message).ok(); }

}  // namespace

absl::Status CheckKnown(const Message& message) {
  std::string path;
  const std::string found = FindUnknown(message, path);
  if (found.empty()) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat("this proxy does not know ", found, " of ",
                                               path.empty() ? "the resource" : path,
                                               ", so it fails closed. Upgrade the proxy"));
}

void FailUnknownRules(v1::Resource& route) {
  google::protobuf::RepeatedPtrField<v1::Rule> rules;
  rules.Swap(route.mutable_route()->mutable_rules());
  const bool all = HasUnknown(route);
  for (v1::Rule& rule : rules) {
    if (all || HasUnknown(rule)) rule.set_failure("unknown field");
  }
  rules.Swap(route.mutable_route()->mutable_rules());
}

absl::StatusOr<Match> CompileUnknownMatch(v1::Match match) {
  for (auto* conditions : {match.mutable_headers(), match.mutable_query()}) {
    conditions->erase(std::remove_if(conditions->begin(), conditions->end(), HasUnknown),
                      conditions->end());
  }
  // A new case of the oneof looks like no path and an unknown field.
  const bool unknown_path = match.path_case() == v1::Match::PATH_NOT_SET
                                ? HasUnknown(match)
                                : HasUnknown(match.grpc()) || HasUnknown(match.path_search());
  if (unknown_path) match.clear_path();
  absl::StatusOr<Match> compiled = CompileMatch(match);
  if (!compiled.ok()) return compiled;
  Match::Specificity& rank = compiled->specificity;
  if (unknown_path) rank = {.path = Match::Specificity::Path::kExact, .length = UINT32_MAX};
  // The first of the ranks after the path's.
  rank.method = UINT32_MAX;
  return compiled;
}

}  // namespace cuttle::routing
