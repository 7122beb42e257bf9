#include "agent/inspect/redact.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/model/compose.h"
#include "agent/model/document.h"

namespace cuttle::inspect {
namespace {

using model::Node;

constexpr std::string_view kSensitiveWords[] = {"auth",      "cookie", "credential", "jwt",
                                                "key",       "pass",   "secret",     "session",
                                                "signature", "token"};

// Besides those that end in "Credential", which hold only a name.
constexpr std::string_view kHarmlessKeys[] = {"header", "maxkeys", "name", "requestsperminute"};

constexpr std::string_view kSecretEndings[] = {"authorization", "jwks",    "key",      "keys",
                                               "passphrase",    "passwd",  "password", "script",
                                               "secret",        "secrets", "token",    "tokens"};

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

bool RedactQuery(std::string& text) {
  const size_t query = text.find('?');
  if (query != std::string::npos) text.replace(query + 1, std::string::npos, kRedacted);
  return query != std::string::npos;
}

// Returns whether it changed `text`.
bool RedactUrl(std::string& text) {
  const size_t scheme = text.find("://");
  if (scheme == std::string::npos || text.find(' ') < scheme) return false;
  const size_t host = scheme + 3;
  const size_t at = text.rfind('@', text.find_first_of("/?", host));
  const bool has_user = at != std::string::npos && at >= host;
  if (has_user) text.replace(host, at - host, kRedacted);
  return RedactQuery(text) || has_user;
}

// Returns whether it changed anything. All that lies under a secret is one too.
bool RedactNode(Node& node, bool secret) {
  if (node.type == Node::Type::kString && !secret) return RedactUrl(node.text);
  if (node.type != Node::Type::kList && node.type != Node::Type::kMap) {
    if (!secret) return false;
    node.type = Node::Type::kString;
    node.text = kRedacted;
    return true;
  }
  bool changed = false;
  for (Node& child : node.children) {
    const std::string key =
        absl::StrReplaceAll(absl::AsciiStrToLower(child.key), {{"_", ""}, {"-", ""}});
    const bool harmless = key.ends_with("credential") || std::ranges::count(kHarmlessKeys, key) > 0;
    const bool named =
        (key == "headers") || std::ranges::any_of(kSecretEndings, [&key](std::string_view ending) {
          return key.ends_with(ending);
        });
    changed |= RedactNode(child, !harmless && (secret || named));
  }
  return changed;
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

std::string RedactConfig(const std::string& json) {
  if (json.empty()) return json;
  absl::StatusOr<Node> config = model::ParseJson(json);
  if (!config.ok()) return std::string(kRedacted);
  return RedactNode(*config, /*secret=*/false) ? model::ToJson(*config) : json;
}

void Redact(v1::Resource& resource) {
  if (resource.has_route()) {
    std::ranges::for_each(*resource.mutable_route()->mutable_rules(), RedactRule);
  } else if (resource.has_filter()) {
    v1::Filter& filter = *resource.mutable_filter();
    for (auto& credential : *filter.mutable_credentials()) credential.clear_value();
    filter.set_ca_certificates(CertificatesOf(filter.ca_certificates()));
    filter.set_config(RedactConfig(filter.config()));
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
