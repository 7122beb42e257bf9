#include "common/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace cuttle {
namespace {

constexpr size_t kMaxSize = size_t{64} << 20;

absl::Status Failure(std::string_view verb, const std::filesystem::path& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", verb, " ", path.native()));
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return Failure("read", path);
  const absl::Cleanup closer = [fd] { close(fd); };

  std::string content;
  std::array<char, 16384> buffer;
  while (content.size() <= kMaxSize) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count < 0) return Failure("read", path);
    if (count == 0) return content;
    content.append(buffer.data(), count);
  }
  return absl::OutOfRangeError(absl::StrCat(path.native(), " is larger than the limit of 64 MiB"));
}

absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path) {
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  absl::StatusOr<std::string> text = DecodeText(bytes);
  if (text.ok()) return text;
  return absl::InvalidArgumentError(absl::StrCat(path.native(), ":", text.status().message()));
}

absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view content, mode_t mode) {
  std::string temporary = path.parent_path() / ("." + path.filename().native() + ".XXXXXX");
  const int fd = mkostemp(temporary.data(), O_CLOEXEC);
  if (fd < 0) return Failure("write", path);
  const absl::Cleanup closer = [fd] { close(fd); };
  absl::Cleanup remover = [&temporary] { unlink(temporary.c_str()); };

  while (!content.empty()) {
    const ssize_t count = write(fd, content.data(), content.size());
    if (count < 0) return Failure("write", path);
    content.remove_prefix(count);
  }
  if (fchmod(fd, mode) != 0 || fsync(fd) != 0 || rename(temporary.c_str(), path.c_str()) != 0) {
    return Failure("write", path);
  }
  std::move(remover).Cancel();
  return absl::OkStatus();
}

}  // namespace cuttle
