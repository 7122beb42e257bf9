#include "agent/translate/ingress/emit/settings.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "agent/policy/schema.h"
#include "agent/translate/ingress/emit/documents.h"
#include "google/protobuf/duration.pb.h"

namespace cuttle::translate::ingress {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using model::Node;

absl::Status NotPublic(std::string_view path) {
  return absl::UnimplementedError(absl::StrCat("no TrafficPolicy can set ", path));
}

// One part of the schema's pattern has at most five digits.
std::string DurationAsText(std::chrono::milliseconds duration) {
  const int64_t seconds = duration.count() / 1000;
  std::string text = seconds < 100'000 ? absl::StrCat(seconds, "s")
                                       : absl::StrCat(seconds / 3600, "h", seconds % 3600, "s");
  if (duration.count() % 1000 != 0) absl::StrAppend(&text, duration.count() % 1000, "ms");
  return text;
}

// ResolveLayer has replaced a reference to a Secret by "NAMESPACE/NAME/KEY".
absl::Status RestoreSecretRef(const policy::FieldInfo& info, std::string_view ns, Node& member) {
  const std::vector<std::string> parts = absl::StrSplit(member.text, '/');
  if (parts.size() != 3) return NotPublic(member.key);
  member = RefTo({model::Kind::kSecret, parts[0], parts[1]}, ns);
  model::Set(member, "key", model::String(parts[2]));
  member.key = info.name;
  return absl::OkStatus();
}

// `node` is an object that `schema` describes, or a list of them.
absl::Status MakeFieldsPublic(const policy::FieldInfo& schema, std::string_view ns,
                              const std::string& path, Node& node) {
  if (schema.fields.empty()) return absl::OkStatus();
  for (Node& member : node.children) {
    if (node.is_list()) {
      ABSL_RETURN_IF_ERROR(MakeFieldsPublic(schema, ns, path, member));
      continue;
    }
    const auto source = std::ranges::find(schema.fields, member.key, &policy::FieldInfo::becomes);
    const policy::FieldInfo* info = schema.Find(member.key);
    const std::string place = absl::StrCat(path, ".", member.key);
    if (source != schema.fields.end() && source->reference == policy::Reference::kSecret) {
      ABSL_RETURN_IF_ERROR(RestoreSecretRef(*source, ns, member));
    } else if (info == nullptr || info->definition["internal"].is_true()) {
      return NotPublic(place);
    } else if (info->definition["label"].text == "duration") {
      member.text = DurationAsText(model::DurationOf(member));
    } else {
      ABSL_RETURN_IF_ERROR(MakeFieldsPublic(*info, ns, place, member));
    }
  }
  return absl::OkStatus();
}

// The schema's word for an enum's value. The zero value is never set, and so never asked for.
Node WordFor(const google::protobuf::EnumValueDescriptor& value, const policy::FieldInfo& info) {
  const std::string_view name = value.name();
  const std::string bare = absl::StrReplaceAll(name.substr(name.find('_')), {{"_", ""}});
  for (const Node& word : info.definition["enum"].children) {
    if (absl::EqualsIgnoreCase(word.text, bare)) return model::String(word.text);
  }
  return {};
}

Node ValueOf(const Message& message, const FieldDescriptor* field, const policy::FieldInfo& info) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool is_text = field->cpp_type() == FieldDescriptor::CPPTYPE_STRING;
  if (field->is_repeated()) {
    std::vector<Node> items(fields.FieldSize(message, field));
    for (int i = 0; Node& item : items) {
      item = is_text ? model::String(fields.GetRepeatedString(message, field, i++))
                     : model::Integer(fields.GetRepeatedUInt32(message, field, i++));
    }
    return items.empty() ? Node() : model::List(std::move(items));
  }
  if (!fields.HasField(message, field)) return {};
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return model::String(fields.GetString(message, field));
    case FieldDescriptor::CPPTYPE_BOOL:
      return model::Bool(fields.GetBool(message, field));
    case FieldDescriptor::CPPTYPE_UINT32:
      return model::Integer(fields.GetUInt32(message, field));
    case FieldDescriptor::CPPTYPE_ENUM:
      return WordFor(*fields.GetEnum(message, field), info);
    default: {
      const auto& time = google::protobuf::DynamicCastMessage<google::protobuf::Duration>(
          fields.GetMessage(message, field));
      return model::String(DurationAsText(
          std::chrono::milliseconds(time.seconds() * 1000 + time.nanos() / 1'000'000)));
    }
  }
}

}  // namespace

std::string_view PublicNameOf(std::string_view setting) {
  return setting.substr(0, setting.find('.'));
}

bool IsGuard(const policy::Merged& setting) {
  const std::string& filter = policy::FindSetting(setting.name())->filter;
  if (filter.empty()) return false;
  const policy::Role role = policy::TraitsOf(filter, model::ToJson(setting.Value())).role;
  return role == policy::Role::kGuard || role == policy::Role::kGuardOnce;
}

absl::Status MakePublic(const policy::Merged& setting, std::string_view ns, Node& value) {
  const std::string name(PublicNameOf(setting.name()));
  const policy::SettingInfo* info = policy::FindSetting(name);
  if (info == nullptr || info->definition["internal"].is_true()) return NotPublic(name);
  for (const policy::Merged::Part& part : setting.parts) {
    for (const policy::Field* field : part.fields) {
      // Their reference is gone.
      if (!field->ca_certificates.empty()) return NotPublic(name + " with these CAs");
    }
  }
  return MakeFieldsPublic(*info, ns, name, value);
}

Node TakeSetting(std::string_view setting, Message& message) {
  Node taken;
  for (const policy::FieldInfo& info : policy::FindSetting(setting)->fields) {
    const FieldDescriptor* field = message.GetDescriptor()->FindFieldByCamelcaseName(info.to);
    if (field == nullptr || !info.derives.empty()) continue;
    Node value = ValueOf(message, field, info);
    if (value.is_null()) continue;
    model::Set(taken, info.name, std::move(value));
    message.GetReflection()->ClearField(&message, field);
  }
  return taken;
}

std::vector<std::string> FieldsLeftIn(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::vector<std::string> names;
  for (const FieldDescriptor* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr) {
      names.emplace_back(field->name());
      continue;
    }
    for (const std::string& inner :
         FieldsLeftIn(message.GetReflection()->GetMessage(message, field))) {
      names.push_back(absl::StrCat(field->name(), ".", inner));
    }
  }
  return names;
}

}  // namespace cuttle::translate::ingress
