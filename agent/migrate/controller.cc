#include "agent/migrate/controller.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace cuttle::migrate {
namespace {

std::vector<std::string> CommandLine(const model::Node& container, const std::string& ns) {
  std::vector<std::pair<std::string, std::string>> variables;
  for (const model::Node& entry : container["env"].children) {
    const bool is_ns = entry["valueFrom"]["fieldRef"]["fieldPath"].text == "metadata.namespace";
    variables.emplace_back(absl::StrCat("$(", entry["name"].text, ")"),
                           is_ns ? ns : entry["value"].text);
  }
  std::vector<std::string> words;
  for (const char* list : {"command", "args"}) {
    for (const model::Node& word : container[list].children) {
      words.push_back(absl::StrReplaceAll(word.text, variables));
    }
  }
  return words;
}

}  // namespace

std::string_view Controller::Argument(std::string_view flag, std::string_view fallback) const {
  const auto found = arguments.find(flag);
  return found == arguments.end() ? fallback : found->second;
}

std::optional<Controller> ReadController(std::string_view kind, const model::Node& workload) {
  const model::Node& metadata = workload["metadata"];
  const std::string ns =
      metadata["namespace"].text.empty() ? "default" : metadata["namespace"].text;
  for (const model::Node& container : workload["spec"]["template"]["spec"]["containers"].children) {
    const std::vector<std::string> words = CommandLine(container, ns);
    if (std::ranges::none_of(words, [](const std::string& word) {
          return word.ends_with("/nginx-ingress-controller") ||
                 word.starts_with("--controller-class=k8s.io/");
        })) {
      continue;
    }
    Controller controller{.name = absl::StrCat(kind, " ", ns, "/", metadata["name"].text)};
    for (size_t i = 0; i < words.size(); ++i) {
      std::string_view word = words[i];
      if (!absl::ConsumePrefix(&word, "--")) continue;
      std::pair<std::string, std::string> flag = absl::StrSplit(word, absl::MaxSplits('=', 1));
      if (flag.first == word) {
        flag.second =
            i + 1 < words.size() && !words[i + 1].starts_with('-') ? words[i + 1] : "true";
      }
      controller.arguments[flag.first] = std::move(flag.second);
    }
    return controller;
  }
  return std::nullopt;
}

}  // namespace cuttle::migrate
