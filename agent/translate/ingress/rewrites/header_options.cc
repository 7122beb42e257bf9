#include "agent/translate/ingress/rewrites/header_options.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/translate/core/references.h"
#include "agent/translate/ingress/rewrites/block_reader.h"
#include "agent/translate/ingress/rewrites/redirects.h"
#include "filters/common/http_text.h"
#include "filters/variables/text.h"

namespace cuttle::translate::ingress {
namespace {

bool ListsHeader(const auto& names, std::string_view name) {
  return std::ranges::any_of(names,
                             [&](const auto& one) { return absl::EqualsIgnoreCase(one, name); });
}

// The entries of the ConfigMap that an option names. If that is `needed`, its absence closes.
std::vector<Assignment> ReadHeaderMap(const OptionReader& options, std::string_view name,
                                      bool needed, View& view) {
  const OptionReader reader = needed ? options.Strict() : options;
  const std::optional<model::ObjectKey> key = reader.Key(name, model::Kind::kConfigMap);
  if (!key) return {};
  const Referrer from = options.From(name, needed ? kPathsAnswer500 : "it is ignored");
  // What the controller's ConfigMap names is the administrator's.
  std::optional<Problem> problem;
  if (options.source()->key.kind != model::Kind::kConfigMap) problem = CheckGrant(from, *key, view);
  const model::Object* found = problem ? nullptr : view.Fetch(*key);
  if (found == nullptr) {
    options.Report(problem ? *std::move(problem) : Missing(from, *key, kInvalid, view), needed);
    return {};
  }
  std::vector<Assignment> headers;
  for (const auto& [header, text] : found->as<model::Data>().entries) {
    std::string value = OnOneLine(text);
    if (!filters::IsHeaderName(header) || !filters::IsHeaderValue(value)) {
      reader.BadValue(name, "a ConfigMap of valid headers");
    } else if (filters::IsEditableHeader(header)) {
      headers.push_back({header, std::move(value)});
    } else {
      options.Ignored(name, absl::StrCat("Cuttle sets its header ", header, " itself"),
                      "The others apply. Remove that one.");
    }
  }
  return headers;
}

// Empty if it is unset or bad.
std::string_view ReadHeaderValue(const OptionReader& annotations, std::string_view name,
                                 const KnownVariables& variables) {
  const std::string_view value = annotations.Text(name);
  if (filters::IsHeaderValue(value) && variables.Check(value).ok()) return value;
  annotations.BadValue(name, "one line whose variables are known");
  return "";
}

std::vector<Assignment> DefaultRequestHeaders(const Location& location,
                                              const KnownVariables& variables) {
  const OptionReader& config = location.server.config;
  std::vector<Assignment> headers = {{"X-Forwarded-Scheme", "$pass_access_scheme"},
                                     {"X-Scheme", "$pass_access_scheme"},
                                     {"Proxy", ""}};
  if (config.Flag("generate-request-id", true)) headers.push_back({"X-Request-ID", "$req_id"});
  if (config.Flag("use-forwarded-headers")) {
    headers.push_back({"Host", "$best_http_host"});
    headers.push_back({"X-Forwarded-Host", "$best_http_host"});
  }
  if (config.Flag("proxy-add-original-uri-header")) {
    headers.push_back({"X-Original-URI", "$request_uri"});
  }
  const auto add = [&](std::string header, std::string_view annotation) {
    const std::string_view value = ReadHeaderValue(location.annotations, annotation, variables);
    if (!value.empty()) headers.push_back({std::move(header), std::string(value)});
  };
  add("Host", "upstream-vhost");
  if (HasRewriteTarget(location)) add("X-Forwarded-Prefix", "x-forwarded-prefix");
  return headers;
}

}  // namespace

Block ReadResponseOptions(Server& server, const KnownVariables& variables) {
  const OptionReader& config = server.config;
  Block http;
  for (const auto& [name, value] : ReadHeaderMap(config, "add-headers", false, server.view)) {
    if (const absl::Status status = variables.Check(value); status.ok()) {
      http.headers.set.push_back(HeaderEdit("set", name, value));
    } else {
      config.Ignored("add-headers", absl::StrCat("in its header ", name, ", ", status.message()),
                     "The others apply. Correct that one.");
    }
  }
  if (!config.Flag("server-tokens")) http.headers.set.push_back(HeaderEdit("remove", "Server"));
  if (config.Flag("allow-backend-server-header")) http.passed_headers.emplace_back("Server");
  for (const std::string_view name : config.List("hide-headers")) {
    if (!filters::IsHeaderName(name)) config.BadValue("hide-headers", "a list of headers");
    if (filters::IsEditableHeader(name)) http.hidden_headers.emplace_back(name);
  }
  http.default_type = config.Text("default-type", "text/html");
  if (!filters::IsHeaderValue(http.default_type)) {
    config.BadValue("default-type", "a media type");
    http.default_type = "text/html";
  }
  return http;
}

std::vector<Assignment> ReadGlobalRequestHeaders(Server& server, const KnownVariables& variables) {
  // A backend may trust these, so a client must never be the one to supply them.
  std::vector<Assignment> headers =
      ReadHeaderMap(server.config, "proxy-set-headers", true, server.view);
  for (auto& [name, value] : headers) {
    const absl::Status status = variables.Check(value);
    if (status.ok()) continue;
    server.config.NotUnderstood("proxy-set-headers",
                                absl::StrCat("in its header ", name, ", ", status.message()),
                                "Correct or remove that header.");
    value.clear();
  }
  return headers;
}

Nodes CustomHeaderEdits(const OptionReader& annotations, Server& server) {
  Nodes edits;
  for (const auto& [name, value] :
       ReadHeaderMap(annotations, "custom-headers", true, server.view)) {
    if (ListsHeader(server.config.List("global-allowed-response-headers"), name)) {
      edits.push_back(HeaderEdit("set", name, filters::variables::Quote(value)));
    } else {
      annotations.Broken("custom-headers", absl::StrCat("the header ", name, " is not allowed"),
                         "Ask the administrator to list it in global-allowed-response-headers.");
    }
  }
  return edits;
}

Nodes BaseResponseEdits(const Location& location, const Block& block) {
  Nodes edits;
  if (location.forwards()) {
    std::vector<std::string> hidden = block.hidden_headers;
    // One edit is cheaper than five, and will do unless one of them is to pass.
    if (std::ranges::none_of(block.passed_headers, [](const std::string& name) {
          return absl::StartsWithIgnoreCase(name, "X-Accel-");
        })) {
      hidden.emplace_back("X-Accel-*");
    } else {
      for (const char* name : {"Buffering", "Charset", "Expires", "Limit-Rate", "Redirect"}) {
        hidden.push_back(absl::StrCat("X-Accel-", name));
      }
    }
    if (location.server.config.Flag("server-tokens")) hidden.emplace_back("Server");
    for (const std::string& name : hidden) {
      if (!ListsHeader(block.passed_headers, name)) edits.push_back(HeaderEdit("hide", name));
    }
  }
  if (const OptionReader& config = location.server.config; config.Flag("hsts", true)) {
    const std::string policy =
        absl::StrCat("max-age=", config.Number("hsts-max-age").value_or(31536000),
                     config.Flag("hsts-include-subdomains", true) ? "; includeSubDomains" : "",
                     config.Flag("hsts-preload") ? "; preload" : "");
    edits.push_back(
        When({Equals("$scheme", "https")}, HeaderEdit("set", "Strict-Transport-Security", policy)));
  }
  return edits;
}

Nodes RequestEdits(const Location& location, Nodes input, const std::vector<Assignment>& extra,
                   const KnownVariables& variables) {
  // The proxy has set these already.
  std::set<std::string> sent = {"x-forwarded-for", "x-forwarded-host", "x-forwarded-port",
                                "x-forwarded-proto", "x-real-ip"};
  Nodes edits = std::move(input);
  std::erase_if(edits,
                [&](const model::Node& edit) { return ListsHeader(sent, edit["name"].text); });
  std::vector<Assignment> own = DefaultRequestHeaders(location, variables);
  Append(location.request_headers, own);
  for (const auto& [name, value] : own) {
    sent.insert(absl::AsciiStrToLower(name));
    edits.push_back(HeaderEdit(value.empty() ? "remove" : "set", name, value));
  }
  // nginx sends a header as often as it is set. Two of Host would be refused by the backend.
  for (const auto& [name, value] : extra) {
    const bool is_host = absl::EqualsIgnoreCase(name, "host");
    if (sent.insert(absl::AsciiStrToLower(name)).second && !is_host) {
      edits.push_back(HeaderEdit(value.empty() ? "remove" : "set", name, value));
    } else if (!value.empty()) {
      edits.push_back(HeaderEdit(is_host ? "set" : "add", name, value));
    }
  }
  return edits;
}

}  // namespace cuttle::translate::ingress
