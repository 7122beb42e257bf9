#pragma once

#include <string>
#include <string_view>
#include <vector>

// Scripts that teach a shell our verbs and flags. Pure.
namespace cuttle::cli {

struct Verb {
  struct Flag {
    // With their dashes. None for a positional argument.
    std::vector<std::string> names;
    std::string help;
    bool takes_value = false;
    bool takes_path = false;
    std::vector<std::string> choices;
  };

  std::string name;
  std::string help;
  std::vector<Flag> flags;
};

// `shell` is bash, zsh or fish.
std::string CompletionScript(std::string_view shell, const std::vector<Verb>& verbs);

}  // namespace cuttle::cli
