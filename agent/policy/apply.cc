#include "agent/policy/apply.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "agent/policy/nodes.h"
#include "agent/policy/settings.h"

namespace cuttle::policy {
namespace {

using namespace std::chrono_literals;
using google::protobuf::RepeatedPtrField;
using model::Node;

void SetTime(const Node& value, google::protobuf::Duration& duration) {
  SetDuration(DurationOf(value), duration);
}

void SetStrings(const Node& list, RepeatedPtrField<std::string>& out) {
  out.Clear();
  for (const Node& item : list.children) out.Add(std::string(item.text));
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

// Returns false if the rule has its own, and that stands.
bool SetTimeout(const Node& value, bool overrides, v1::Timeouts& timeouts) {
  const std::string& key = value.key;
  if (key == "request") {
    if (timeouts.has_request() && !overrides) return false;
    SetTime(value, *timeouts.mutable_request());
  } else if (key == "backendRequest") {
    if (timeouts.has_attempt() && !overrides) return false;
    SetTime(value, *timeouts.mutable_attempt());
  } else if (key == "responseHead") {
    if (timeouts.has_response_head() && !overrides) return false;
    SetTime(value, *timeouts.mutable_response_head());
  } else if (key == "idle") {
    SetTime(value, *timeouts.mutable_idle());
  }
  return true;
}

void SetRetry(const Node& value, v1::Retry& retry) {
  if (value.key == "attempts") retry.set_attempts(Count(value));
  if (value.key == "backoff") SetTime(value, *retry.mutable_backoff());
  if (value.key == "codes") {
    retry.clear_statuses();
    for (const Node& code : value.children) retry.add_statuses(Count(code));
  }
}

void SetCorsMember(const Node& value, v1::Cors& cors) {
  if (value.key == "allowOrigins") SetStrings(value, *cors.mutable_allow_origins());
  if (value.key == "allowMethods") SetStrings(value, *cors.mutable_allow_methods());
  if (value.key == "allowHeaders") SetStrings(value, *cors.mutable_allow_headers());
  if (value.key == "exposeHeaders") SetStrings(value, *cors.mutable_expose_headers());
  if (value.key == "allowCredentials") cors.set_allow_credentials(value.is_true());
  if (value.key == "maxAge") cors.set_max_age_seconds(Count(value));
}

// A rule that redirects has its Location edited in the same way.
v1::PathEdit& PathEditOf(v1::Actions& actions) {
  return actions.has_redirect() ? *actions.mutable_redirect()->mutable_path()
                                : *actions.mutable_rewrite()->mutable_path();
}

void SetRewrite(const Node& value, v1::PathEdit::Regex& regex) {
  if (value.key == "pattern") regex.set_pattern(value.text);
  if (value.key == "substitution") regex.set_substitution(value.text);
}

void ApplyRuleSetting(const Merged& setting, v1::Rule& rule) {
  const std::string& name = setting.name();
  const v1::Actions& actions = rule.actions();
  const bool own =
      (name == "retry" && rule.has_retry()) || (name == "cors" && actions.has_cors()) ||
      (name == "rewrite" && (actions.rewrite().has_path() || actions.redirect().has_path()));
  if (name == "retry" && !own) rule.mutable_retry()->set_attempts(kDefaultRetries);
  ForEachMember(setting, [&](const Layer& layer, const Node& value) {
    if (own && !layer.overrides) return;
    if (name == "timeouts" && !SetTimeout(value, layer.overrides, *rule.mutable_timeouts())) return;
    if (name == "retry") SetRetry(value, *rule.mutable_retry());
    if (name == "cors") SetCorsMember(value, *rule.mutable_actions()->mutable_cors());
    if (name == "rewrite") SetRewrite(value, *PathEditOf(*rule.mutable_actions()).mutable_regex());
    Record(layer, absl::StrCat(name, ".", value.key), *rule.mutable_provenance());
  });
}

void SetBalancing(const Node& value, v1::Balancing& balancing) {
  constexpr std::pair<std::string_view, v1::Balancing::Policy> kPolicies[] = {
      {"leastConnections", v1::Balancing::POLICY_LEAST_CONNECTIONS},
      {"random", v1::Balancing::POLICY_RANDOM},
      {"ipHash", v1::Balancing::POLICY_IP_HASH},
      {"consistentHash", v1::Balancing::POLICY_CONSISTENT_HASH}};
  balancing.Clear();
  for (const auto& [word, policy] : kPolicies) {
    if (value["algorithm"].text == word) balancing.set_policy(policy);
  }
  const Node& key = value["hashKey"];
  if (key["from"].text == "header") balancing.set_header(key["name"].text);
  if (key["from"].text == "cookie") balancing.set_cookie(key["name"].text);
  if (key["from"].text == "query") balancing.set_query(key["name"].text);
  if (value["algorithm"].is_null() && !key.is_null()) {
    balancing.set_policy(v1::Balancing::POLICY_CONSISTENT_HASH);
  }
}

void SetHealthCheck(const Node& value, v1::HealthCheck& check) {
  for (const Node& member : value.children) {
    if (member.key == "path") check.set_path(member.text);
    if (member.key == "host") check.set_host(member.text);
    if (member.key == "service") check.set_service(member.text);
    if (member.key == "interval") SetTime(member, *check.mutable_interval());
    if (member.key == "timeout") SetTime(member, *check.mutable_timeout());
    if (member.key == "healthyThreshold") check.set_healthy_threshold(Count(member));
    if (member.key == "unhealthyThreshold") check.set_unhealthy_threshold(Count(member));
  }
  const std::string& protocol = value["protocol"].text;
  if (protocol == "tcp") check.clear_protocol();
  if (protocol == "http" || (protocol.empty() && !value["path"].is_null())) {
    check.set_protocol(v1::HealthCheck::PROTOCOL_HTTP);
  } else if (protocol == "grpc" || (protocol.empty() && !value["service"].is_null())) {
    check.set_protocol(v1::HealthCheck::PROTOCOL_GRPC);
  }
}

void SetEjection(const Node& value, v1::Ejection& ejection) {
  ejection.set_disabled(value["enabled"].text == "false");
  ejection.set_consecutive_failures(Count(value["consecutiveFailures"]));
  if (!value["duration"].is_null()) SetTime(value["duration"], *ejection.mutable_duration());
}

void SetBreaker(const Node& value, v1::CircuitBreaker& breaker) {
  for (const Node& member : value.children) {
    if (member.key == "maxRequests") breaker.set_max_requests(Count(member));
    if (member.key == "failurePercent") breaker.set_failure_ratio(Count(member) / 100.0);
    if (member.key == "minRequests") breaker.set_min_requests(Count(member));
    if (member.key == "openDuration") SetTime(member, *breaker.mutable_open_duration());
    if (member.key == "perEndpoint") breaker.set_per_endpoint(member.is_true());
  }
}

// The longest that the config lets a call-out take.
model::Duration LongestTimeout(const Node& config) {
  model::Duration longest = DurationOf(config["timeout"]);
  for (const Node& member : config.children) {
    longest = std::max(longest, DurationOf(member["timeout"]));
  }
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
    const Stage stage = FindSetting(setting.name())->stage;
    if (stage == Stage::kRule) ApplyRuleSetting(setting, rule);
    if (stage != Stage::kCluster || rule.backends().empty()) continue;
    ForEachMember(setting, [&](const Layer& layer, const Node& value) {
      Record(layer, absl::StrCat(setting.name(), ".", value.key), *rule.mutable_provenance());
    });
  }
}

std::string ApplyToCluster(const Effective& effective, bool stream, v1::Cluster& cluster) {
  std::string suffix;
  for (const SettingInfo& info : AllSettings()) {
    const Merged* setting = info.stage == Stage::kCluster ? effective.Find(info.name) : nullptr;
    if (setting == nullptr) continue;
    absl::StrAppend(&suffix, ";", info.name, "=", setting->Id());
    const Node value = setting->Value();
    if (info.name == "balancing") SetBalancing(value, *cluster.mutable_balancing());
    if (info.name == "healthCheck") SetHealthCheck(value, *cluster.mutable_health_check());
    if (info.name == "ejection") SetEjection(value, *cluster.mutable_ejection());
    if (info.name == "circuitBreaker") SetBreaker(value, *cluster.mutable_circuit_breaker());
    if (info.name != "backendConnection") continue;
    if (!value["timeout"].is_null()) SetTime(value["timeout"], *cluster.mutable_connect_timeout());
    if (stream && !value["proxyProtocol"].is_null()) {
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
    const std::string& key = value.key;
    if (key == "trustedProxies") SetStrings(value, *clients.mutable_forwarded_headers_from());
    if (key == "proxyProtocolFrom") SetStrings(value, *clients.mutable_proxy_protocol_from());
    if (key == "headTimeout") SetTime(value, *clients.mutable_head_timeout());
    if (key == "idleTimeout") SetTime(value, *clients.mutable_idle_timeout());
    if (key == "rejectEncodedSlashes") clients.set_reject_encoded_slashes(value.is_true());
    if (key == "maxUdpSessions") clients.set_max_udp_sessions(Count(value));
  });
}

v1::Filter FilterOf(const Merged& setting, Node config, std::string_view name) {
  v1::Filter filter;
  SetSource(setting.narrowest().source, *filter.mutable_source());
  filter.set_id(FindSetting(setting.name())->filter);
  if (filter.id().empty()) {
    filter.set_id(config["id"].text);
    if (!config["timeout"].is_null()) SetTime(config["timeout"], *filter.mutable_pause_timeout());
    config = config["config"].is_null() ? model::Map({}) : Node(config["config"]);
  } else if (const model::Duration timeout = LongestTimeout(config); timeout > 9s) {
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
