#include <limits>

#include "absl/strings/str_cat.h"
#include "agent/model/decoders.h"

namespace cuttle::model {
namespace {

using Mode = TelemetryPolicy::Mode;

Mode DecodeMode(const Field& field) {
  const std::string mode = field.Enum({"Enabled", "Disabled", "ImplementationDefault"});
  if (mode == "Enabled") return Mode::kEnabled;
  return mode == "Disabled" ? Mode::kDisabled : Mode::kDefault;
}

// One if it is absent.
double DecodeFraction(const Field& field) {
  if (!field.Members({"numerator", "denominator"})) return 1;
  const int denominator = field["denominator"].Int(1, std::numeric_limits<int>::max(), 100);
  return field.Required("numerator").Int(0, denominator) / static_cast<double>(denominator);
}

// By default a parent's decision is followed, as in OpenTelemetry's SDKs.
std::optional<double> DecodeParentSampling(const Field& field) {
  field.Members({"mode", "samplingRate"});
  const Mode mode = DecodeMode(field["mode"]);
  if (mode != Mode::kEnabled && field["samplingRate"].present()) {
    field["samplingRate"].Unknown("needs the mode Enabled.");
  }
  if (mode == Mode::kDisabled) return std::nullopt;
  return DecodeFraction(field["samplingRate"]);
}

SpanAttribute DecodeAttribute(const Field& field) {
  struct Variant {
    std::string_view type;
    std::string_view member;
    SpanAttribute::Source source;
  };
  constexpr Variant kVariants[] = {{"Literal", "literalValue", SpanAttribute::Source::kLiteral},
                                   {"Header", "headerName", SpanAttribute::Source::kHeader},
                                   {"Attribute", "attributeKey", SpanAttribute::Source::kKey}};
  field.Members({"name", "sourceType", "literalValue", "headerName", "attributeKey"});
  SpanAttribute attribute{.name = field.Required("name").Text(1, 256)};
  const std::string type = field.Required("sourceType").Enum({"Header", "Literal", "Attribute"});
  for (const Variant& variant : kVariants) {
    if (variant.type == type) {
      attribute.source = variant.source;
      attribute.value = field.Required(variant.member).Text(1, 1024);
    } else if (field[variant.member].present()) {
      field[variant.member].Unknown(absl::StrCat("needs the sourceType ", variant.type, "."));
    }
  }
  return attribute;
}

void DecodeProvider(const Field& field, TelemetryPolicy& policy) {
  field.Members({"backendRef", "headers"});
  const Field ref = field.Required("backendRef");
  ref.Members({"group", "kind", "name", "namespace", "port"});
  Backend backend = ReadBackendRef(ref);
  policy.collector = std::move(backend.target);
  policy.port = backend.port;
  for (const Field& item : field["headers"].Items(16)) {
    item.Members({"name", "value"});
    policy.headers.emplace_back(item.Required("name").String(Format::kHeaderName),
                                item.Required("value").Text(1, 4096));
  }
  field["headers"].Distinct("name");
}

}  // namespace

TelemetryPolicy DecodeTelemetryPolicy(const RawObject& raw) {
  raw.spec.Members({"targetRefs", "tracing"});
  const Field tracing = raw.spec.Required("tracing");
  tracing.Members({"mode", "provider", "samplingRate", "parentBasedSampling", "serviceName",
                   "spanName", "attributes"});
  TelemetryPolicy policy{
      .targets = DecodeTargets(raw.spec.Required("targetRefs"), /*sections=*/false),
      .tracing = DecodeMode(tracing["mode"]),
      .recorded_ancestors = ReadAncestors(raw.status)};
  if (policy.tracing != Mode::kEnabled) {
    for (const Node& member : tracing.node().children) {
      if (member.key != "mode") tracing[member.key].Unknown("needs the mode Enabled.");
    }
    return policy;
  }
  DecodeProvider(tracing.Required("provider"), policy);
  policy.sample_ratio = DecodeFraction(tracing["samplingRate"]);
  policy.parent_ratio = DecodeParentSampling(tracing["parentBasedSampling"]);
  policy.service_name = tracing["serviceName"].Text(1, 253);
  policy.span_name = tracing["spanName"].Text(1, 256);
  // The CRD sets no limit, and each costs time in every request that is sampled.
  constexpr size_t kMaxAttributes = 64;
  for (const Field& item : tracing["attributes"].Items()) {
    if (policy.attributes.size() == kMaxAttributes) {
      item.NotSupported(absl::StrCat("a span takes at most ", kMaxAttributes, " attributes."));
      break;
    }
    policy.attributes.push_back(DecodeAttribute(item));
  }
  tracing["attributes"].Distinct("name");
  return policy;
}

}  // namespace cuttle::model
