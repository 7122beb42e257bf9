#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "filters/sdk/cuttle_sdk.h"
#include "filters/variables/escape.h"
#include "filters/variables/text.h"

namespace re2 {
class RE2;
}

namespace cuttle::filters::variables {

// The variables of one request, during one hook. Making one costs nothing.
//
//   Scope scope(x);
//   const std::string url = scope.Expand(url_);
//   if (scope.interrupted()) return scope.Interruption();
//
// Values hold whatever the client sent, so escape them for where they go. What is set stays in the
// scope until Commit. A hook that has had to yield can therefore start again in OnResume.
class Scope {
 public:
  explicit Scope(sdk::Exchange x) : x_(x) {}

  // The result may be in `buffer`. It lasts as long as that, `text` and the hook, or until Commit.
  std::string_view Expand(const Text& text, std::string& buffer) {
    const std::optional<std::string_view> constant = text.constant();
    return constant ? *constant : Join(text, buffer);
  }
  std::string Expand(const Text& text);
  std::string_view ValueOf(const Text::Part& part, std::string& buffer);

  // Sets the groups, or clears them if `regex` is not found. It may have to yield.
  bool Search(const re2::RE2& regex, std::string_view subject);
  // `attribute` has its prefix.
  void Set(std::string_view attribute, std::string_view value);
  // Passes the variables and the groups on to later hooks.
  void Commit();

  // $uri and $args. Changing them here does not change the request.
  DecodedPath& uri();
  std::string& args();

  // Once this is true, results are void, and the hook must return Interruption().
  [[nodiscard]] bool interrupted() const { return state_ != State::kRunning; }
  // Its values have grown too long. Nothing else interrupts a scope that has not searched.
  [[nodiscard]] bool overflowed() const { return state_ == State::kOverflowed; }
  [[nodiscard]] sdk::Verdict Interruption() const;

 private:
  enum class State : uint8_t { kRunning, kYielded, kOverflowed, kTooCostly };

  std::string_view Join(const Text& text, std::string& buffer);
  std::string_view Read(const Text::Part& part, std::string& buffer);
  // In built_in.cc.
  std::string_view ReadBuiltIn(const Text::Part& part, std::string& buffer);
  [[nodiscard]] std::string_view Group(int number) const;
  void CountBytes(size_t bytes);
  bool MayWork(size_t steps);

  const sdk::Exchange x_;
  State state_ = State::kRunning;
  size_t bytes_ = 0;
  size_t steps_ = 0;
  bool has_turn_ = false;
  std::optional<DecodedPath> uri_;
  std::optional<std::string> args_;
  // Each group's size and then its text. Unset: as an earlier hook has left them.
  std::optional<std::string> groups_;
  std::vector<std::pair<std::string, std::string>> assigned_;
};

}  // namespace cuttle::filters::variables
