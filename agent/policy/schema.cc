#include "agent/policy/schema.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/log/check.h"
#include "agent/model/compose.h"

namespace cuttle::policy {
namespace {

using model::Node;

const Node& SchemaDocument() {
  constexpr std::string_view kText =
#include "agent/policy/schema.inc"
      ;
  static const Node* const kDocument = new Node(model::ParseDocuments(kText).value().at(0));
  return *kDocument;
}

// `words` are in the order of the enum.
template <typename Enum>
Enum EnumOf(const Node& word, std::initializer_list<std::string_view> words, Enum fallback) {
  if (word.is_null()) return fallback;
  const auto found = std::ranges::find(words, word.text);
  CHECK(found != words.end()) << "agent/policy/schema, line " << word.line << ": unknown word "
                              << word.text;
  return static_cast<Enum>(found - words.begin());
}

// Gives a definition the keys of its type that it does not have itself.
Node Expand(const Node& written) {
  Node own = written.type == Node::Type::kMap ? written : model::Map({{"type", written}});
  const Node* type = SchemaDocument()["types"].Find(own["type"].text);
  if (type == nullptr) return own;
  Node expanded = Expand(*type);
  for (const Node& member : own.children) {
    if (member.key != "type") model::Set(expanded, member.key, member);
  }
  return expanded;
}

FieldInfo ReadField(const Node& written) {
  const Node definition = Expand(written);
  const auto or_name = [&](const Node& value) {
    return value.is_null() ? written.key : value.text;
  };
  FieldInfo field{.name = written.key,
                  .definition = definition,
                  .group = or_name(definition["group"]),
                  .to = or_name(definition["to"]),
                  .default_value = definition["default"],
                  .reference = EnumOf(definition["reference"],
                                      {"none", "secret", "configMap", "cas"}, Reference::kNone),
                  .becomes = definition["becomes"].text,
                  .secret = definition["secret"].is_true(),
                  .callout = definition["callout"].is_true(),
                  .callout_if = definition["calloutIf"].text,
                  .pauses = definition["pauses"].is_true(),
                  .carries = definition["carries"].text};
  for (const Node& name : definition["derives"].children) field.derives.push_back(name.text);
  for (const Node& member : definition["fields"].children) {
    field.fields.push_back(ReadField(member));
  }
  for (const Node& type : definition["include"].children) {
    FieldInfo shared = TypeNamed(type.text);
    for (FieldInfo& member : shared.fields) {
      member.included = true;
      if (field.Find(member.name) == nullptr) field.fields.push_back(std::move(member));
    }
  }
  return field;
}

FilterTraits ReadTraits(const Node& written, FilterTraits fallback) {
  return {
      EnumOf(written["role"], {"guard", "guardOnce", "editor", "repeatedEditor"}, fallback.role),
      EnumOf(written["access"], {"none", "reads", "discloses"}, fallback.access)};
}

std::vector<SettingInfo> ReadSettings() {
  std::vector<SettingInfo> settings;
  for (const Node& written : SchemaDocument()["settings"].children) {
    SettingInfo& setting = settings.emplace_back(ReadField(written));
    setting.stage = EnumOf(written["stage"],
                           {"early", "bodyLimit", "plugins", "authentication", "authorization",
                            "rateLimit", "user", "late", "rule", "cluster", "listener"},
                           Stage::kEarly);
    setting.guard = written["guard"].is_true();
    setting.filter = written["filter"].text;
    setting.traits = ReadTraits(written, {});
    setting.refuses = written["refuses"].text;
    setting.reserved = written["reserved"].text;
    setting.credential_header = written["credentialHeader"].text;
    setting.chooses_backend = written["choosesBackend"].is_true();
  }
  return settings;
}

}  // namespace

const FieldInfo* FieldInfo::Find(std::string_view member) const {
  const auto found = std::ranges::find(fields, member, &FieldInfo::name);
  return found == fields.end() ? nullptr : &*found;
}

std::span<const SettingInfo> AllSettings() {
  static const auto* const kSettings = new std::vector(ReadSettings());
  return *kSettings;
}

const SettingInfo* FindSetting(std::string_view name) {
  const auto all = AllSettings();
  const auto found = std::ranges::find(all, name.substr(0, name.find('/')), &SettingInfo::name);
  return found == all.end() ? nullptr : &*found;
}

const SettingInfo* FindFilter(std::string_view id) {
  const auto all = AllSettings();
  const auto found = std::ranges::find(all, id, &SettingInfo::filter);
  return id.empty() || found == all.end() ? nullptr : &*found;
}

FieldInfo TypeNamed(std::string_view name) {
  const Node* type = SchemaDocument()["types"].Find(name);
  CHECK(type != nullptr) << "the schema has no type " << name;
  return ReadField(*type);
}

bool IsAuthenticationFilter(std::string_view id) {
  const SettingInfo* info = FindFilter(id);
  return info != nullptr && info->stage == Stage::kAuthentication;
}

FilterTraits TraitsOf(std::string_view id, std::string_view config) {
  const SettingInfo* info = FindFilter(id);
  if (info == nullptr) return {};
  const std::vector<Node>& cases = info->definition["cases"].children;
  if (cases.empty()) return info->traits;
  const Node parsed = model::ParseJson(config).value_or(Node());
  const auto fits = [&](const Node& wanted) {
    const Node& value = parsed[wanted.key];
    return wanted.text == "*" ? !value.is_null() : value.text == wanted.text;
  };
  for (const Node& one : cases) {
    if (std::ranges::all_of(one["when"].children, fits)) return ReadTraits(one, info->traits);
  }
  return info->traits;
}

void ForEachField(const FieldInfo& parent, const Node& value, FieldVisitor visit,
                  const std::string& prefix) {
  if (value.type == Node::Type::kList) {
    for (const Node& item : value.children) ForEachField(parent, item, visit, prefix);
    return;
  }
  for (const FieldInfo& field : parent.fields) {
    const std::string path = prefix + field.name;
    visit(field, value[field.name], path);
    if (field.reference == Reference::kNone) {
      ForEachField(field, value[field.name], visit, path + ".");
    }
  }
}

}  // namespace cuttle::policy
