#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/variables/config.h"

namespace cuttle::filters::headers {

enum class Side : uint8_t { kRequest, kResponse };

// One item of `request` or `response`.
class Edit {
 public:
  Edit(const ConfigReader& in, Side side);

  // The value to apply, which may be in `buffer`. Nothing if the edit is skipped.
  std::optional<std::string_view> Evaluate(sdk::Exchange x, variables::Scope& scope,
                                           std::string& buffer) const;
  // False if the request must fail.
  [[nodiscard]] bool Apply(sdk::Exchange x, std::string_view value) const;

 private:
  enum class Action : uint8_t { kSet, kAdd, kRemove, kHide };

  void ReadResponseKeys(const ConfigReader& in);
  [[nodiscard]] bool FitsResponse(sdk::Exchange x) const;

  Side side_;
  Action action_;
  std::string name_;
  bool is_prefix_ = false;
  bool is_host_ = false;
  variables::Text value_;
  variables::Conditions when_;
  std::vector<int> statuses_;
  std::vector<std::string> content_types_;
  std::optional<int64_t> seconds_from_now_;
};

}  // namespace cuttle::filters::headers
