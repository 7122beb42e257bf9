#include "agent/translate/core/output.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::translate {

std::string ResourceRef::ResourceName() const {
  if (type == Type::kTcpEndpoints || type == Type::kUdpEndpoints) {
    return absl::StrCat(object.Path(), ":", port, type == Type::kUdpEndpoints ? "/udp" : "");
  }
  return absl::StrCat(model::InfoOf(object.kind).name, "/", object.Path(),
                      type == Type::kCaBundle ? "/ca" : "");
}

std::string Output::Refer(ResourceRef ref) {
  return refs.emplace_back(std::move(ref)).ResourceName();
}

v1::Resource& Output::Add(std::string_view name) {
  v1::Resource& resource = resources.emplace_back();
  resource.set_name(name);
  return resource;
}

void Output::AddOnce(v1::Resource resource) {
  const auto same = [&](const v1::Resource& known) {
    return known.body_case() == resource.body_case() && known.name() == resource.name();
  };
  if (std::ranges::none_of(resources, same)) resources.push_back(std::move(resource));
}

void SetConfigSource(std::string_view name, v1::Source& source) {
  source.set_kind("ConfigFile");
  source.set_name(name);
}

}  // namespace cuttle::translate
