#pragma once

#include <string>
#include <string_view>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

// Scripts that teach a shell our verbs and flags. Pure.
namespace cuttle::cli {

// `shell` is bash, zsh or fish.
std::string CompletionScript(std::string_view shell, const CLI::App& app);

}  // namespace cuttle::cli
