#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/source/config_file.h"
#include "agent/source/config_layers.h"

namespace cuttle::source {

// What a string must be.
enum class Form : uint8_t {
  kText,
  kNonEmpty,
  kNamespace,
  kObjectName,
  kHost,
  kPath,
  kRequestTarget,
  kMethod,
  kHeaderName,
  kHeaderValue,
  kUrl,
  kOrigin,
};

// One pass over a config's tree, and what it finds.
struct ConfigReading {
  struct Visit {
    std::string path;
    std::vector<std::string_view> asked;
  };

  // Adds a fault for each key that nothing has asked for, in the maps that were looked into. Any of
  // them may be a misspelt guard.
  void RefuseUnknownKeys();

  const ConfigLayers& layers;
  const FileReader& read_file;
  std::vector<model::Fault> faults;
  std::vector<model::Fault> warnings;
  std::map<const model::Node*, Visit> visits;
};

// A cursor into the config. Each Read leaves its argument alone if the key is absent or bad, so
// that defaults stand and the pass goes on to find every fault. No message quotes a value, as any
// may be a secret.
class Key {
 public:
  explicit Key(ConfigReading& reading) : Key(reading.layers.root(), "", 0, reading) {}

  // A member of this map. One that is null counts as absent. `name` must outlive the reading.
  Key operator[](std::string_view name) const;
  [[nodiscard]] Key Required(std::string_view name) const;

  // The same, and "" counts as absent too, as templates write it for what is unset. Not for a key
  // whose absence would turn a check off.
  [[nodiscard]] Key Optional(std::string_view name) const;

  [[nodiscard]] bool present() const { return !node_->is_null(); }
  [[nodiscard]] const model::Node& node() const { return *node_; }
  [[nodiscard]] bool HasVariable() const { return reading_->layers.HasVariable(*node_); }
  [[nodiscard]] model::Place place() const;

  [[nodiscard]] std::vector<Key> Items() const;
  // The members of a map whose keys the user chooses.
  [[nodiscard]] std::vector<Key> Entries() const;

  // Each returns whether it has read a value.
  bool Read(bool& out) const;
  bool Read(double& out) const;
  bool Read(std::string& out, Form form = Form::kText) const;
  bool Read(std::vector<std::string>& out, Form form = Form::kNonEmpty) const;
  // Sorted, without repeats.
  bool ReadSet(std::vector<std::string>& out, Form form) const;
  bool Read(model::Duration& out, model::Duration min = model::Duration(1),
            model::Duration max = std::chrono::hours(24)) const;
  // The content of the file that this names.
  bool ReadFile(std::string& out, bool follow = true) const;

  template <std::integral T>
  bool Read(T& out, int64_t min, int64_t max = std::numeric_limits<T>::max()) const {
    const std::optional<int64_t> value = Integer(min, max);
    if (value) out = static_cast<T>(*value);
    return value.has_value();
  }

  template <typename T, typename... Limits>
  bool Read(std::optional<T>& out, Limits... limits) const {
    T value{};
    if (!Read(value, limits...)) return false;
    out = std::move(value);
    return true;
  }

  // One of the words, in any case.
  template <typename T>
  bool Choose(T& out, std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string_view> words;
    for (const auto& choice : choices) words.push_back(choice.first);
    const std::optional<size_t> index = IndexIn(words);
    if (index) out = choices.begin()[*index].second;
    return index.has_value();
  }
  bool ChooseWord(std::string& out, const std::vector<std::string_view>& words) const;

  // Returns false.
  bool Fail(std::string_view message) const;
  void Warn(std::string_view message) const;
  // Warns, if this is present, that it has no effect.
  void Ignore(std::string_view reason) const;
  // Keeps the members of this map that were not asked for from being called unknown.
  void Skip() const { reading_->visits.erase(node_); }

 private:
  Key(const model::Node& node, std::string path, int line, ConfigReading& reading);

  [[nodiscard]] std::optional<int64_t> Integer(int64_t min, int64_t max) const;
  [[nodiscard]] std::optional<size_t> IndexIn(const std::vector<std::string_view>& words) const;
  [[nodiscard]] model::Fault FaultOf(std::string_view message) const;

  const model::Node* node_;
  std::string path_;
  // Of the nearest ancestor, if this is absent.
  int line_;
  ConfigReading* reading_;
};

// "250ms", "1h 30m", "2 days". What is left of a millisecond is rounded up.
std::optional<model::Duration> ParseDuration(std::string_view text);

}  // namespace cuttle::source
