#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// An option is an annotation of an Ingress, or a key of ingress-nginx's ConfigMap.
namespace cuttle::translate::ingress {

// A row of the manual's tables.
struct OptionInfo {
  enum Support : uint8_t {
    kHonoured,
    // It only tunes nginx's buffers or pools.
    kTuning,
    kUnsupported,
  };

  std::string_view name;
  // What it does, or why it is not supported. Markdown.
  std::string_view doc;
  Support support = kHonoured;
  // Passing over it could let a request through that nginx would refuse.
  bool guard = false;
};

// The options that one folder acts on.
struct OptionGroup {
  std::string_view title;
  std::span<const OptionInfo> annotations;
  std::span<const OptionInfo> config_keys;
};

// Reads the options of one object, and notes what is wrong with them. It is a cheap view, and lives
// within one translation.
class OptionReader {
 public:
  // `source` is an Ingress, a ConfigMap, or null for no options.
  OptionReader(const model::Object* source, View& view, std::vector<Note>& notes);

  [[nodiscard]] const model::Object* source() const { return source_; }
  [[nodiscard]] const model::StringMap& all() const { return *values_; }
  // Where an option stands, for messages.
  [[nodiscard]] std::string FieldOf(std::string_view name) const;

  // A reader for guards. A bad value is then Broken, and not only Ignored.
  [[nodiscard]] OptionReader Strict() const;
  // This reader if it has the option, and otherwise `defaults`.
  [[nodiscard]] OptionReader Or(const OptionReader& defaults, std::string_view name) const {
    return Has(name) ? *this : defaults;
  }

  // Values lose the space around them, and one that is empty counts as unset. So does a bad one.
  [[nodiscard]] bool Has(std::string_view name) const { return !Text(name).empty(); }
  [[nodiscard]] std::string_view Text(std::string_view name, std::string_view fallback = "") const;
  [[nodiscard]] bool Flag(std::string_view name, bool fallback = false) const;
  [[nodiscard]] std::optional<int64_t> Number(std::string_view name, int64_t min = 0,
                                              int64_t max = INT32_MAX) const;
  // In bytes. It may end in k, m or g.
  [[nodiscard]] std::optional<int64_t> Size(std::string_view name) const;
  // One of `words` in any case, spelt as it is there.
  [[nodiscard]] std::string_view Word(std::string_view name,
                                      std::initializer_list<std::string_view> words,
                                      std::string_view fallback = "") const;
  // Split at commas.
  [[nodiscard]] std::vector<std::string_view> List(std::string_view name) const;
  // "name" in the source's namespace, or "namespace/name". It checks no grant.
  [[nodiscard]] std::optional<model::ObjectKey> Key(std::string_view name, model::Kind kind) const;

  // In these, `cause` is a clause and `fix` a sentence. None may quote what could be a secret.

  // It is served without the option.
  void Ignored(std::string_view name, std::string_view cause, std::string_view fix) const;
  // The option is a guard with a mistake, so its paths answer 500.
  void Broken(std::string_view name, std::string_view cause, std::string_view fix) const;
  // The same for what may be a guard and is not understood, unless the administrator has waived the
  // option or `part`, such as a directive. Then that is Ignored.
  void NotUnderstood(std::string_view name, std::string_view cause, std::string_view fix,
                     std::string_view part = "") const;
  // Ignored or Broken, as the reader is Strict.
  void BadValue(std::string_view name, std::string_view expected) const;

  // For the core's checks of a reference, whose problems then go to Report.
  [[nodiscard]] Referrer From(std::string_view name, std::string_view effect) const {
    return {*source_, FieldOf(name), effect};
  }
  void Report(Problem problem, bool closes) const;

 private:
  const model::Object* source_;
  const model::StringMap* values_;
  View* view_;
  std::vector<Note>* notes_;
  bool strict_ = false;
};

inline constexpr std::string_view kPathsAnswer500 = "its paths answer 500";

}  // namespace cuttle::translate::ingress
