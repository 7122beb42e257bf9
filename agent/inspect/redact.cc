#include "agent/inspect/redact.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/model/document.h"
#include "agent/policy/schema.h"

namespace cuttle::inspect {
namespace {

using model::Node;

constexpr std::string_view kSensitiveWords[] = {"auth",      "cookie", "credential", "jwt",
                                                "key",       "pass",   "secret",     "session",
                                                "signature", "token"};

// People paste keys into certificate files, so only what is marked as a certificate is kept.
std::string CertificatesOf(std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  std::string kept;
  for (size_t begin = 0; (begin = pem.find(kBegin)) != std::string_view::npos;) {
    pem.remove_prefix(begin + kBegin.size());
    const std::string_view body = pem.substr(0, pem.find('-'));
    if (pem.substr(body.size()).starts_with(kEnd)) absl::StrAppend(&kept, kBegin, body, kEnd, "\n");
  }
  return kept;
}

void RedactQuery(std::string& text) {
  const size_t query = text.find('?');
  if (query != std::string::npos) text.replace(query + 1, std::string::npos, kRedacted);
}

void RedactUrl(std::string& text) {
  const size_t scheme = text.find("://");
  if (scheme == std::string::npos || text.find(' ') < scheme) return;
  const size_t host = scheme + 3;
  const size_t at = text.rfind('@', text.find_first_of("/?", host));
  if (at != std::string::npos && at >= host) text.replace(host, at - host, kRedacted);
  RedactQuery(text);
}

// A path, or a URL that starts with a variable, may have a query too.
void RedactText(Node& node) {
  const bool is_target = node.text.starts_with('/') || node.text.starts_with('$');
  const bool has_query = node.text.find('?') != node.text.size() - 1;
  if (is_target && has_query && node.key != "regex") RedactQuery(node.text);
  RedactUrl(node.text);
}

void Hide(Node& node) {
  node = {.type = Node::Type::kString, .key = std::move(node.key), .text = std::string(kRedacted)};
}

// Only what the schema knows, and does not call secret, is shown.
void RedactNode(const policy::FieldInfo& schema, Node& node) {
  // The name of a credential, which the agent has put in place of a reference.
  const auto is_credential = [&](const Node& member) {
    return std::ranges::any_of(schema.fields, [&](const policy::FieldInfo& field) {
      return field.reference == policy::Reference::kSecret && field.becomes == member.key;
    });
  };
  if (node.type != Node::Type::kList && node.type != Node::Type::kMap) {
    schema.secret ? Hide(node) : RedactText(node);
  }
  for (Node& child : node.children) {
    if (node.type == Node::Type::kList || schema.fields.empty()) {
      RedactNode(schema, child);
    } else if (const policy::FieldInfo* field = schema.Find(child.key)) {
      RedactNode(*field, child);
    } else if (!is_credential(child)) {
      Hide(child);
    }
  }
}

void RedactActions(v1::Actions& actions) {
  const auto redact = [](v1::HeaderEdits& edits) {
    for (v1::Header& header : *edits.mutable_set()) header.set_value(kRedacted);
    for (v1::Header& header : *edits.mutable_add()) header.set_value(kRedacted);
  };
  if (actions.has_request_headers()) redact(*actions.mutable_request_headers());
  if (actions.has_response_headers()) redact(*actions.mutable_response_headers());
}

void RedactMatch(v1::ValueMatch& match) {
  if (!IsSensitive(match.name())) return;
  *(match.has_regex() ? match.mutable_regex() : match.mutable_exact()) = kRedacted;
}

void RedactRule(v1::Rule& rule) {
  if (rule.has_actions()) RedactActions(*rule.mutable_actions());
  for (v1::Backend& backend : *rule.mutable_backends()) {
    if (backend.has_actions()) RedactActions(*backend.mutable_actions());
  }
  for (v1::Match& match : *rule.mutable_matches()) {
    std::ranges::for_each(*match.mutable_headers(), RedactMatch);
    std::ranges::for_each(*match.mutable_query(), RedactMatch);
  }
}

}  // namespace

bool IsSensitive(std::string_view name) {
  return std::ranges::any_of(kSensitiveWords, [name](std::string_view word) {
    return absl::StrContainsIgnoreCase(name, word);
  });
}

std::string RedactConfig(const v1::Filter& filter) {
  if (filter.config().empty()) return "";
  absl::StatusOr<Node> config = model::ParseJson(filter.config());
  if (!config.ok() || config->type != Node::Type::kMap) return std::string(kRedacted);
  if (const policy::SettingInfo* schema = policy::FindFilter(filter.id())) {
    RedactNode(*schema, *config);
  } else {
    // Deeper keys go too, since a map may have secrets for its keys.
    std::ranges::for_each(config->children, Hide);
  }
  return model::ToJson(*config);
}

void Redact(v1::Resource& resource) {
  if (resource.has_route()) {
    std::ranges::for_each(*resource.mutable_route()->mutable_rules(), RedactRule);
    if (!resource.route().has_tracing()) return;
    for (v1::Header& header : *resource.mutable_route()->mutable_tracing()->mutable_headers()) {
      header.set_value(kRedacted);
    }
  } else if (resource.has_filter()) {
    v1::Filter& filter = *resource.mutable_filter();
    for (auto& credential : *filter.mutable_credentials()) credential.clear_value();
    filter.set_ca_certificates(CertificatesOf(filter.ca_certificates()));
    filter.set_config(RedactConfig(filter));
  } else if (resource.cluster().has_health_check()) {
    RedactQuery(*resource.mutable_cluster()->mutable_health_check()->mutable_path());
  } else if (resource.has_secret()) {
    v1::Secret redacted;
    redacted.set_certificates(CertificatesOf(resource.secret().certificates()));
    *resource.mutable_secret() = std::move(redacted);
  } else if (resource.settings().has_tracing()) {
    RedactUrl(*resource.mutable_settings()->mutable_tracing()->mutable_endpoint());
  }
}

}  // namespace cuttle::inspect
