// Rewrites what follows from the schema: the TrafficPolicy CRD, common/defaults.h, and each table
// of the manual that stands between "<!-- schema: WHAT -->" and "<!-- end -->". WHAT is names of
// settings and types, or one of "order", "groups" and "callouts".
//
// Outside `bazel run` it writes nothing, and fails if a file is out of date.

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "agent/policy/schema.h"
#include "common/file.h"

namespace cuttle::policy {
namespace {

using model::Node;

const std::set<std::string_view> kOpenApiKeys = absl::StrSplit(
    "description type format enum pattern minimum maximum minLength maxLength maxItems items "
    "additionalProperties x-kubernetes-list-type x-kubernetes-list-map-keys "
    "x-kubernetes-preserve-unknown-fields",
    ' ');
const std::set<std::string_view> kOwnKeys = absl::StrSplit(
    "fields include required internal doc label default unset constant group reference becomes "
    "secret "
    "callout calloutIf pauses carries to derives stage guard filter role access cases refuses "
    "reserved credentialHeader choosesBackend perListener",
    ' ');

bool IsInternal(const FieldInfo& field) { return field.definition["internal"].is_true(); }
bool IsArray(const FieldInfo& field) { return field.definition["type"].text == "array"; }

// The field's OpenAPI schema, as a YAML member with this indentation.
std::string OpenApiOf(const FieldInfo& field, const std::string& indent) {
  Node keywords = model::Map({});
  for (const Node& key : field.definition.children) {
    if (kOpenApiKeys.contains(key.key)) keywords.children.push_back(key);
    CHECK(kOpenApiKeys.contains(key.key) || kOwnKeys.contains(key.key))
        << "agent/policy/schema, line " << key.line << ": unknown key " << key.key;
  }
  if (IsInternal(field)) return "";
  std::string yaml = absl::StrCat(indent, field.name, ":");
  if (field.fields.empty()) return absl::StrCat(yaml, " ", model::ToJson(keywords), "\n");

  std::string inner = indent + "  ";
  const auto add = [&](const auto&... parts) { absl::StrAppend(&yaml, "\n", inner, parts...); };
  for (const Node& keyword : keywords.children) add(keyword.key, ": ", model::ToJson(keyword));
  if (IsArray(field)) {
    add("items:");
    inner += "  ";
  }
  std::vector<std::string_view> required;
  std::string properties;
  for (const FieldInfo& member : field.fields) {
    if (member.definition["required"].is_true()) required.push_back(member.name);
    properties += OpenApiOf(member, inner + "  ");
  }
  add("type: object");
  if (!required.empty()) add("required: [", absl::StrJoin(required, ", "), "]");
  add("x-kubernetes-preserve-unknown-fields: true");
  add("properties:\n", properties);
  return yaml;
}

std::string Crd() {
  std::string settings;
  std::vector<std::string_view> objects;
  std::vector<std::string_view> lists;
  for (const SettingInfo& setting : AllSettings()) {
    settings += OpenApiOf(setting, std::string(20, ' '));
    if (!IsInternal(setting)) (IsArray(setting) ? lists : objects).push_back(setting.name);
  }
  const std::string names = absl::StrCat("^(", absl::StrJoin(objects, "|"), "|(",
                                         absl::StrJoin(lists, "|"), ")/[-a-z0-9]+)$");
  return absl::StrReplaceAll(ReadFile("agent/policy/crd.in.yaml").value(),
                             {{"$DISABLE", names}, {"$SETTINGS\n", settings}});
}

std::string Code(std::string_view text) { return absl::StrCat("`", text, "`"); }

// A scalar, or the items of a list.
std::string Code(const Node& value) {
  if (value.type != Node::Type::kList) {
    return Code(value.text.ends_with(' ') ? model::ToJson(value) : value.text);
  }
  return absl::StrJoin(value.children, ", ", [](auto* out, auto& item) { *out += Code(item); });
}

std::string TypeText(const Node& type) {
  if (!type["label"].is_null()) return type["label"].text;
  if (!type["enum"].is_null()) return Code(type["enum"]);
  if (!type["maximum"].is_null()) return type["minimum"].text + " to " + type["maximum"].text;
  if (!type["items"]["type"].is_null()) return "list of " + TypeText(type["items"]);
  return type["type"].is_null() ? "object" : type["type"].text;
}

// Leaves out included fields, which have a table of their own.
std::string FieldRows(const FieldInfo& parent, const std::string& prefix) {
  std::string rows;
  for (const FieldInfo& field : parent.fields) {
    const Node& keys = field.definition;
    const bool nested = !field.fields.empty() && field.reference == Reference::kNone;
    const Node& text =
        keys["doc"].is_null() && field.fields.empty() ? keys["description"] : keys["doc"];
    std::vector<std::string> meaning = {text.text};
    if (!field.becomes.empty()) meaning.push_back("The filter gets it as " + Code(field.becomes));
    if (IsInternal(field)) meaning.emplace_back("Only in a filter's config");
    std::erase(meaning, "");
    std::string unset = keys["required"].is_true() ? "required" : keys["unset"].text;
    if (!field.default_value.is_null()) unset = Code(field.default_value);

    if (field.included) continue;
    if (!text.is_null() || !(nested || IsInternal(field))) {
      absl::StrAppend(&rows, "| ", Code(prefix + field.name), " | ", TypeText(keys), " | ", unset,
                      " | ", absl::StrJoin(meaning, ". "), " |\n");
    }
    if (nested) rows += FieldRows(field, prefix + field.name + (IsArray(field) ? "[]." : "."));
  }
  return rows;
}

std::string OrderTable() {
  std::string table = "| Setting | Filter | What it does |\n| --- | --- | --- |\n";
  for (const SettingInfo& setting : AllSettings()) {
    if (IsInternal(setting) || (setting.filter.empty() && !IsArray(setting))) continue;
    absl::StrAppend(&table, "| ", Code(setting.name), " | ",
                    setting.filter.empty() ? "Any" : Code(setting.filter), " | ",
                    setting.definition["description"].text, " |\n");
  }
  return table;
}

std::string GroupsTable() {
  std::string table = "| Setting | Fields that are merged as one |\n| --- | --- |\n";
  for (const SettingInfo& setting : AllSettings()) {
    std::map<std::string_view, std::vector<std::string>> groups;
    for (const FieldInfo& field : setting.fields) groups[field.group].push_back(Code(field.name));
    for (const auto& [group, names] : groups) {
      if (names.size() == 1) continue;
      absl::StrAppend(&table, "| ", Code(setting.name), " | ", absl::StrJoin(names, ", "), " |\n");
    }
  }
  return table;
}

std::string CalloutList() {
  std::string list;
  for (const SettingInfo& setting : AllSettings()) {
    const auto add = [&](const FieldInfo& field, const Node& /*value*/, const std::string& path) {
      if (!field.callout) return;
      absl::StrAppend(&list, "- ", Code(path),
                      field.callout_if.empty() ? "" : ", with " + Code(field.callout_if), "\n");
    };
    ForEachField(setting, Node(), add, setting.name + ".");
  }
  return list;
}

// Adds the settings that it lists to `documented`.
std::string TableOf(std::string_view what, std::set<std::string>& documented) {
  if (what == "order") return OrderTable();
  if (what == "groups") return GroupsTable();
  if (what == "callouts") return CalloutList();
  std::string table = "| Key | Type | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const std::string_view name : absl::StrSplit(what, ' ')) {
    documented.emplace(name);
    const SettingInfo* setting = FindSetting(name);
    table += setting == nullptr ? FieldRows(TypeNamed(name), "")
                                : FieldRows(*setting, setting->filter.empty() && !IsArray(*setting)
                                                          ? setting->name + "."
                                                          : "");
  }
  return table;
}

std::string WithTables(std::string page, std::set<std::string>& documented) {
  constexpr std::string_view kOpen = "\n<!-- schema: ";
  constexpr std::string_view kClose = " -->\n";
  for (size_t at = 0; (at = page.find(kOpen, at)) != std::string::npos;) {
    const size_t what = at + kOpen.size();
    const size_t close = page.find(kClose, what);
    const size_t end = page.find("<!-- end -->", close);
    CHECK(end != std::string::npos) << "no <!-- end --> after " << page.substr(at, 50);
    at = close + kClose.size();
    page.replace(at, end - at, TableOf(page.substr(what, close - what), documented) + "\n");
  }
  return page;
}

std::string DefaultsHeader() {
  std::string constants;
  const auto add = [&](const FieldInfo& field, const Node& /*value*/, const std::string& /*path*/) {
    const std::string& name = field.definition["constant"].text;
    if (name.empty()) return;
    const Node& value = field.default_value;
    absl::StrAppend(&constants, "inline constexpr ",
                    field.definition["label"].text == "duration"
                        ? absl::StrCat("std::chrono::milliseconds ", name, "(",
                                       model::DurationOf(value).count(), ")")
                        : absl::StrCat("auto ", name, " = ", model::ToJson(value)),
                    ";\n");
  };
  for (const SettingInfo& setting : AllSettings()) ForEachField(setting, Node(), add);
  return absl::StrCat(
      "// Made from agent/policy/schema by deploy/manifests/generate.\n\n#pragma once\n\n"
      "#include <chrono>\n\n// What the proxy takes for a setting that the snapshot leaves out.\n"
      "namespace cuttle::defaults {\n\n",
      constants, "\n}  // namespace cuttle::defaults\n");
}

int Generate() {
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  if (workspace != nullptr) std::filesystem::current_path(workspace);

  std::map<std::string, std::string> files = {{"deploy/crds/trafficpolicies.yaml", Crd()},
                                              {"common/defaults.h", DefaultsHeader()}};
  std::set<std::string> documented;
  for (const auto& page : std::filesystem::recursive_directory_iterator("docs")) {
    if (page.path().extension() != ".md") continue;
    files[page.path()] = WithTables(ReadFile(page).value(), documented);
  }
  std::string faults;
  for (const auto& [path, content] : files) {
    if (ReadFile(path).value_or("") == content) continue;
    if (workspace != nullptr) {
      CHECK_OK(ReplaceFile(path, content, 0644));
    } else {
      absl::StrAppend(&faults, path, " is out of date: run deploy/manifests/generate\n");
    }
  }
  for (const SettingInfo& setting : AllSettings()) {
    if (IsInternal(setting) || documented.contains(setting.name)) continue;
    absl::StrAppend(&faults, "No page in docs has <!-- schema: ", setting.name, " -->\n");
  }
  std::cerr << faults;
  return faults.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace cuttle::policy

int main() { return cuttle::policy::Generate(); }
