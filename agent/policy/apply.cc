#include "agent/policy/apply.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/compose.h"
#include "agent/policy/settings.h"

namespace cuttle::policy {
namespace {

using namespace std::chrono_literals;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::RepeatedPtrField;
using model::Node;

void SetTime(const Node& value, google::protobuf::Duration& duration) {
  SetDuration(model::DurationOf(value), duration);
}

uint32_t Count(const Node& value) { return static_cast<uint32_t>(value.integer()); }

void Record(const Layer& layer, std::string field, RepeatedPtrField<v1::Provenance>& out) {
  v1::Provenance& provenance = *out.Add();
  provenance.set_field(std::move(field));
  SetSource(layer.source, *provenance.mutable_source());
  provenance.set_overrides(layer.overrides);
}

void ForEachMember(const Merged& setting,
                   absl::FunctionRef<void(const Layer&, const Node&)> visit) {
  for (const Merged::Part& part : setting.parts) {
    for (const Field* field : part.fields) {
      if (field->broken) continue;
      for (const Node& member : field->members.children) visit(*part.layer, member);
    }
  }
}

const FieldDescriptor* FieldNamed(std::string_view name, const Message& message) {
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByCamelcaseName(name);
  CHECK(field != nullptr) << message.GetTypeName() << " lacks the schema's field " << name;
  return field;
}

// The message within `root` that a setting's fields are copied to.
Message& TargetOf(const SettingInfo& setting, Message& root) {
  Message* message = &root;
  for (const std::string_view name : absl::StrSplit(setting.to, '.', absl::SkipEmpty())) {
    message = message->GetReflection()->MutableMessage(message, FieldNamed(name, *message));
  }
  return *message;
}

// "ipHash" gives POLICY_IP_HASH. The zero value stands for the one word that has no other.
int NumberOf(std::string_view word, const google::protobuf::EnumDescriptor& type) {
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string_view name = type.value(i)->name();
    const std::string bare = absl::StrReplaceAll(name.substr(name.find('_')), {{"_", ""}});
    if (absl::EqualsIgnoreCase(bare, word)) return type.value(i)->number();
  }
  return 0;
}

// Passes over a member that the schema does not know, which has made its policy invalid.
void CopyMember(const SettingInfo& setting, const Node& value, Message& out) {
  const FieldInfo* info = setting.Find(value.key);
  if (info == nullptr || !info->derives.empty()) return;
  const FieldDescriptor* field = FieldNamed(info->to, out);
  const google::protobuf::Reflection& fields = *out.GetReflection();
  if (field->is_repeated()) {
    fields.ClearField(&out, field);
    for (const Node& item : value.children) {
      if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        fields.AddString(&out, field, item.text);
      } else {
        fields.AddUInt32(&out, field, Count(item));
      }
    }
    return;
  }
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return fields.SetString(&out, field, value.text);
    case FieldDescriptor::CPPTYPE_BOOL:
      return fields.SetBool(&out, field, value.is_true());
    case FieldDescriptor::CPPTYPE_UINT32:
      return fields.SetUInt32(&out, field, Count(value));
    case FieldDescriptor::CPPTYPE_ENUM:
      return fields.SetEnumValue(&out, field, NumberOf(value.text, *field->enum_type()));
    default:
      return SetTime(value, google::protobuf::DynamicCastMessage<google::protobuf::Duration>(
                                *fields.MutableMessage(&out, field)));
  }
}

bool HasTimeout(const FieldInfo* info, const v1::Timeouts& timeouts) {
  return info != nullptr &&
         timeouts.GetReflection()->HasField(timeouts, FieldNamed(info->to, timeouts));
}

// Sets what follows from one member, besides its copy.
void DeriveForRule(std::string_view name, const Node& member, v1::Rule& rule) {
  if (name == "cookieAffinity" && member.key == "maxAge") {
    rule.mutable_affinity()->set_permanent_cookie(true);
  } else if (name == "retry" && member.key == "attempts" && member.integer() > 0) {
    rule.mutable_retry()->clear_disabled();
  } else if (name == "retry" && member.key == "codes") {
    // Only a route's own codes say that its backend has not acted.
    rule.mutable_retry()->clear_rejections();
  }
}

void ApplyRuleSetting(const SettingInfo& info, const Merged& setting, v1::Rule& rule) {
  const std::string& name = info.name;
  const v1::Actions& actions = rule.actions();
  // A route's own retry, affinity, CORS filter or rewrite is complete. Its timeouts are merged one
  // by one.
  const bool own =
      (name == "retry" && rule.has_retry()) || (name == "cookieAffinity" && rule.has_affinity()) ||
      (name == "cors" && actions.has_cors()) ||
      (name == "rewrite" && (actions.rewrite().has_path() || actions.redirect().has_path()));
  if (name == "retry" && !own) {
    rule.mutable_retry()->set_attempts(Count(info.Find("attempts")->default_value));
  }
  // The caller names a cookie that the policies leave unnamed.
  if (name == "cookieAffinity" && (!own || setting.strongest().overrides)) {
    rule.mutable_affinity()->mutable_cookie();
  }
  // A rule that redirects has its Location rewritten instead.
  const bool location = name == "rewrite" && actions.has_redirect();
  ForEachMember(setting, [&](const Layer& layer, const Node& value) {
    const bool own_timeout =
        name == "timeouts" && HasTimeout(info.Find(value.key), rule.timeouts());
    if ((own || own_timeout) && !layer.overrides) return;
    CopyMember(info, value,
               location
                   ? *rule.mutable_actions()->mutable_redirect()->mutable_path()->mutable_regex()
                   : TargetOf(info, rule));
    DeriveForRule(name, value, rule);
    Record(layer, absl::StrCat(name, ".", value.key), *rule.mutable_provenance());
  });
}

void SetHashKey(const Node& value, v1::Balancing& balancing) {
  const Node& key = value["hashKey"];
  if (key["from"].text == "header") balancing.set_header(key["name"].text);
  if (key["from"].text == "cookie") balancing.set_cookie(key["name"].text);
  if (key["from"].text == "query") balancing.set_query(key["name"].text);
  if (key["from"].text == "variable")
    balancing.set_variable(absl::AsciiStrToLower(key["name"].text));
  if (value["algorithm"].is_null() && !key.is_null()) {
    balancing.set_policy(v1::Balancing::POLICY_CONSISTENT_HASH);
  }
}

// It only ever adds to what the cluster has: TLS where there is none, or verification.
void SetBackendTls(const Node& value, v1::Cluster& cluster) {
  const bool verify = value["verification"].text != "none";
  if (cluster.has_tls() && !(verify && cluster.tls().insecure())) return;
  v1::ClusterTls& tls = *cluster.mutable_tls();
  tls.set_insecure(!verify);
  tls.set_server_name(value["hostname"].text);
  tls.clear_omit_server_name();
  tls.clear_cas();
}

// Sets what is not a plain copy of one field.
void Derive(std::string_view name, const Node& value, v1::Cluster& cluster) {
  if (name == "balancing") {
    SetHashKey(value, *cluster.mutable_balancing());
  } else if (name == "healthCheck" && value["protocol"].is_null()) {
    v1::HealthCheck& check = *cluster.mutable_health_check();
    if (!value["service"].is_null()) check.set_protocol(v1::HealthCheck::PROTOCOL_GRPC);
    if (!value["path"].is_null()) check.set_protocol(v1::HealthCheck::PROTOCOL_HTTP);
  } else if (name == "backendTls") {
    SetBackendTls(value, cluster);
  } else if (name == "backendConnection" && value["http2"].is_true()) {
    cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
  } else if (name == "backendConnection" && value["http10"].is_true() &&
             cluster.protocol() == v1::Cluster::PROTOCOL_UNSPECIFIED) {
    cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP1_0);
  } else if (name == "ejection") {
    cluster.mutable_ejection()->set_disabled(value["enabled"].text == "false");
  } else if (name == "circuitBreaker" && !value["failurePercent"].is_null()) {
    cluster.mutable_circuit_breaker()->set_failure_ratio(Count(value["failurePercent"]) / 100.0);
  }
}

// The longest that the config lets the filter keep a request waiting.
model::Duration LongestPause(const SettingInfo& setting, const Node& config) {
  model::Duration longest{};
  ForEachField(setting, config, [&](const FieldInfo& field, const Node& value, const auto&) {
    if (field.pauses) longest = std::max(longest, model::DurationOf(value));
  });
  return longest;
}

// Proxies with the same prefix share their counts, so it is not a tenant's to choose.
void SetKeyPrefix(std::string_view name, Node& config) {
  constexpr size_t kMaxPrefix = 512;
  const auto store = std::ranges::find(config.children, "store", &Node::key);
  if (store == config.children.end() || store->type != Node::Type::kMap) return;
  // The end of a name is its most specific part.
  const std::string_view tail = name.substr(name.size() - std::min(name.size(), kMaxPrefix - 7));
  model::Set(*store, "keyPrefix", model::String(absl::StrCat("cuttle:", tail)));
}

}  // namespace

void SetDuration(model::Duration value, google::protobuf::Duration& duration) {
  duration.set_seconds(value.count() / 1000);
  duration.set_nanos(static_cast<int32_t>(value.count() % 1000) * 1'000'000);
}

void SetCors(const model::Cors& cors, v1::Cors& out) {
  out.mutable_allow_origins()->Assign(cors.allow_origins.begin(), cors.allow_origins.end());
  out.mutable_allow_methods()->Assign(cors.allow_methods.begin(), cors.allow_methods.end());
  out.mutable_allow_headers()->Assign(cors.allow_headers.begin(), cors.allow_headers.end());
  out.mutable_expose_headers()->Assign(cors.expose_headers.begin(), cors.expose_headers.end());
  out.set_allow_credentials(cors.allow_credentials);
  out.set_max_age_seconds(cors.max_age);
}

void SetSource(const model::ObjectKey& key, v1::Source& source) {
  source.set_kind(model::InfoOf(key.kind).name);
  source.set_namespace_(key.ns);
  source.set_name(key.name);
}

void ApplyToRule(const Effective& effective, v1::Rule& rule) {
  for (const Merged& setting : effective.settings) {
    const SettingInfo& info = *FindSetting(setting.name());
    if (info.stage == Stage::kRule) ApplyRuleSetting(info, setting, rule);
    if (info.stage != Stage::kCluster || rule.backends().empty()) continue;
    ForEachMember(setting, [&](const Layer& layer, const Node& value) {
      Record(layer, absl::StrCat(setting.name(), ".", value.key), *rule.mutable_provenance());
    });
  }
}

std::string ApplyToCluster(const Effective& effective, bool stream, v1::Cluster& cluster) {
  std::string suffix;
  for (const SettingInfo& info : AllSettings()) {
    const Merged* setting = info.stage == Stage::kCluster ? effective.Find(info.name) : nullptr;
    // What a stream carries may be TLS already.
    if (setting == nullptr || (stream && info.name == "backendTls")) continue;
    absl::StrAppend(&suffix, ";", info.name, "=", setting->Id());
    const Node value = setting->Value();
    // An upstream's own strategy, or a Service's affinity, gives way whole.
    if (info.name == "balancing") cluster.clear_balancing();
    Message& target = TargetOf(info, cluster);
    for (const Node& member : value.children) CopyMember(info, member, target);
    Derive(info.name, value, cluster);
    if (stream && info.name == "backendConnection" && !value["proxyProtocol"].is_null()) {
      cluster.set_proxy_protocol_version(value["proxyProtocol"].text == "v1" ? 1 : 2);
      suffix += "/proxy";
    }
  }
  return suffix;
}

void ApplyToListener(const Effective& effective, v1::ClientSettings& clients) {
  const Merged* setting = effective.Find("clients");
  if (setting == nullptr) return;
  ForEachMember(*setting, [&](const Layer& /*layer*/, const Node& value) {
    CopyMember(*FindSetting("clients"), value, clients);
  });
}

v1::Filter FilterOf(const Merged& setting, Node config, std::string_view name) {
  v1::Filter filter;
  SetSource(setting.narrowest().source, *filter.mutable_source());
  const SettingInfo& info = *FindSetting(setting.name());
  filter.set_id(info.filter);
  if (filter.id().empty()) {
    filter.set_id(config["id"].text);
    if (!config["timeout"].is_null()) SetTime(config["timeout"], *filter.mutable_pause_timeout());
    config = config["config"].is_null() ? model::Map({}) : Node(config["config"]);
  } else if (const model::Duration timeout = LongestPause(info, config); timeout > 9s) {
    SetDuration(timeout + 1s, *filter.mutable_pause_timeout());
  }
  if (filter.id() == "rate_limit") SetKeyPrefix(name, config);
  filter.set_config(model::ToJson(config));

  model::StringMap credentials;
  for (const Merged::Part& part : setting.parts) {
    if (part.layer->from_cluster) filter.set_refuse_local(true);
    if (part.fields.empty()) Record(*part.layer, setting.name(), *filter.mutable_provenance());
    for (const Field* field : part.fields) {
      credentials.insert(field->credentials.begin(), field->credentials.end());
      *filter.mutable_ca_certificates() += field->ca_certificates;
      Record(*part.layer, absl::StrCat(setting.name(), field->name.empty() ? "" : ".", field->name),
             *filter.mutable_provenance());
    }
  }
  for (auto& [key, value] : credentials) {
    v1::Filter::Credential& credential = *filter.add_credentials();
    credential.set_name(key);
    credential.set_value(std::move(value));
  }
  return filter;
}

}  // namespace cuttle::policy
