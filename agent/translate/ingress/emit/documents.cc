#include "agent/translate/ingress/emit/documents.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "agent/model/compose.h"
#include "agent/model/ingress.h"

namespace cuttle::translate::ingress {
namespace {

// Of the 253 bytes of a name, this leaves room for what we add.
constexpr size_t kMaxStem = 230;

std::string_view Stem(std::string_view name) {
  name = name.substr(0, kMaxStem);
  return name.substr(0, name.find_last_not_of("-.") + 1);
}

}  // namespace

model::Node RefTo(const model::ObjectKey& key, std::string_view from) {
  model::Node ref = model::Map({{"name", model::String(key.name)}});
  if (key.ns != from) model::Set(ref, "namespace", model::String(key.ns));
  return ref;
}

std::string NameForHost(std::string_view hostname) {
  if (hostname == model::kDefaultHost) return "any-host";
  return std::string(Stem(absl::StrReplaceAll(hostname, {{"*", "wildcard"}})));
}

std::string Documents::Add(model::Kind kind, const std::string& ns, std::string_view name,
                           model::Node spec, const std::vector<Shortfall>& shortfalls) {
  using model::Map;
  using model::String;
  // The names of a series sort in its order, which decides between routes of the same age.
  const model::ObjectKey wanted{kind, ns, std::string(Stem(name))};
  model::ObjectKey key = wanted;
  while (!taken_.insert(key).second) {
    key.name = absl::StrFormat("%s-%04d", wanted.name, ++copies_[wanted] + 1);
  }
  const model::KindInfo& info = model::InfoOf(kind);
  Emitted& added = documents_.emplace_back(
      Map({{"apiVersion", String(model::ApiVersion(info))},
           {"kind", String(info.name)},
           {"metadata", Map({{"name", String(key.name)}, {"namespace", String(ns)}})},
           {"spec", std::move(spec)}}));
  for (const Shortfall& shortfall : shortfalls) {
    if (std::ranges::count(added.shortfalls, shortfall) == 0) added.shortfalls.push_back(shortfall);
  }
  return key.name;
}

std::string Documents::AddPolicy(const std::string& ns, std::string_view name,
                                 std::string_view owner, model::Node settings) {
  std::string& known = policies_[{ns, std::string(owner), model::ToJson(settings)}];
  if (known.empty()) {
    known =
        Add(model::Kind::kTrafficPolicy, ns, name, model::Map({{"defaults", std::move(settings)}}));
  }
  return known;
}

std::vector<Emitted> Documents::Finish() && {
  std::ranges::stable_sort(documents_, {}, [](const Emitted& one) {
    const std::string& kind = one.document["kind"].text;
    return kind == "TrafficPolicy" ? 0 : kind == "Gateway" ? 2 : 1;
  });
  return std::move(documents_);
}

}  // namespace cuttle::translate::ingress
