#include "agent/translate/ingress/claims.h"

#include <string>
#include <utility>

#include "agent/record/record.h"

namespace cuttle::translate::ingress {
namespace {

model::ObjectKey RecordKey(const View& view) {
  return record::KeyOf(view.options().own_namespace, view.options().gateway_class);
}

}  // namespace

void AwaitClaims(View& view) { view.Await(RecordKey(view)); }

std::vector<model::Object> DeriveClaims(View& view) {
  AwaitClaims(view);
  // Not Fetch: if we lose the right to read it, the last version is still better than none.
  const model::Object* object = view.Get(RecordKey(view));
  if (object == nullptr) return {};
  const model::StringMap& data = object->as<model::Data>().entries;
  const auto text = data.find(std::string(record::kHostsKey));
  if (text == data.end()) return {};

  std::vector<model::Object> claims;
  for (auto& [hostname, holder] : record::ParseHosts(text->second)) {
    claims.push_back({.key = {model::Kind::kHostClaim, "", hostname},
                      .spec = model::HostClaim{std::move(holder.ns), holder.since}});
  }
  return claims;
}

}  // namespace cuttle::translate::ingress
