#include "filters/basic_auth/password_file.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "filters/basic_auth/password_hash.h"

namespace cuttle::filters::basic_auth {

absl::StatusOr<PasswordFile> PasswordFile::Parse(std::string_view text, bool legacy) {
  PasswordFile file;
  file.digest_ = auth::DigestOf({text});
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    const auto fault = [&](std::string_view why) {
      return absl::InvalidArgumentError(absl::StrCat("line ", number, " ", why));
    };
    // A third field is a comment.
    const std::vector<std::string_view> fields = absl::StrSplit(line, ':');
    if (fields.size() < 2 || fields[0].empty()) return fault("is not user:hash");
    if (const absl::Status status = CheckHash(fields[1], legacy); !status.ok()) {
      return fault(status.message());
    }
    if (file.positions_.emplace(fields[0], file.hashes_.size()).second) {
      file.hashes_.emplace_back(fields[1]);
    } else if (!legacy) {
      return fault("repeats a user");
    }
  }
  if (file.hashes_.empty()) return absl::InvalidArgumentError("has no users");
  return file;
}

std::vector<std::string_view> PasswordFile::users() const {
  std::vector<std::string_view> users;
  users.reserve(positions_.size());
  for (const auto& entry : positions_) users.emplace_back(entry.first);
  return users;
}

bool PasswordFile::Accepts(std::string_view user, const std::string& password) const {
  // An unknown name borrows the hash of a user, always the same one and one that nobody can
  // predict. So it looks like a user even where the file mixes costs.
  const auth::Digest choice =
      auth::DigestOf({{reinterpret_cast<const char*>(digest_.data()), digest_.size()}, user});
  size_t decoy = 0;
  std::memcpy(&decoy, choice.data(), sizeof decoy);
  const auto found = positions_.find(user);
  const bool known = found != positions_.end();
  const std::string& hash = hashes_[known ? found->second : decoy % hashes_.size()];
  return HashMatches(hash, password) && known;
}

}  // namespace cuttle::filters::basic_auth
