#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/model/document.h"

// The two parsers behind document.h, and what they share. Their input is valid UTF-8.
namespace cuttle::model {

absl::StatusOr<std::vector<LenientDocument>> ParseYamlStream(const std::string& text);
absl::StatusOr<std::vector<LenientDocument>> ParseJsonStream(std::string_view text);

absl::Status ErrorAt(int line, std::string_view message);
absl::Status TooDeep(int line);
absl::Status TooManyValues(int line);
absl::Status CheckKeysDiffer(const Node& map);

// A whole number becomes an integer, as it would on its way through kubectl.
void SetNumber(double value, Node& node);

}  // namespace cuttle::model
