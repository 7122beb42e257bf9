#include "agent/translate/ingress/common/location.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/policies/callouts.h"
#include "agent/translate/core/policies/layers.h"
#include "common/digest.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kAnnotationsField = "metadata.annotations";

// Long enough that no tenant can find a value with the name of another's.
std::string NameOfValue(const model::Node& value) {
  const auto digest = Sha256(model::ToJson(value));
  return absl::BytesToHexString(std::string(digest.begin(), digest.begin() + 16));
}

}  // namespace

Location::Location(Server& server, const model::Object& ingress, Role role)
    : server(server),
      view(server.view),
      ingress(ingress),
      role(role),
      annotations(server.AnnotationsOf(forwards() ? &ingress : nullptr)),
      sources_{{&ingress, policy::EmptyLayer(ingress, kAnnotationsField)}} {}

policy::Setting& Location::Add(const model::Object& source, std::string_view setting,
                               model::Node value) {
  auto found = std::ranges::find(sources_, &source, &Source::object);
  if (found == sources_.end()) {
    found = sources_.insert(found, {&source, policy::EmptyLayer(source, kAnnotationsField)});
  }
  policy::Layer& layer = found->layer;
  std::string id = NameOfValue(value);
  if (policy::FindSetting(setting)->filter.empty()) {
    policy::AddByField(setting, value, layer);
  } else {
    policy::AddWhole(setting, std::move(value), layer);
  }
  layer.settings.back().id = std::move(id);
  return layer.settings.back();
}

void Location::Set(std::string_view setting, model::Node value, const OptionReader& from,
                   std::string_view option) {
  const model::Object& source = from.source() != nullptr ? *from.source() : ingress;
  policy::Setting& added = Add(source, setting, std::move(value));
  added.id =
      absl::StrCat(model::InfoOf(source.key.kind).name, "/", source.key.Path(), "#", added.id);
  added.field = from.FieldOf(option);
}

void Location::SetShared(std::string_view setting, model::Node value) {
  policy::Setting& added = Add(ingress, setting, std::move(value));
  added.id = absl::StrCat(ingress.origin == model::Origin::kFile ? "IngressFiles#" : "Ingresses#",
                          added.id);
  added.field = kAnnotationsField;
  added.shared = true;
}

void Location::ResolveSettings() {
  for (auto& [source, layer] : sources_) {
    LayerProblems problems;
    CheckCallouts(*source, view, layer, problems.unresolved);
    ResolveLayer(*source, view, layer, problems);
    Append(problems.unresolved, problems.invalid);
    for (Problem& problem : problems.invalid) {
      server.notes.push_back({source->key, std::move(problem), /*closes=*/true});
    }
    (source == &ingress ? rule.layer : rule.inherited.emplace_back()) = std::move(layer);
  }
  sources_.clear();
}

}  // namespace cuttle::translate::ingress
