#pragma once

#include <string_view>

// What is stamped into a program when it is linked. See tools/build/status.
namespace cuttle {

// This build's own.
extern const std::string_view kVersion;

// The image that the operator deploys.
extern const std::string_view kRegistry;
extern const std::string_view kImagePath;
extern const std::string_view kDeployVersion;

}  // namespace cuttle
