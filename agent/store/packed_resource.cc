#include "agent/store/packed_resource.h"

#include "absl/log/check.h"
#include "api/proto/resource_kind.h"
#include "utf8_validity.h"

namespace cuttle::store {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string AsUtf8(std::string text) {
  for (size_t at = 0;;) {
    at += utf8_range::SpanStructurallyValid(std::string_view(text).substr(at));
    if (at == text.size()) return text;
    text[at] = '?';
  }
}

void RepairText(Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool text = field->type() == FieldDescriptor::TYPE_STRING;
    const bool nested = field->type() == FieldDescriptor::TYPE_MESSAGE;
    if (!field->is_repeated()) {
      if (text) access.SetString(&message, field, AsUtf8(access.GetString(message, field)));
      if (nested) RepairText(*access.MutableMessage(&message, field));
      continue;
    }
    for (int i = 0; i < access.FieldSize(message, field); ++i) {
      if (nested) RepairText(*access.MutableRepeatedMessage(&message, field, i));
      if (!text) continue;
      access.SetRepeatedString(&message, field, i,
                               AsUtf8(access.GetRepeatedString(message, field, i)));
    }
  }
}

// A Secret may hold any bytes, as around the PEM of a CA. In a string field they would make the
// whole update unreadable, and with it everyone else's changes.
std::string Serialize(v1::Resource& resource) {
  std::string bytes = resource.SerializeAsString();
  if (v1::Resource().ParseFromString(bytes)) return bytes;
  RepairText(resource);
  return resource.SerializeAsString();
}

}  // namespace

// A field that is missed here fails closed: a dedicated proxy goes without what it names.
std::vector<ResourceKey> ReferencesOf(const v1::Resource& resource) {
  std::vector<ResourceKey> keys;
  const auto add = [&keys](v1::ResourceKind kind, const std::string& name) {
    if (!name.empty()) keys.emplace_back(kind, name);
  };
  const auto add_all = [&add](v1::ResourceKind kind, const auto& names) {
    for (const std::string& name : names) add(kind, name);
  };
  const auto add_mirrors = [&add](const v1::Actions& actions) {
    for (const auto& mirror : actions.mirrors()) add(v1::RESOURCE_KIND_CLUSTER, mirror.cluster());
  };

  add_all(v1::RESOURCE_KIND_SECRET, resource.listener().tls().certificates());
  add_all(v1::RESOURCE_KIND_SECRET, resource.listener().tls().client_cas());
  for (const v1::Rule& rule : resource.route().rules()) {
    add_all(v1::RESOURCE_KIND_FILTER, rule.early_filters());
    add_all(v1::RESOURCE_KIND_FILTER, rule.filters());
    add_mirrors(rule.actions());
    for (const v1::Backend& backend : rule.backends()) {
      add(v1::RESOURCE_KIND_CLUSTER, backend.cluster());
      add_all(v1::RESOURCE_KIND_FILTER, backend.filters());
      add_mirrors(backend.actions());
    }
  }
  add(v1::RESOURCE_KIND_CLUSTER, resource.route().tracing().cluster());
  add(v1::RESOURCE_KIND_CLUSTER, resource.filter().cluster());
  add(v1::RESOURCE_KIND_ENDPOINTS, resource.cluster().endpoints());
  add(v1::RESOURCE_KIND_SECRET, resource.cluster().tls().client_certificate());
  add_all(v1::RESOURCE_KIND_SECRET, resource.cluster().tls().cas());
  return keys;
}

PackedResource::PackedResource(v1::Resource resource)
    : bytes_(Serialize(resource)),
      links_(ReferencesOf(resource)),
      kind_(KindOf(resource)),
      listener_count_(resource.route().attachments_size()),
      has_alias_(!resource.cluster().alias().empty()) {
  // The wire has a string as it is, and any occurrence of the same text will do.
  const auto own = [this](std::string_view text) {
    return bytes().substr(bytes().find(text), text.size());
  };
  name_ = own(resource.name());
  dedicated_to_ = own(resource.listener().dedicated_to());
  links_.reserve(links_.size() + listener_count_);
  for (const v1::Attachment& attachment : resource.route().attachments()) {
    links_.emplace_back(v1::RESOURCE_KIND_LISTENER, attachment.listener());
  }
  for (auto& [kind, name] : links_) name = own(name);
}

v1::Resource PackedResource::Unpack() const {
  v1::Resource resource;
  CHECK(resource.ParseFromString(bytes_)) << name_;
  return resource;
}

}  // namespace cuttle::store
