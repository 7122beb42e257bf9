// The kinds of backends.h.

#include <chrono>

#include "absl/strings/str_cat.h"
#include "agent/model/decoders.h"

namespace cuttle::model {
namespace {

using namespace std::chrono_literals;

void DecodeAlternativeName(const Field& field, TlsValidation& validation) {
  field.Members({"type", "hostname", "uri"});
  const std::string type = field.Required("type").Enum({"Hostname", "URI"});
  if (type == "Hostname") {
    validation.dns_names.push_back(field.Required("hostname").String(Format::kWildcardName));
    if (field["uri"].present()) field["uri"].Invalid("needs the type URI.");
  } else if (type == "URI") {
    validation.uris.push_back(field.Required("uri").String(Format::kUri));
    if (field["hostname"].present()) field["hostname"].Invalid("needs the type Hostname.");
  }
}

TlsValidation DecodeValidation(const Field& field) {
  if (!field.Members(
          {"hostname", "caCertificateRefs", "wellKnownCACertificates", "subjectAltNames"})) {
    return {};
  }
  TlsValidation validation{.hostname = field.Required("hostname").String(Format::kDnsName)};
  for (const Field& item : field["caCertificateRefs"].Items(8)) {
    validation.cas.push_back(DecodeLocalRef(item).value_or(Ref()));
  }
  const Field well_known = field["wellKnownCACertificates"];
  const std::string set = well_known.String(Format::kLabelKey);
  if (validation.cas.empty() == set.empty()) {
    field.Unknown("needs either caCertificateRefs or wellKnownCACertificates.");
  } else if (set.find('/') != std::string::npos) {
    well_known.NotSupported("only System is supported.");
  } else if (!set.empty()) {
    well_known.Enum({"System"});
  }
  for (const Field& item : field["subjectAltNames"].Items(5)) {
    DecodeAlternativeName(item, validation);
  }
  return validation;
}

void DecodeBackendTls(const Field& tls, XBackend& backend) {
  if (!tls.Members({"mode", "validation", "clientCertificateRef"})) return;
  const std::string mode = tls.Required("mode").Enum({"None", "ServerOnly", "ClientAndServer"});
  if (mode != "None") {
    backend.tls = DecodeValidation(tls["validation"]);
    if (!tls["validation"].present()) tls["validation"].Unknown("is required for TLS.");
  } else if (tls["validation"].present()) {
    tls["validation"].Unknown("needs the mode ServerOnly or ClientAndServer.");
  }
  const Field certificate = tls["clientCertificateRef"];
  backend.client_certificate = DecodeRef(certificate, "Secret");
  if (certificate.present() != (mode == "ClientAndServer")) {
    certificate.Unknown("must be given for the mode ClientAndServer, and only for that.");
  }
}

// An empty selector would select every pod.
StringMap DecodePodSelector(const Field& field) {
  field.Members({"matchLabels"});
  StringMap labels = field["matchLabels"].Strings(Format::kLabelKey, Format::kLabelValue, 64);
  if (labels.empty()) field["matchLabels"].Unknown("needs at least one label.");
  return labels;
}

int DecodePortNumber(const Field& field) {
  field.Members({"number"});
  return field.Required("number").PortNumber();
}

// Gateway API v1.6 calls the number `port`, and has a `name` that nothing refers to.
int DecodeBackendPort(const Field& field) {
  if (!field["port"].present()) return DecodePortNumber(field);
  field.Members({"port", "name"});
  return field["port"].PortNumber();
}

Duration DecodeInterval(const Field& field, Duration min, Duration fallback) {
  const Duration interval = field.Time().value_or(fallback);
  if (interval < min || interval > 1h) {
    field.Unknown(absl::StrCat("must be between ", min == 1s ? "1s" : "1ms", " and 1h."));
  }
  return interval;
}

std::optional<RetryBudget> DecodeRetryConstraint(const Field& field) {
  if (!field.Members({"budget", "minRetryRate"})) return std::nullopt;
  const Field budget = field["budget"];
  budget.Members({"percent", "interval"});
  const Field rate = field["minRetryRate"];
  rate.Members({"count", "interval"});
  return RetryBudget{.percent = budget["percent"].Int(0, 100, 20),
                     .interval = DecodeInterval(budget["interval"], 1s, 10s),
                     .min_retries = rate["count"].Int(1, 1'000'000, 10),
                     .min_interval = DecodeInterval(rate["interval"], 1ms, 1s)};
}

std::optional<EndpointPicker> DecodePicker(const Field& field) {
  if (!field.Members({"group", "kind", "name", "port", "failureMode"})) return std::nullopt;
  EndpointPicker picker{.service = ReadRef(field, "Service")};
  picker.port =
      DecodePortNumber(picker.service.kind == "Service" ? field.Required("port") : field["port"]);
  picker.fail_open = field["failureMode"].Enum({"FailOpen", "FailClose"}) == "FailOpen";
  return picker;
}

}  // namespace

// `sessionName` and `cookieConfig` are how Gateway API spelled it until v1.6. A v1.7 CRD prunes
// them from what was stored then, which leaves neither those nor `cookie` or `header`.
std::optional<SessionPersistence> DecodeSession(const Field& field) {
  if (!field.Members(
          {"type", "absoluteTimeout", "cookie", "header", "sessionName", "cookieConfig"})) {
    return std::nullopt;
  }
  SessionPersistence session{.name = field["sessionName"].Text(0, 128),
                             .header = field["type"].Enum({"Cookie", "Header"}) == "Header",
                             .lifetime = field["absoluteTimeout"].Time()};
  const Field header = field["header"];
  const Field cookie = field["cookie"].present() ? field["cookie"] : field["cookieConfig"];
  if (header.Members({"name"})) session.name = header.Required("name").String(Format::kHeaderName);
  if (field["cookie"].Members({"name", "path", "lifetimeType"})) {
    session.name = cookie["name"].String(Format::kHeaderName);
    session.cookie_path = cookie["path"].Text(0, 1024);
  }
  field["cookieConfig"].Members({"lifetimeType"});
  session.permanent = cookie["lifetimeType"].Enum({"Permanent", "Session"}) == "Permanent";

  for (const std::string_view older : {"sessionName", "cookieConfig"}) {
    if (field[older].present() && (header.present() || field["cookie"].present())) {
      field[older].Unknown("is the older spelling, and cannot stand beside cookie or header.");
    }
  }
  if (session.header && cookie.present()) cookie.Unknown("needs the type Cookie.");
  if (!session.header && header.present()) header.Unknown("needs the type Header.");
  if (session.permanent && !field["absoluteTimeout"].present()) {
    field["absoluteTimeout"].Invalid("is required for a Permanent cookie.");
  }
  return session;
}

BackendTlsPolicy DecodeBackendTlsPolicy(const RawObject& raw) {
  const Field& spec = raw.spec;
  spec.Members({"targetRefs", "validation", "options"});
  if (!spec["options"].Entries(Format::kAny, 16).empty()) {
    spec["options"].NotSupported("no options are supported. Remove them.");
  }
  return {.targets = DecodeTargets(spec.Required("targetRefs"), /*sections=*/true),
          .validation = DecodeValidation(spec.Required("validation")),
          .recorded_ancestors = ReadAncestors(raw.status)};
}

BackendTrafficPolicy DecodeBackendTrafficPolicy(const RawObject& raw) {
  const Field& spec = raw.spec;
  spec.Members({"targetRefs", "retryConstraint", "sessionPersistence"});
  return {.targets = DecodeTargets(spec.Required("targetRefs"), /*sections=*/false),
          .retry_budget = DecodeRetryConstraint(spec["retryConstraint"]),
          .session = DecodeSession(spec["sessionPersistence"]),
          .recorded_ancestors = ReadAncestors(raw.status)};
}

XBackend DecodeBackend(const RawObject& raw) {
  const Field& spec = raw.spec;
  spec.Members({"type", "port", "externalHostname", "endpointSelector", "sessionPersistence",
                "protocol", "tls"});
  XBackend backend{.port = DecodeBackendPort(spec.Required("port")),
                   .protocol = spec["protocol"].Enum(
                       {"TCP", "HTTP", "HTTP2", "HTTP11", "H2C", "MCP", "GRPC", "WSS"}),
                   .session = DecodeSession(spec["sessionPersistence"]),
                   .recorded_ancestors = ReadAncestors(raw.status)};
  if (spec["port"].present() && spec["port"].node().children.empty()) {
    spec["port"].Unknown("needs a number. Gateway API v1.7 has renamed port.port to port.number.");
  }

  const std::string type = spec.Required("type").Enum({"ExternalHostname", "EndpointSelector"});
  const bool external = type == "ExternalHostname";
  if (external) {
    const Field host = spec.Required("externalHostname");
    host.Members({"hostname"});
    backend.hostname = host.Required("hostname").String(Format::kDnsName);
    if (CanonicalIp(backend.hostname) || backend.hostname.ends_with(".cluster.local")) {
      host["hostname"].Unknown("cannot be an IP address, or a name in the cluster.");
    }
    if (backend.session) spec["sessionPersistence"].Unknown("needs the type EndpointSelector.");
  } else if (type == "EndpointSelector") {
    backend.selector = DecodePodSelector(spec.Required("endpointSelector"));
  }
  if (const Field other = spec[external ? "endpointSelector" : "externalHostname"];
      other.present()) {
    other.Unknown(absl::StrCat("is not allowed with the type ", type, "."));
  }

  DecodeBackendTls(spec["tls"], backend);
  if (backend.tls ? backend.protocol == "H2C"
                  : backend.protocol == "HTTP2" || backend.protocol == "WSS") {
    spec["protocol"].Unknown(backend.tls ? "H2C has no TLS. Use HTTP2." : "needs spec.tls.");
  }
  return backend;
}

InferencePool DecodeInferencePool(const RawObject& raw) {
  const Field& spec = raw.spec;
  spec.Members({"selector", "targetPorts", "appProtocol", "endpointPickerRef"});
  InferencePool pool{
      .selector = DecodePodSelector(spec.Required("selector")),
      .h2c = spec["appProtocol"].Enum({"http", "kubernetes.io/h2c"}) == "kubernetes.io/h2c",
      .picker = DecodePicker(spec["endpointPickerRef"]),
      .recorded_ancestors = ReadAncestors(raw.status)};
  for (const Field& item : spec.Required("targetPorts").NonEmptyItems(8)) {
    pool.ports.push_back(DecodePortNumber(item));
  }
  spec["targetPorts"].Distinct("number");
  return pool;
}

}  // namespace cuttle::model
