// Sets variables, and edits the headers of requests and responses with them.

#include <optional>
#include <string>
#include <vector>

#include "absl/container/fixed_array.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/headers/edit.h"

namespace cuttle::filters::headers {
namespace {

constexpr size_t kMaxItems = 256;

class Headers : public Configured<Headers> {
 public:
  struct State {
    bool variables_set = false;
  };

  Headers(sdk::Config /*config*/, const ConfigReader& in) {
    for (const ConfigReader& item : variables::ReadList(in, "variables", kMaxItems)) {
      if (variables_.emplace_back(item).sets_args())
        item.Fail("name", "only `transform` sets args");
    }
    for (const ConfigReader& item : variables::ReadList(in, "request", kMaxItems)) {
      request_.emplace_back(item, Side::kRequest);
    }
    for (const ConfigReader& item : variables::ReadList(in, "response", kMaxItems)) {
      response_.emplace_back(item, Side::kResponse);
    }
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const { return Run(x, request_); }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool /*end*/) const {
    return response_.empty() ? sdk::kContinue : Run(x, response_);
  }

  sdk::Verdict OnResume(sdk::Exchange x) const {
    return Run(x, x.at_response() ? response_ : request_);
  }

 private:
  struct Value {
    std::optional<std::string_view> text;
    std::string buffer;
  };

  // All values come first, so that each reads the headers as they arrived.
  [[nodiscard]] sdk::Verdict Run(sdk::Exchange x, const std::vector<Edit>& edits) const {
    variables::Scope scope(x);
    // The response is the first to come here if an earlier filter has answered.
    const bool sets_variables = !variables_.empty() && !x.state<State>().variables_set;
    if (sets_variables) {
      for (const variables::Assignment& variable : variables_) variable.Apply(scope);
    }
    absl::FixedArray<Value, 16> values(edits.size());
    for (size_t i = 0; i < edits.size(); ++i) {
      values[i].text = edits[i].Evaluate(x, scope, values[i].buffer);
    }
    if (scope.interrupted()) return scope.Interruption();

    for (size_t i = 0; i < edits.size(); ++i) {
      if (values[i].text && !edits[i].Apply(x, *values[i].text)) return sdk::kFail;
    }
    scope.Commit();
    if (sets_variables) x.state<State>().variables_set = true;
    return sdk::kContinue;
  }

  std::vector<variables::Assignment> variables_;
  std::vector<Edit> request_;
  std::vector<Edit> response_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Headers>(host); }

}  // namespace cuttle::filters::headers
