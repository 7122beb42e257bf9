#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/json.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters {

// Why a URL for which HasPlaceholder is true is refused.
inline constexpr std::string_view kNoPlaceholders =
    "has a placeholder, but is used exactly as written (write out the value, or write a literal "
    "'$' as %24 and '{' as %7B)";

// Reads one object of a filter's config. A getter never fails: it notes the first fault, with the
// path of its key, and gives the default. So read everything, then ask once:
//
//   ConfigReader in(config, json);
//   in.Require("url");
//   filter->url_ = in.Url("url");
//   filter->size_ = in.Object("cache").Int("size", 1000, 1, 100'000);
//   return in.Finish() ? std::move(filter) : nullptr;
//
// A key that no getter has asked for is a fault. A key whose value is null counts as absent.
class ConfigReader {
 public:
  using Milliseconds = std::chrono::milliseconds;

  // Only a test sets it, to compare the default of each key that is read with the schema's.
  static inline void (*on_default)(const std::string& path, std::string_view value) = nullptr;

  ConfigReader(sdk::Config config, std::string_view json);

  // Reports the first fault of the whole config, and returns whether there was none.
  [[nodiscard]] bool Finish() const;
  // Whether no fault has been noted so far.
  [[nodiscard]] bool ok() const;
  // Notes "PATH.key: why". With an empty key, the fault is this object's.
  void Fail(std::string_view key, std::string_view why) const;

  // Adds to a sum over the whole config, for a limit on all of its parts together, and returns
  // that.
  [[nodiscard]] int64_t Tally(int64_t amount) const;

  [[nodiscard]] bool Has(std::string_view key) const { return !(*json_)[key].is_null(); }
  void Require(std::string_view key) const;

  [[nodiscard]] bool Bool(std::string_view key, bool fallback) const;
  [[nodiscard]] int64_t Int(std::string_view key, int64_t fallback, int64_t min, int64_t max) const;
  // "250ms", "1h30m".
  [[nodiscard]] Milliseconds Duration(std::string_view key, Milliseconds fallback, Milliseconds min,
                                      Milliseconds max) const;
  [[nodiscard]] std::string String(std::string_view key, std::string_view fallback = "") const;
  [[nodiscard]] std::vector<std::string> Strings(std::string_view key,
                                                 std::vector<std::string> fallback = {}) const;
  // In lower case. "" is allowed, and means none.
  [[nodiscard]] std::string HeaderName(std::string_view key, std::string_view fallback = "") const;
  [[nodiscard]] std::vector<std::string> HeaderNames(std::string_view key,
                                                     std::vector<std::string> fallback = {}) const;
  [[nodiscard]] std::string HeaderValue(std::string_view key, std::string_view fallback = "") const;
  // http or https, with no placeholder. Empty if the key is absent.
  [[nodiscard]] std::string Url(std::string_view key) const;
  // The value of the credential that the key names, which must exist and not be empty. It lasts as
  // long as the config. Empty if the key is absent.
  [[nodiscard]] std::string_view Credential(std::string_view key) const;
  // The same for a key, token or password, less what an editor or `echo` adds to the file that a
  // Secret is made from.
  [[nodiscard]] std::string TextCredential(std::string_view key) const;

  // The first choice is the default.
  template <typename T>
  [[nodiscard]] T Enum(std::string_view key,
                       std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string_view> words;
    for (const auto& choice : choices) words.push_back(choice.first);
    return choices.begin()[Choose(key, words)].second;
  }

  // An absent object reads as an empty one.
  [[nodiscard]] ConfigReader Object(std::string_view key) const;
  [[nodiscard]] std::vector<ConfigReader> Objects(std::string_view key) const;
  // This object's keys, for when they are the user's to choose.
  [[nodiscard]] std::vector<std::string> Keys() const;
  // The value as it is, unchecked. It lasts as long as any reader of this config.
  [[nodiscard]] const json::Node& Raw(std::string_view key) const;

 private:
  struct Document;

  ConfigReader(std::shared_ptr<Document> document, const json::Node& json, std::string path);

  void Enter(const json::Node& json);
  void TellDefault(std::string_view key, std::string_view value) const;
  [[nodiscard]] std::string PathOf(std::string_view key) const;
  [[nodiscard]] size_t Choose(std::string_view key,
                              const std::vector<std::string_view>& words) const;

  std::shared_ptr<Document> document_;
  const json::Node* json_ = nullptr;
  std::string path_;
};

// Gives a filter the Create() that the SDK calls, if its constructor takes a config and its reader.
template <typename Filter>
class Configured {
 public:
  static std::unique_ptr<Filter> Create(sdk::Config config, std::string_view json) {
    const ConfigReader in(config, json);
    auto filter = std::make_unique<Filter>(config, in);
    return in.Finish() ? std::move(filter) : nullptr;
  }

 private:
  friend Filter;
  Configured() = default;
};

}  // namespace cuttle::filters
