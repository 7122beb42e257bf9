#include <algorithm>
#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/decoders.h"

namespace cuttle::model {
namespace {

constexpr int kMaxInt = std::numeric_limits<int>::max();

std::vector<Header> DecodeHeaders(const Field& field) {
  std::vector<Header> headers;
  for (const Field& item : field.Items(16)) {
    item.Members({"name", "value"});
    headers.push_back({item.Required("name").String(Format::kHeaderName),
                       item.Required("value").String(Format::kHeaderValue)});
  }
  field.Distinct("name");
  return headers;
}

std::vector<std::string> DecodeSet(const Field& field, size_t max, Format format) {
  std::vector<std::string> values;
  for (const Field& item : field.Items(max)) values.push_back(item.String(format));
  field.Distinct();
  return values;
}

HeaderModifier DecodeHeaderModifier(const Field& field, bool response) {
  field.Members({"set", "add", "remove"});
  return {.response = response,
          .set = DecodeHeaders(field["set"]),
          .add = DecodeHeaders(field["add"]),
          .remove = DecodeSet(field["remove"], 16, Format::kAny)};
}

std::optional<PathModifier> DecodePathModifier(const Field& field) {
  if (!field.Members({"type", "replaceFullPath", "replacePrefixMatch"})) return std::nullopt;
  const std::string type = field.Required("type").Enum({"ReplaceFullPath", "ReplacePrefixMatch"});
  const bool prefix = type == "ReplacePrefixMatch";
  if (!prefix && type != "ReplaceFullPath") return std::nullopt;
  if (const Field other = field[prefix ? "replaceFullPath" : "replacePrefixMatch"];
      other.present()) {
    other.Invalid(absl::StrCat("is not allowed with the type ", type, "."));
  }
  return PathModifier{
      prefix, field.Required(prefix ? "replacePrefixMatch" : "replaceFullPath").Text(0, 1024)};
}

Filter DecodeRedirect(const Field& field) {
  field.Members({"scheme", "hostname", "path", "port", "statusCode"});
  Redirect redirect{.scheme = field["scheme"].Enum({"http", "https"}),
                    .hostname = field["hostname"].String(Format::kDnsName),
                    .path = DecodePathModifier(field["path"]),
                    .port = field["port"].PortNumber(),
                    .status = field["statusCode"].Int(0, kMaxInt, 302)};
  constexpr int kStatuses[] = {301, 302, 303, 307, 308};
  if (std::ranges::find(kStatuses, redirect.status) == std::end(kStatuses)) {
    field["statusCode"].Unknown("must be 301, 302, 303, 307 or 308.");
  }
  return redirect;
}

Filter DecodeRewrite(const Field& field) {
  field.Members({"hostname", "path"});
  return Rewrite{field["hostname"].String(Format::kDnsName), DecodePathModifier(field["path"])};
}

Filter DecodeMirror(const Field& field) {
  field.Members({"backendRef", "percent", "fraction"});
  const Field ref = field.Required("backendRef");
  ref.Members({"group", "kind", "name", "namespace", "port"});
  Backend backend = ReadBackendRef(ref);
  Mirror mirror{std::move(backend.target), backend.port, field["percent"].Int(0, 100, 100), 100};
  if (const Field fraction = field["fraction"]; fraction.Members({"numerator", "denominator"})) {
    if (field["percent"].present()) fraction.Invalid("cannot be given together with percent.");
    mirror.denominator = fraction["denominator"].Int(1, kMaxInt, 100);
    mirror.numerator = fraction.Required("numerator").Int(0, mirror.denominator);
  }
  return mirror;
}

Filter DecodeCorsFilter(const Field& field) {
  field.Members({"allowOrigins", "allowMethods", "allowHeaders", "exposeHeaders",
                 "allowCredentials", "maxAge"});
  Cors cors{.allow_origins = DecodeSet(field["allowOrigins"], 64, Format::kOrigin),
            .allow_headers = DecodeSet(field["allowHeaders"], 64, Format::kHeaderName),
            .expose_headers = DecodeSet(field["exposeHeaders"], 64, Format::kHeaderName),
            .allow_credentials = field["allowCredentials"].Bool(),
            .max_age = field["maxAge"].Int(1, kMaxInt, 5)};
  for (const Field& item : field["allowMethods"].Items(9)) {
    cors.allow_methods.push_back(item.Enum(
        {"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH", "*"}));
  }
  field["allowMethods"].Distinct();
  for (const std::string_view name : {"allowOrigins", "allowMethods", "allowHeaders"}) {
    const std::vector<Node>& items = field.node()[name].children;
    if (items.size() > 1 && std::ranges::find(items, "*", &Node::text) != items.end()) {
      field[name].Invalid("cannot list anything beside \"*\".");
    }
  }
  return cors;
}

Filter DecodeExtension(const Field& field) {
  field.Members({"group", "kind", "name"});
  return ReadRef(field);
}

// Copied into a request, these could change where it ends or whom it is for.
bool IsControlHeader(const std::string& name) {
  constexpr std::string_view kNames[] = {
      ":authority", "authority",          "connection",          "content-length",    "expect",
      "host",       "http2-settings",     "keep-alive",          "proxy-connection",  "te",
      "trailer",    "proxy-authenticate", "proxy-authorization", "transfer-encoding", "upgrade"};
  return std::ranges::count(kNames, absl::AsciiStrToLower(name)) > 0;
}

ExternalAuth DecodeExternalAuth(const Field& field) {
  field.Members({"protocol", "backendRef", "grpc", "http", "forwardBody"});
  const Field ref = field.Required("backendRef");
  ref.Members({"group", "kind", "name", "namespace", "port"});
  Backend backend = ReadBackendRef(ref);
  ExternalAuth auth{.target = std::move(backend.target),
                    .port = backend.port,
                    .grpc = field.Required("protocol").Enum({"HTTP", "GRPC"}) == "GRPC"};
  if (const Field other = field[auth.grpc ? "http" : "grpc"]; other.present()) {
    other.Unknown(absl::StrCat("needs the protocol ", auth.grpc ? "HTTP" : "GRPC", "."));
  }
  const Field config = field.Required(auth.grpc ? "grpc" : "http");
  if (auth.grpc) {
    config.Members({"allowedHeaders"});
  } else {
    config.Members({"path", "allowedHeaders", "allowedResponseHeaders"});
  }
  auth.path = config["path"].Text(0, 1024);
  auth.request_headers = DecodeSet(config["allowedHeaders"], 64, Format::kAny);
  auth.response_headers = DecodeSet(config["allowedResponseHeaders"], 64, Format::kAny);
  for (const Field& item : config["allowedResponseHeaders"].Items()) {
    if (!IsControlHeader(item.node().text)) continue;
    item.Unknown(absl::StrCat(Quote(item.node().text),
                              " controls how a request is sent, and cannot be copied. Remove it."));
  }
  field["forwardBody"].Members({"maxSize"});
  auth.max_body_bytes = field["forwardBody"]["maxSize"].Int(0, kMaxInt);
  return auth;
}

struct FilterType {
  std::string_view name;
  std::string_view member;
  Filter (*decode)(const Field&);
  bool repeats = false;
};

constexpr FilterType kFilterTypes[] = {
    {"RequestHeaderModifier", "requestHeaderModifier",
     [](const Field& field) -> Filter { return DecodeHeaderModifier(field, /*response=*/false); }},
    {"ResponseHeaderModifier", "responseHeaderModifier",
     [](const Field& field) -> Filter { return DecodeHeaderModifier(field, /*response=*/true); }},
    {"RequestMirror", "requestMirror", DecodeMirror, true},
    {"ExtensionRef", "extensionRef", DecodeExtension, true},
    {"RequestRedirect", "requestRedirect", DecodeRedirect},
    {"URLRewrite", "urlRewrite", DecodeRewrite},
    {"CORS", "cors", DecodeCorsFilter},
    {"ExternalAuth", "externalAuth",
     [](const Field& field) -> Filter { return DecodeExternalAuth(field); }, true},
};

std::string DecodeFilterType(Kind kind, const Field& field) {
  if (kind == Kind::kGrpcRoute) {
    field.Members({"type", "requestHeaderModifier", "responseHeaderModifier", "requestMirror",
                   "extensionRef"});
    return field.Required("type").Enum(
        {"RequestHeaderModifier", "ResponseHeaderModifier", "RequestMirror", "ExtensionRef"});
  }
  field.Members({"type", "requestHeaderModifier", "responseHeaderModifier", "requestMirror",
                 "extensionRef", "requestRedirect", "urlRewrite", "cors", "externalAuth"});
  return field.Required("type").Enum({"RequestHeaderModifier", "ResponseHeaderModifier",
                                      "RequestMirror", "ExtensionRef", "RequestRedirect",
                                      "URLRewrite", "CORS", "ExternalAuth"});
}

}  // namespace

std::vector<Filter> DecodeFilters(Kind kind, const Field& filters) {
  std::vector<Filter> decoded;
  std::set<std::string_view> seen;
  for (const Field& item : filters.Items(16)) {
    const std::string name = DecodeFilterType(kind, item);
    Filter& filter = decoded.emplace_back();
    const FilterType* type = std::ranges::find(kFilterTypes, name, &FilterType::name);
    if (type == std::end(kFilterTypes)) continue;

    for (const FilterType& other : kFilterTypes) {
      if (&other != type && !item.node()[other.member].is_null()) {
        item[other.member].Unknown(absl::StrCat("needs the type ", other.name, "."));
      }
    }
    if (!seen.insert(type->name).second && !type->repeats) {
      item.Unknown(absl::StrCat("only one ", name, " filter is allowed."));
    }
    if (const Field body = item[type->member]; body.present()) {
      filter = type->decode(body);
    } else {
      body.Unknown(absl::StrCat("is required for the type ", name, "."));
    }
  }
  if (seen.contains("RequestRedirect") && seen.contains("URLRewrite")) {
    filters.Unknown("cannot have both RequestRedirect and URLRewrite.");
  }
  return decoded;
}

std::vector<ListenerFilter> DecodeListenerFilters(const Field& filters) {
  std::vector<ListenerFilter> decoded;
  filters.Members({"requests"});
  for (const Field& item : filters["requests"].Items(16)) {
    item.Members({"type", "externalAuth", "extensionRef"});
    const std::string type = item.Required("type").Enum({"ExternalAuth", "ExtensionRef"});
    const bool auth = type == "ExternalAuth";
    ListenerFilter& filter = decoded.emplace_back();
    if (!auth && type != "ExtensionRef") continue;
    if (const Field other = item[auth ? "extensionRef" : "externalAuth"]; other.present()) {
      other.Unknown(absl::StrCat("is not allowed with the type ", type, "."));
    }
    if (const Field body = item[auth ? "externalAuth" : "extensionRef"]; !body.present()) {
      body.Unknown(absl::StrCat("is required for the type ", type, "."));
    } else if (auth) {
      filter = DecodeExternalAuth(body);
    } else {
      filter = DecodeLocalRef(body).value_or(Ref());
    }
  }
  return decoded;
}

}  // namespace cuttle::model
