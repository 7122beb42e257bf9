#pragma once

#include <string>
#include <utility>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/forward_auth/question.h"
#include "filters/variables/scope.h"

namespace cuttle::filters::forward_auth {

// The keys "method", "target" and "setHeaders", which shape a subrequest.
class QuestionEdits {
 public:
  explicit QuestionEdits(const ConfigReader& in);

  // No variable can change the host that is asked.
  void Apply(variables::Scope& scope, Question& question) const;

 private:
  std::string method_;
  variables::Text target_;
  std::vector<std::pair<std::string, variables::Text>> headers_;
};

}  // namespace cuttle::filters::forward_auth
