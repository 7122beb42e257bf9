#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/variables/config.h"

// Steps with the meaning that nginx's rewrite module gives them. Running them changes only a scope
// and an Outcome, which the filter then carries out.
namespace cuttle::filters::transform {

struct Answer {
  int status = 0;
  std::string text;
  std::optional<std::string> location;
};

struct Outcome {
  // The scope's $uri is new, and so may its $args be.
  bool rewritten = false;
  bool args_set = false;
  // A rewrite came after the last `break`.
  bool routes_again = false;
  std::optional<Answer> answer;
};

// Whether the list goes on.
enum class Flow : uint8_t { kNext, kEnd };

class Rewrite {
 public:
  explicit Rewrite(const ConfigReader& in);

  Flow Run(sdk::Exchange x, variables::Scope& scope, Outcome& outcome) const;

 private:
  enum class Flag : uint8_t { kNone, kLast, kBreak, kRedirect, kPermanent };

  [[nodiscard]] bool redirects() const { return flag_ >= Flag::kRedirect; }

  std::shared_ptr<const re2::RE2> regex_;
  Flag flag_;
  // `to`, either side of its first '?'.
  variables::Text path_;
  std::optional<variables::Text> query_;
  bool keeps_query_ = true;
};

class Steps {
 public:
  // `may_refuse` is the config's `guard`.
  Steps(const ConfigReader& in, std::string_view key, bool may_refuse, bool nested = false);

  [[nodiscard]] bool empty() const;
  Flow Run(sdk::Exchange x, variables::Scope& scope, Outcome& outcome) const;

 private:
  struct Step;

  std::shared_ptr<const std::vector<Step>> steps_;
};

}  // namespace cuttle::filters::transform
