#include "agent/translate/ingress/common/options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "agent/model/static_config.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

const model::StringMap& ValuesOf(const model::Object* source) {
  static const auto* const kNone = new model::StringMap;
  if (source == nullptr) return *kNone;
  const auto* ingress = source->if_is<model::Ingress>();
  return ingress != nullptr ? ingress->annotations : source->as<model::Data>().entries;
}

}  // namespace

OptionReader::OptionReader(const model::Object* source, View& view, std::vector<Note>& notes)
    : source_(source), values_(&ValuesOf(source)), view_(&view), notes_(&notes) {}

std::string OptionReader::FieldOf(std::string_view name) const {
  if (source_ != nullptr && source_->key.kind == model::Kind::kConfigMap) {
    return absl::StrCat("data.", name);
  }
  return absl::StrCat("metadata.annotations[", model::kNginxAnnotationPrefix, name, "]");
}

OptionReader OptionReader::Strict() const {
  OptionReader strict = *this;
  strict.strict_ = true;
  return strict;
}

std::string_view OptionReader::Text(std::string_view name, std::string_view fallback) const {
  const auto found = values_->find(name);
  if (found == values_->end()) return fallback;
  const std::string_view text = absl::StripAsciiWhitespace(found->second);
  return text.empty() ? fallback : text;
}

bool OptionReader::Flag(std::string_view name, bool fallback) const {
  if (!Has(name)) return fallback;
  const std::optional<bool> flag = model::ParseNginxFlag(Text(name));
  if (!flag) BadValue(name, "true or false");
  return flag.value_or(fallback);
}

std::optional<int64_t> OptionReader::Number(std::string_view name, int64_t min, int64_t max) const {
  if (!Has(name)) return std::nullopt;
  if (int64_t number = 0; absl::SimpleAtoi(Text(name), &number) && number >= min && number <= max) {
    return number;
  }
  BadValue(name, absl::StrCat("a whole number from ", min, " to ", max));
  return std::nullopt;
}

std::optional<int64_t> OptionReader::Size(std::string_view name) const {
  static const LazyRE2 kSize = {R"((?i)(\d{1,18})([kmg]?))"};
  if (!Has(name)) return std::nullopt;
  int64_t count = 0;
  std::string unit;
  if (RE2::FullMatch(Text(name), *kSize, &count, &unit)) {
    absl::AsciiStrToLower(&unit);
    const int shift = unit == "g" ? 30 : unit == "m" ? 20 : unit == "k" ? 10 : 0;
    if (count <= INT64_MAX >> shift) return count << shift;
  }
  BadValue(name, "a size such as 512k or 8m");
  return std::nullopt;
}

std::string_view OptionReader::Word(std::string_view name,
                                    std::initializer_list<std::string_view> words,
                                    std::string_view fallback) const {
  if (!Has(name)) return fallback;
  for (const std::string_view word : words) {
    if (absl::EqualsIgnoreCase(word, Text(name))) return word;
  }
  BadValue(name, absl::StrCat("one of ", absl::StrJoin(words, ", ")));
  return fallback;
}

std::vector<std::string_view> OptionReader::List(std::string_view name) const {
  std::vector<std::string_view> items = absl::StrSplit(Text(name), ',', absl::SkipWhitespace());
  for (std::string_view& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

std::optional<model::ObjectKey> OptionReader::Key(std::string_view name, model::Kind kind) const {
  static const LazyRE2 kKey = {"(?:([a-z0-9][-a-z0-9]{0,62})/)?([a-z0-9][-.a-z0-9]{0,252})"};
  if (!Has(name)) return std::nullopt;
  model::ObjectKey key{kind};
  if (!RE2::FullMatch(Text(name), *kKey, &key.ns, &key.name)) {
    BadValue(name, "NAME or NAMESPACE/NAME");
    return std::nullopt;
  }
  if (key.ns.empty()) key.ns = source_->key.ns;
  return key;
}

void OptionReader::Ignored(std::string_view name, std::string_view cause,
                           std::string_view fix) const {
  Report(From(name, "it is ignored").Fail("Ignored", cause, fix), /*closes=*/false);
}

void OptionReader::Broken(std::string_view name, std::string_view cause,
                          std::string_view fix) const {
  Report(From(name, kPathsAnswer500).Fail(kInvalid, cause, fix), /*closes=*/true);
}

void OptionReader::NotUnderstood(std::string_view name, std::string_view cause,
                                 std::string_view fix, std::string_view part) const {
  const std::vector<std::string>& waived = view_->config().ingress.waive;
  if (std::ranges::count(waived, name) > 0 || std::ranges::count(waived, part) > 0) {
    const Referrer from = From(name, "that is ignored, as the administrator allows");
    return Report(from.Fail("Waived", cause, fix), /*closes=*/false);
  }
  const std::string fixes =
      absl::StrCat(fix, " If it guards nothing, the administrator can list ",
                   part.empty() ? name : part, " in kubernetes.ingress.waive.");
  Report(From(name, kPathsAnswer500).Fail("Unsupported", cause, fixes), /*closes=*/true);
}

void OptionReader::BadValue(std::string_view name, std::string_view expected) const {
  const std::string cause = absl::StrCat("the value is not ", expected);
  strict_ ? Broken(name, cause, "Correct it.") : Ignored(name, cause, "Correct it.");
}

void OptionReader::Report(Problem problem, bool closes) const {
  Note note{source_->key, std::move(problem), closes};
  if (std::ranges::count(*notes_, note) == 0) notes_->push_back(std::move(note));
}

}  // namespace cuttle::translate::ingress
