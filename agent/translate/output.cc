#include "agent/translate/output.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::translate {

std::string Need::ResourceName() const {
  if (form == Form::kTcpEndpoints || form == Form::kUdpEndpoints) {
    return absl::StrCat(object.Path(), ":", port, form == Form::kUdpEndpoints ? "/udp" : "");
  }
  return absl::StrCat(model::InfoOf(object.kind).name, "/", object.Path(),
                      form == Form::kCaBundle ? "/ca" : "");
}

std::string Output::Require(Need need) {
  return needs.emplace_back(std::move(need)).ResourceName();
}

void SetSource(const model::ObjectKey& key, v1::Source& source) {
  source.set_kind(model::InfoOf(key.kind).name);
  source.set_namespace_(key.ns);
  source.set_name(key.name);
}

}  // namespace cuttle::translate
