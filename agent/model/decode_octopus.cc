#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/model/decoders.h"
#include "agent/model/suggest.h"
#include "common/url.h"
#include "re2/re2.h"

// Octopus's schemas take any word and any path, and ours must take every manifest that those did.
// So what is wrong with one is said in its status.
namespace cuttle::model {
namespace {

// Ten years: long enough to mean "never", and far from overflowing.
constexpr int64_t kMaxSeconds = 315'360'000;

const std::string& Text(const Field& field) { return field.node().text; }

std::vector<std::string> Texts(const Node& list) {
  std::vector<std::string> texts;
  texts.reserve(list.children.size());
  for (const Node& item : list.children) texts.push_back(item.text);
  return texts;
}

// Field::Items, without its checks, which the schema's have made.
std::vector<Field> ItemsOf(const Field& field) {
  return field.node().type == Node::Type::kList ? field.Items() : std::vector<Field>();
}

int Integer(const Field& field, int fallback = 0) {
  return field.present() ? static_cast<int>(field.node().integer()) : fallback;
}

uint32_t Unsigned(const Field& field, uint32_t fallback = 0) {
  return field.present() ? static_cast<uint32_t>(field.node().integer()) : fallback;
}

int PortOf(const Field& field, int fallback = 0) {
  if (field.present() && Integer(field) == 0) field.NotSupported("0 is not a port.");
  return Integer(field, fallback);
}

std::optional<Duration> Seconds(const Field& field) {
  if (!field.present()) return std::nullopt;
  if (field.node().integer() <= 0) field.NotSupported("must be at least 1.");
  return std::chrono::seconds(std::clamp<int64_t>(field.node().integer(), 1, kMaxSeconds));
}

std::string NonBlank(const Field& field) {
  if (absl::StripAsciiWhitespace(Text(field)).empty()) field.NotSupported("is blank.");
  return Text(field);
}

// One of `words`, whatever its case. The first is the default.
std::string_view Word(const Field& field, Field::Names words) {
  if (!field.present()) return *words.begin();
  for (const std::string_view word : words) {
    if (absl::EqualsIgnoreCase(word, Text(field))) return word;
  }
  field.NotSupported(absl::StrCat(Quote(Text(field)), " is not one of ", absl::StrJoin(words, ", "),
                                  ".", Suggest(Text(field), words)));
  return *words.begin();
}

// In lower case. Empty if it is none.
std::string HostName(const Field& field, bool wildcard) {
  static const LazyRE2 kName = {R"((\*\.)?([-\w]{1,63}\.)*[-\w]{1,63})"};
  std::string name = absl::AsciiStrToLower(Text(field));
  if (name.size() <= 253 && RE2::FullMatch(name, *kName) && (wildcard || name[0] != '*')) {
    return name;
  }
  field.NotSupported(absl::StrCat(Quote(name), " is not a host name such as example.com",
                                  wildcard ? " or *.example.com." : "."));
  return "";
}

// A host name that is refused must still close the routes that it was meant for. This finds it in
// "https://example.com:443/" and the like. Empty if there is none.
std::string MeantHostName(const Field& field) {
  static const LazyRE2 kMeant = {R"(^\s*(?:\w+://)?([^:/\s]*[^:/\s.]))"};
  std::string name;
  RE2::PartialMatch(absl::AsciiStrToLower(Text(field)), *kMeant, &name);
  return name;
}

std::string BaseDomain(const Field& field) {
  std::string name = HostName(field, /*wildcard=*/false);
  if (!name.empty()) return name;
  name = MeantHostName(field);
  return name.erase(0, name.find_first_not_of("*."));
}

std::optional<RateLimit> DecodeRateLimit(const Field& field) {
  if (!field.present()) return std::nullopt;
  return RateLimit{Unsigned(field["requests"]),
                   Seconds(field["windowSeconds"]).value_or(Duration())};
}

std::optional<Cors> DecodeCors(const Field& field) {
  if (!field.present()) return std::nullopt;
  const Node& cors = field.node();
  return Cors{.allow_origins = Texts(cors["allowedOrigins"]),
              .allow_methods = Texts(cors["allowedMethods"]),
              .allow_headers = Texts(cors["allowedHeaders"]),
              .allow_credentials = cors["allowCredentials"].is_true(),
              .max_age = static_cast<int>(
                  std::min<int64_t>(cors["maxAge"].integer(), std::numeric_limits<int>::max()))};
}

std::optional<Convention> DecodeConvention(const Field& field) {
  if (!field.present()) return std::nullopt;
  Convention convention{.base_domain = BaseDomain(field["baseDomain"]),
                        .port = PortOf(field["port"], 80),
                        .default_service = Text(field["defaultService"]),
                        .script = Text(field["script"]),
                        .endpoint_slices = Word(field["backendStrategy"],
                                                {"ServiceDNS", "EndpointSlice"}) != "ServiceDNS"};
  for (const Field& item : ItemsOf(field["layout"])) {
    const std::string_view role = Word(item, {"ignore", "service", "namespace", "tenant"});
    convention.layout.emplace_back(role == "tenant" ? "namespace" : role);
  }
  if (const Field ref = field["scriptRef"]; ref.present()) {
    convention.script_ref = {Text(ref["namespace"]), Text(ref["name"]), Text(ref["key"])};
  }
  for (const Field& item : ItemsOf(field["routeRules"])) {
    convention.rules.push_back({.path_prefix = Text(item["pathPrefix"]),
                                .strip_prefix = item["stripPrefix"].node().is_true(),
                                .add_prefix = Text(item["addPrefix"]),
                                .service = Text(item["serviceOverride"]),
                                .port = PortOf(item["portOverride"])});
  }
  return convention;
}

bool Passthrough(const Field& field) { return Word(field, {"strip", "passthrough"}) != "strip"; }

int ListenPort(const Field& field) {
  const std::string& listen = Text(field);
  if (listen.empty()) return 0;
  if (const auto parts = HostPort::Split(listen); parts && parts->port > 0) return parts->port;
  field.NotSupported(absl::StrCat(Quote(listen), " is not an address such as 0.0.0.0:8080."));
  return 0;
}

}  // namespace

OctopusRoute DecodeOctopusRoute(const RawObject& raw) {
  const Field& spec = raw.spec;
  const Node& node = spec.node();
  return {.route = {.path = NonBlank(spec["path"]),
                    .methods = Texts(node["methods"]),
                    .priority = Integer(spec["priority"]),
                    .upstream = NonBlank(spec["upstream"]),
                    .upstream_origin = node["upstreamOrigin"].text,
                    .tls_verify = node["tlsVerify"].text != "false",
                    .strip_prefix = node["stripPrefix"].text,
                    .add_prefix = node["addPrefix"].text,
                    .passthrough = Passthrough(spec["pathMode"]),
                    .rewrite_redirects = node["rewriteRedirects"].is_true(),
                    .rewrite_cookie_path = node["rewriteCookiePath"].is_true(),
                    .auth_provider = node["authProvider"].text,
                    .skip_auth = node["skipAuth"].is_true(),
                    .require_roles = Texts(node["requireRoles"]),
                    .require_scopes = Texts(node["requireScopes"]),
                    .authz_rule = node["authzRule"].text,
                    .timeout = Seconds(spec["timeoutSeconds"]),
                    .rate_limit = DecodeRateLimit(spec["rateLimit"])},
          .parents = Texts(node["parentRefs"]),
          .plugins = Texts(node["plugins"]),
          .script_ref = node["scriptRef"].text,
          .convention = DecodeConvention(spec["convention"])};
}

Upstream DecodeOctopusUpstream(const RawObject& raw) {
  using Strategy = Upstream::Strategy;
  Upstream upstream;
  for (const Field& item : ItemsOf(raw.spec["targets"])) {
    const auto ip = CanonicalIp(Unbracketed(item.node()["host"].text));
    upstream.targets.push_back({ip ? *ip : HostName(item["host"], /*wildcard=*/false),
                                PortOf(item["port"]), Unsigned(item["weight"], 1)});
  }
  if (upstream.targets.empty()) raw.spec["targets"].NotSupported("is empty.");

  const std::string_view word =
      Word(raw.spec["lbStrategy"], {"adaptive", "round_robin", "least_conn", "least_connections",
                                    "weighted", "weighted_round_robin", "random", "ip_hash"});
  if (word == "adaptive" && raw.spec["lbStrategy"].present())
    upstream.strategy = Strategy::kAdaptive;
  if (word == "round_robin") upstream.strategy = Strategy::kRoundRobin;
  if (word.starts_with("least")) upstream.strategy = Strategy::kLeastConnections;
  if (word.starts_with("weighted")) upstream.strategy = Strategy::kWeighted;
  if (word == "random") upstream.strategy = Strategy::kRandom;
  if (word == "ip_hash") upstream.strategy = Strategy::kIpHash;
  return upstream;
}

OctopusGateway DecodeOctopusGateway(const RawObject& raw) {
  const Field& spec = raw.spec;
  const Field defaults = spec["defaultPolicy"];
  const Field provider = defaults["authProvider"];
  const bool dedicated = Text(spec["isolation"]) == "dedicated";
  OctopusGateway gateway{
      .port = dedicated ? ListenPort(spec["listen"]) : 0,
      .dedicated = dedicated,
      .farp_binding = spec["farpBinding"].node().is_true(),
      .auth_provider = Text(Text(provider).empty() ? spec["defaultAuthProvider"] : provider),
      .timeout = Seconds(defaults["timeoutSeconds"]),
      .rate_limit = DecodeRateLimit(defaults["rateLimit"]),
      .cors = DecodeCors(defaults["cors"])};
  for (const Field& item : ItemsOf(spec["hostnames"])) {
    std::string name = HostName(item, /*wildcard=*/true);
    if (name.empty()) name = MeantHostName(item);
    // It stays in the list, which would mean every host if it were empty.
    gateway.hostnames.push_back(name.empty() ? "invalid" : std::move(name));
  }
  return gateway;
}

OctopusPolicy DecodeOctopusPolicy(const RawObject& raw) {
  const Field& spec = raw.spec;
  const Field target = spec["targetRef"];
  NonBlank(target["kind"]);
  NonBlank(target["name"]);
  PolicyTarget attached = ReadPolicyTarget(target);
  // It has no sections, and Octopus guards it whatever is written here.
  if (attached.ref.kind == "OctopusRoute") attached.section.clear();
  return {.targets = {std::move(attached)},
          .auth_provider = Text(spec["authProvider"]),
          .rate_limit = DecodeRateLimit(spec["rateLimit"]),
          .plugins = Texts(spec.node()["plugins"]),
          .script_ref = Text(spec["scriptRef"]),
          .overrides = spec["overrideRoute"].node().is_true()};
}

RouteAnnotations DecodeRouteAnnotations(const Field& annotations) {
  const Node& node = annotations.node();
  return {.upstream_origin = node["octopus.io/upstream-origin"].text,
          .tls_verify = node["octopus.io/tls-verify"].text != "false",
          .passthrough = Passthrough(annotations["octopus.io/path-mode"]),
          .rewrite_redirects = node["octopus.io/rewrite-redirects"].text == "true",
          .rewrite_cookie_path = node["octopus.io/rewrite-cookie-path"].text == "true"};
}

}  // namespace cuttle::model
