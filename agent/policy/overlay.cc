#include "agent/policy/overlay.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/model/compose.h"

namespace cuttle::policy {
namespace {

using Merge = Setting::Merge;

std::vector<std::string_view> NamesInOrder(std::span<const Layer* const> layers) {
  std::vector<const Layer*> widest_first(layers.begin(), layers.end());
  std::reverse(std::ranges::find(widest_first, false, &Layer::overrides), widest_first.end());
  std::vector<std::string_view> names;
  for (const Layer* layer : widest_first) {
    for (const Setting& setting : layer->settings) {
      if (std::ranges::find(names, setting.name) == names.end()) names.emplace_back(setting.name);
    }
  }
  return names;
}

// Gathers one setting, from the strongest layer down.
class Merger {
 public:
  explicit Merger(std::vector<Loss>& losses) : losses_(losses) {}

  void Add(const Layer& layer, const Setting& setting) {
    const Layer* barrier = FindBarrier(layer, setting);
    if (barrier == nullptr && setting.merge != Merge::kByField) closed_by_ = &layer;
    if (setting.merge == Merge::kOff) {
      if (!merged_.parts.empty()) Lose(layer, merged_.strongest(), setting.name);
      return;
    }
    if (barrier != nullptr && setting.fields.empty() && merged_.parts.empty()) {
      Lose(layer, *barrier, setting.name);
    }

    Merged::Part part{&layer, &setting};
    for (const Field& field : setting.fields) {
      const auto [holder, held] = FindField(field.name);
      if (held == nullptr && barrier == nullptr) {
        part.fields.push_back(&field);
      } else if (held == nullptr || !model::Equivalent(held->members, field.members)) {
        Lose(layer, held != nullptr ? *holder : *barrier,
             absl::StrCat(setting.name, field.name.empty() ? "" : ".", field.name));
      }
    }
    if (barrier == nullptr && (merged_.parts.empty() || !part.fields.empty())) {
      merged_.parts.push_back(std::move(part));
    }
  }

  Merged Finish() && { return std::move(merged_); }

 private:
  // The stronger layer that lets this one add nothing.
  [[nodiscard]] const Layer* FindBarrier(const Layer& layer, const Setting& setting) const {
    if (closed_by_ != nullptr || merged_.parts.empty()) return closed_by_;
    const Layer& strongest = merged_.strongest();
    const bool sealed =
        setting.guard && strongest.overrides && strongest.source.ns != layer.source.ns;
    return sealed || setting.merge == Merge::kWhole ? &strongest : nullptr;
  }

  [[nodiscard]] std::pair<const Layer*, const Field*> FindField(std::string_view name) const {
    for (const Merged::Part& part : merged_.parts) {
      for (const Field* field : part.fields) {
        if (field->name == name) return {part.layer, field};
      }
    }
    return {};
  }

  void Lose(const Layer& loser, const Layer& winner, std::string field) {
    losses_.push_back({&loser, &winner, std::move(field)});
  }

  std::vector<Loss>& losses_;
  Merged merged_;
  const Layer* closed_by_ = nullptr;
};

// With each length in front, different lists give different texts.
void AppendSized(std::string& out, std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) absl::StrAppend(&out, text.size(), ":", text);
}

}  // namespace

std::string Layer::Id() const {
  return absl::StrCat(model::InfoOf(source.kind).name, "/", source.Path(), part.empty() ? "" : "#",
                      part, overrides ? "!" : "");
}

void Layer::Seal() {
  for (Setting& setting : settings) {
    std::string content = from_cluster ? "cluster" : "file";
    for (const Field& field : setting.fields) {
      AppendSized(content, {model::ToJson(field.members), field.ca_certificates,
                            absl::StrCat(field.credentials.size())});
      for (const auto& [name, value] : field.credentials) AppendSized(content, {name, value});
    }
    setting.content = HashedString(std::move(content));
  }
}

const Layer& Merged::narrowest() const {
  const auto part = std::ranges::find_if(parts, [](const Part& p) { return !p.layer->overrides; });
  return *(part == parts.end() ? parts.back() : *part).layer;
}

const Layer* Merged::FindBroken() const {
  for (const Part& part : parts) {
    if (std::ranges::any_of(part.fields, &Field::broken)) return part.layer;
  }
  return nullptr;
}

model::Node Merged::Value() const {
  model::Node value = model::Map({});
  for (const Part& part : parts) {
    for (const Field* field : part.fields) {
      std::ranges::copy(field->members.children, std::back_inserter(value.children));
    }
  }
  return value;
}

std::string Merged::Id() const {
  if (parts.size() == 1 && !parts.front().setting->id.empty()) return parts.front().setting->id;
  return absl::StrJoin(parts, "+", [](std::string* out, const Part& part) {
    absl::StrAppend(out, part.layer->Id(), part.setting->id);
  });
}

std::vector<HashedString> Merged::Content() const {
  std::vector<HashedString> content;
  content.reserve(parts.size());
  for (const Part& part : parts) content.push_back(part.setting->content);
  return content;
}

const Merged* Effective::Find(std::string_view name) const {
  const auto found = std::ranges::find(settings, name, &Merged::name);
  return found == settings.end() ? nullptr : &*found;
}

bool Effective::IsUnset(std::string_view name) const {
  return Find(name) == nullptr && std::ranges::find(off, name) == off.end();
}

Effective Overlay(std::span<const Layer* const> layers) {
  Effective effective;
  for (const std::string_view name : NamesInOrder(layers)) {
    Merger merger(effective.losses);
    for (const Layer* layer : layers) {
      const auto setting = std::ranges::find(layer->settings, name, &Setting::name);
      if (setting != layer->settings.end()) merger.Add(*layer, *setting);
    }
    if (Merged merged = std::move(merger).Finish(); merged.parts.empty()) {
      effective.off.push_back(name);
    } else {
      effective.settings.push_back(std::move(merged));
    }
  }
  return effective;
}

}  // namespace cuttle::policy
