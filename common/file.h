#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

// Small files, whole. An error names the path. Any thread may call these.
namespace cuttle {

// NotFound if there is no such file.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// The same, through DecodeText.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

// A reader sees the old content or the new, and never a mode wider than `mode`.
absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view content, mode_t mode);

}  // namespace cuttle
