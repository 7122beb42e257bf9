#include "agent/cli/completion.h"

#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"

namespace cuttle::cli {
namespace {

// $0 is the verbs, $1 the cases for a flag's value, and $2 those for a verb's own words.
constexpr std::string_view kBash = R"sh(_cuttle() {
  local IFS=$$' \n' word=$${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words='$0 --help --version'
  else
    case "$${COMP_WORDS[1]} $${COMP_WORDS[COMP_CWORD - 1]}" in
$1      *)
        case $${COMP_WORDS[1]} in
$2        esac
        ;;
    esac
  fi
  COMPREPLY=($$(compgen -W "$$words" -- "$$word"))
}
complete -o default -F _cuttle cuttle
)sh";

// With their dashes. None for a positional argument.
std::vector<std::string> NamesOf(const CLI::Option& flag) {
  std::vector<std::string> names;
  for (const std::string& name : flag.get_snames()) names.push_back("-" + name);
  for (const std::string& name : flag.get_lnames()) names.push_back("--" + name);
  return names;
}

// From the type as the help shows it, such as "FORMAT:{text,json}".
std::vector<std::string> ChoicesOf(const CLI::Option& flag) {
  const std::string type = flag.get_type_name();
  const size_t brace = type.find('{');
  if (brace == std::string::npos) return {};
  return absl::StrSplit(type.substr(brace + 1, type.find('}') - brace - 1), ',');
}

// With no words to offer, the shell falls back on the names of files.
std::string BashScript(const CLI::App& app) {
  std::vector<std::string> verbs;
  std::string values;
  std::string own;
  for (const CLI::App* verb : app.get_subcommands({})) {
    verbs.push_back(verb->get_name());
    std::vector<std::string> words;
    for (const CLI::Option* flag : verb->get_options()) {
      const std::vector<std::string> names = NamesOf(*flag);
      const std::vector<std::string> offered = names.empty() ? ChoicesOf(*flag) : names;
      words.insert(words.end(), offered.begin(), offered.end());
      if (flag->get_expected_min() == 0) continue;
      for (const std::string& name : names) {
        absl::SubstituteAndAppend(&values, "      '$0 $1') words='$2' ;;\n", verb->get_name(), name,
                                  absl::StrJoin(ChoicesOf(*flag), " "));
      }
    }
    absl::SubstituteAndAppend(&own, "          $0) words='$1' ;;\n", verb->get_name(),
                              absl::StrJoin(words, " "));
  }
  return absl::Substitute(kBash, absl::StrJoin(verbs, " "), values, own);
}

std::string FishScript(const CLI::App& app) {
  const auto quoted = [](std::string_view text) {
    return absl::StrCat("'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
  };
  std::string script = "complete -c cuttle -f\n";
  for (const CLI::App* verb : app.get_subcommands({})) {
    absl::StrAppend(&script, "complete -c cuttle -n __fish_use_subcommand -a ", verb->get_name(),
                    " -d ", quoted(verb->get_description()), "\n");
    for (const CLI::Option* flag : verb->get_options()) {
      absl::StrAppend(&script, "complete -c cuttle -n '__fish_seen_subcommand_from ",
                      verb->get_name(), "'");
      for (const std::string& name : flag->get_snames()) absl::StrAppend(&script, " -s ", name);
      for (const std::string& name : flag->get_lnames()) absl::StrAppend(&script, " -l ", name);
      if (flag->get_expected_min() > 0 && !NamesOf(*flag).empty()) {
        const std::string type = flag->get_type_name();
        script += type == "FILE" || type == "PATH" || type == "DIR" ? " -r -F" : " -x";
      }
      if (const std::vector<std::string> choices = ChoicesOf(*flag); !choices.empty())
        absl::StrAppend(&script, " -a ", quoted(absl::StrJoin(choices, " ")));
      absl::StrAppend(&script, " -d ", quoted(flag->get_description()), "\n");
    }
  }
  return script;
}

}  // namespace

std::string CompletionScript(std::string_view shell, const CLI::App& app) {
  if (shell == "fish") return FishScript(app);
  return (shell == "zsh" ? "autoload -Uz bashcompinit && bashcompinit\n" : "") + BashScript(app);
}

}  // namespace cuttle::cli
