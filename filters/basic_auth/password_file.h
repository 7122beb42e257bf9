#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "filters/auth/digest.h"

namespace cuttle::filters::basic_auth {

// The content of an htpasswd file. Immutable, so threads share it.
class PasswordFile {
 public:
  // An error gives the line's number, and nothing of its text. `legacy` takes what nginx does:
  // weak hashes, and of several lines for one user the first.
  static absl::StatusOr<PasswordFile> Parse(std::string_view text, bool legacy);

  [[nodiscard]] std::vector<std::string_view> users() const;

  // With bcrypt it takes tens of milliseconds, whether or not there is such a user.
  [[nodiscard]] bool Accepts(std::string_view user, const std::string& password) const;

 private:
  absl::flat_hash_map<std::string, size_t> positions_;
  std::vector<std::string> hashes_;
  auth::Digest digest_ = {};
};

}  // namespace cuttle::filters::basic_auth
