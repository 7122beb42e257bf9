#include "agent/inspect/values.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "agent/inspect/redact.h"
#include "agent/inspect/steps.h"
#include "agent/model/compose.h"
#include "agent/model/document.h"
#include "agent/policy/schema.h"
#include "common/ip.h"
#include "common/text.h"

namespace cuttle::inspect {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Provenances = google::protobuf::RepeatedPtrField<v1::Provenance>;

constexpr size_t kMaxValueBytes = 300;
constexpr size_t kMaxSteps = 20;

// What a policy calls a field of the snapshot.
struct Alias {
  std::string_view name;
  // Its values mean the same under both names.
  bool same = true;
};

Alias AliasOf(std::string_view setting, std::string_view ours) {
  if (const policy::SettingInfo* info = policy::FindSetting(setting)) {
    for (const policy::FieldInfo& field : info->fields) {
      if (std::ranges::count(field.derives, ours) > 0) return {field.name, false};
      if (field.to == ours) return {field.name};
    }
  }
  return {ours};
}

// "POLICY_IP_HASH" gives "ipHash".
std::string WordOf(const google::protobuf::EnumValueDescriptor& value) {
  if (value.number() == 0) return "default";
  const std::string name = absl::AsciiStrToLower(value.name().substr(value.name().find('_') + 1));
  std::string word;
  for (const std::string_view part : absl::StrSplit(name, '_')) {
    absl::StrAppend(&word, part);
    if (word.size() > part.size()) word[word.size() - part.size()] = absl::ascii_toupper(part[0]);
  }
  return word;
}

std::string TextOf(const google::protobuf::Duration& time) {
  return absl::FormatDuration(absl::Seconds(time.seconds()) + absl::Nanoseconds(time.nanos()));
}

// For the types that the flattened messages have.
std::string TextOf(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& fields = *message.GetReflection();
  if (field->is_repeated()) {
    return field->cpp_type() == FieldDescriptor::CPPTYPE_STRING
               ? absl::StrJoin(fields.GetRepeatedFieldRef<std::string>(message, field), ", ")
               : absl::StrJoin(fields.GetRepeatedFieldRef<uint32_t>(message, field), ", ");
  }
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return fields.GetString(message, field);
    case FieldDescriptor::CPPTYPE_BOOL:
      return fields.GetBool(message, field) ? "true" : "false";
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return absl::StrCat(fields.GetDouble(message, field));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrCat(fields.GetUInt32(message, field));
    case FieldDescriptor::CPPTYPE_ENUM:
      return WordOf(*fields.GetEnum(message, field));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (const auto* time = google::protobuf::DynamicCastMessage<google::protobuf::Duration>(
              &fields.GetMessage(message, field))) {
        return TextOf(*time);
      }
      return "";
    default:
      return "";
  }
}

const v1::Provenance* Find(const Provenances& provenances, std::string_view field) {
  const auto found = std::ranges::find(provenances, field, &v1::Provenance::field);
  return found == provenances.end() ? nullptr : &*found;
}

void Add(std::string_view field, std::string text, const v1::Provenance* provenance,
         const v1::Source& otherwise, Values& values) {
  if (text.size() > kMaxValueBytes) text = absl::StrCat(Truncate(text, kMaxValueBytes), "...");
  v1::Explanation::Value& value = *values.Add();
  value.set_field(field);
  value.set_value(std::move(text));
  const v1::Source& source = provenance != nullptr ? provenance->source() : otherwise;
  if (!source.kind().empty()) *value.mutable_source() = source;
  value.set_overrides(provenance != nullptr && provenance->overrides());
}

void Flatten(std::string_view setting, const Message& message, const Provenances& provenances,
             const v1::Source& otherwise, Values& values) {
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const std::string ours = absl::StrCat(setting, ".", field->json_name());
    const Alias alias = AliasOf(setting, field->json_name());
    const std::string theirs = absl::StrCat(setting, ".", alias.name);
    const v1::Provenance* provenance = Find(provenances, theirs);
    const bool set = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) > 0
                                          : message.GetReflection()->HasField(message, field);
    // A policy may have given the zero value.
    if (!set && (provenance == nullptr || field->containing_oneof() != nullptr)) continue;
    Add(alias.same ? theirs : ours, TextOf(message, field),
        provenance != nullptr ? provenance : Find(provenances, setting), otherwise, values);
  }
}

void AddSteps(const model::Node& list, const v1::Provenance* provenance,
              const v1::Source& otherwise, Values& values) {
  const size_t shown = std::min(list.children.size(), kMaxSteps);
  for (size_t i = 0; i < shown; ++i) {
    const model::Node& item = list.children[i];
    Add(absl::StrCat(list.key, "[", i, "]"), item.is_map() ? DescribeStep(item) : item.text,
        provenance, otherwise, values);
  }
  if (const size_t rest = list.children.size() - shown; rest > 0) {
    Add(list.key, absl::StrCat("and ", rest, " more"), provenance, otherwise, values);
  }
}

bool ListsMethod(const model::Node& list, std::string_view method) {
  return std::ranges::any_of(list.children, [method](const model::Node& entry) {
    return entry.text == method || (method == "HEAD" && entry.text == "GET");
  });
}

bool Covers(const model::Node& list, const Ip& ip) {
  return std::ranges::any_of(list.children, [&ip](const model::Node& entry) {
    const std::optional<IpRange> range = IpRange::Parse(entry.text);
    return range && range->Contains(ip);
  });
}

}  // namespace

void AddValues(const v1::Rule& rule, const v1::Source& route, Values& values) {
  const v1::Actions& actions = rule.actions();
  const v1::PathEdit& path =
      actions.has_redirect() ? actions.redirect().path() : actions.rewrite().path();
  Flatten("timeouts", rule.timeouts(), rule.provenance(), route, values);
  Flatten("retry", rule.retry(), rule.provenance(), route, values);
  Flatten("cors", actions.cors(), rule.provenance(), route, values);
  Flatten("rewrite", path.regex(), rule.provenance(), route, values);
  Flatten("sessionPersistence", rule.affinity(), rule.provenance(), route, values);
  for (const v1::Mirror& mirror : actions.mirrors()) Flatten("mirror", mirror, {}, route, values);
}

void AddValues(const v1::Cluster& cluster, const v1::Rule& rule, Values& values) {
  const Provenances& provenances = rule.provenance();
  const v1::Source& own = cluster.source();
  Flatten("balancing", cluster.balancing(), provenances, own, values);
  Flatten("healthCheck", cluster.health_check(), provenances, own, values);
  Flatten("ejection", cluster.ejection(), provenances, own, values);
  Flatten("circuitBreaker", cluster.circuit_breaker(), provenances, own, values);
  const auto add = [&](std::string_view field, std::string text) {
    Add(field, std::move(text), Find(provenances, field), own, values);
  };
  if (cluster.has_connect_timeout())
    add("backendConnection.timeout", TextOf(cluster.connect_timeout()));
  if (cluster.proxy_protocol_version() != 0) {
    add("backendConnection.proxyProtocol", absl::StrCat("v", cluster.proxy_protocol_version()));
  }
  if (cluster.endpoint_as_host()) add("host", "the endpoint's, unless the route rewrites it");
  Flatten("tls", cluster.tls(), {}, {}, values);
}

void AddValues(const v1::ClientSettings& clients, Values& values) {
  Flatten("clients", clients, {}, {}, values);
}

v1::Explanation::Filter Describe(const v1::Filter& filter) {
  v1::Explanation::Filter described;
  described.set_id(filter.id());
  *described.mutable_source() = filter.source();
  if (const auto* info = policy::FindFilter(filter.id())) described.set_refuses(info->refuses);
  const model::Node config = model::ParseJson(RedactConfig(filter)).value_or(model::Node());
  for (const model::Node& member : config.children) {
    // A provenance is named "setting.key". That of the whole setting stands for the other keys.
    const v1::Provenance* provenance = nullptr;
    for (const v1::Provenance& one : filter.provenance()) {
      const size_t dot = one.field().find('.');
      if (dot == std::string::npos ? provenance == nullptr
                                   : one.field().substr(dot + 1) == member.key) {
        provenance = &one;
      }
    }
    if (member.is_list() && (filter.id() == "transform" || filter.id() == "headers")) {
      AddSteps(member, provenance, filter.source(), *described.mutable_values());
      continue;
    }
    Add(member.key, member.type == model::Node::Type::kString ? member.text : model::ToJson(member),
        provenance, filter.source(), *described.mutable_values());
  }
  return described;
}

bool RefusesClient(const v1::Filter& filter, const std::string& address, std::string_view method) {
  const std::optional<Ip> ip = Ip::Parse(address);
  if (filter.id() != "ip_rules" || !ip) return false;
  const model::Node config = model::ParseJson(filter.config()).value_or(model::Node());
  // The filters after it may still admit the request.
  if (config["mode"].text == "sufficient") return false;
  if (Covers(config["deny"], *ip) ||
      (!config["allow"].is_null() && !Covers(config["allow"], *ip))) {
    return true;
  }
  const std::vector<model::Node>& rules = config["rules"].children;
  const auto first = std::ranges::find_if(rules, [&](const model::Node& rule) {
    return (rule["addresses"].is_null() || Covers(rule["addresses"], *ip)) &&
           (rule["methods"].is_null() || ListsMethod(rule["methods"], method)) &&
           !ListsMethod(rule["exceptMethods"], method);
  });
  return first != rules.end() && (*first)["action"].text == "deny";
}

}  // namespace cuttle::inspect
