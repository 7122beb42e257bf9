#include "agent/migrate/emission.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/model/decode.h"
#include "agent/translate/translators.h"

namespace cuttle::migrate {
namespace {

using translate::Emitted;

// Puts the objects into `estate`, and returns where each stands.
std::map<model::ObjectKey, Emitted*> Install(std::vector<Emitted>& objects, Estate& estate) {
  std::map<model::ObjectKey, Emitted*> installed;
  for (Emitted& one : objects) {
    const model::ManifestFile file = model::DecodeManifests(model::ToJson(one.document), "");
    for (const model::Fault& fault : file.faults) {
      one.shortfalls.push_back(
          {absl::StrCat("An API server would refuse it. ", fault.field, ": ", fault.message),
           true});
    }
    for (const model::Manifest& manifest : file.manifests) {
      model::Object object = *manifest.object;
      object.origin = model::Origin::kCluster;
      const model::ObjectKey key = object.key;
      if (estate.objects.contains(key)) {
        one.shortfalls.push_back({"It would replace the object of this name that exists."});
      }
      estate.objects[key] = std::make_shared<const model::Object>(std::move(object));
      installed[key] = &one;
    }
  }
  return installed;
}

void AddGatewayClass(const std::string& name, Estate& estate) {
  const model::ObjectKey key{model::Kind::kGatewayClass, "", name};
  estate.objects.try_emplace(
      key, std::make_shared<const model::Object>(model::Object{
               .key = key,
               .origin = model::Origin::kCluster,
               .spec = model::GatewayClass{.controller = std::string(model::kControllerName)}}));
}

}  // namespace

std::vector<Emitted> EmitGatewayApi(const Assessment& assessment, const Estate& estate) {
  const Plan& before = assessment.plan;
  translate::EmitOptions options{before.ns, before.gateway_class, estate.unseen};
  std::vector<Emitted> objects;
  assessment.rehearsal->Read(
      [&](translate::View& view) { objects = translate::EmitIngresses(options, view); });

  Estate after = estate;
  std::erase_if(after.objects,
                [](const auto& entry) { return entry.first.kind == model::Kind::kIngress; });
  AddGatewayClass(before.gateway_class, after);
  const std::map<model::ObjectKey, Emitted*> installed = Install(objects, after);
  Plan plan = before;
  std::erase_if(plan.grants,
                [](const Grant& grant) { return grant.from_kind == model::Kind::kIngress; });
  // This switch is for all tenants, so it is not ours to turn on.
  const auto rehearsal =
      RehearseWithPermissions(after, plan, [&](const auto& key, std::string_view message) {
        return installed.contains(key) && !AsksForExternalNames(message);
      });
  for (const auto& [key, one] : installed) {
    const auto status = rehearsal->statuses().find(key);
    if (status == rehearsal->statuses().end()) continue;
    for (const std::string& message : translate::Complaints(*status->second)) {
      if (!UnseenIn(message, after))
        one->shortfalls.push_back({message, key.kind != model::Kind::kGateway});
    }
  }

  std::vector<Emitted> all;
  for (model::Node& grant : ReferenceGrants(plan.grants)) all.push_back({std::move(grant)});
  std::ranges::move(objects, std::back_inserter(all));
  return all;
}

}  // namespace cuttle::migrate
