#include "filters/basic_auth/password_file.h"

#include <crypt.h>
#include <openssl/mem.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cuttle::filters::basic_auth {
namespace {

// Each step doubles the time, and this one takes about a second.
constexpr int kMaxCost = 14;

// The cost of "$2y$10$" and 53 characters. Zero for anything else.
int BcryptCost(std::string_view hash) {
  const auto is_base64 = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '/'; };
  if (hash.size() != 60 || !hash.starts_with("$2") || !absl::StrContains("aby", hash[2]) ||
      hash[3] != '$' || !absl::ascii_isdigit(hash[4]) || !absl::ascii_isdigit(hash[5]) ||
      hash[6] != '$' || !std::ranges::all_of(hash.substr(7), is_base64)) {
    return 0;
  }
  return (hash[4] - '0') * 10 + (hash[5] - '0');
}

}  // namespace

absl::StatusOr<PasswordFile> PasswordFile::Parse(std::string_view text) {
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
    const int cost = BcryptCost(fields[1]);
    if (cost < 4) return fault("has no bcrypt hash. Make one with htpasswd -B");
    if (cost > kMaxCost) return fault(absl::StrCat("has a bcrypt cost above ", kMaxCost));
    if (!file.positions_.emplace(fields[0], file.hashes_.size()).second) {
      return fault("repeats a user");
    }
    file.hashes_.emplace_back(fields[1]);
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

  const auto scratch = std::make_unique<crypt_data>();
  const char* const result =
      crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof *scratch);
  const bool equal = result != nullptr && std::strlen(result) == hash.size() &&
                     CRYPTO_memcmp(result, hash.data(), hash.size()) == 0;
  // bcrypt would take a NUL for the password's end.
  return known && equal && !absl::StrContains(password, '\0');
}

}  // namespace cuttle::filters::basic_auth
