#include "agent/cli/completion.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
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

// With no words to offer, the shell falls back on the names of files.
std::string BashScript(const std::vector<Verb>& verbs) {
  std::vector<std::string_view> names;
  std::string values;
  std::string own;
  for (const Verb& verb : verbs) {
    names.push_back(verb.name);
    std::vector<std::string> words;
    for (const Verb::Flag& flag : verb.flags) {
      const std::vector<std::string>& offered = flag.names.empty() ? flag.choices : flag.names;
      words.insert(words.end(), offered.begin(), offered.end());
      if (!flag.takes_value) continue;
      for (const std::string& name : flag.names) {
        absl::SubstituteAndAppend(&values, "      '$0 $1') words='$2' ;;\n", verb.name, name,
                                  absl::StrJoin(flag.choices, " "));
      }
    }
    absl::SubstituteAndAppend(&own, "          $0) words='$1' ;;\n", verb.name,
                              absl::StrJoin(words, " "));
  }
  return absl::Substitute(kBash, absl::StrJoin(names, " "), values, own);
}

std::string FishScript(const std::vector<Verb>& verbs) {
  const auto quoted = [](std::string_view text) {
    return absl::StrCat("'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
  };
  std::string script = "complete -c cuttle -f\n";
  for (const Verb& verb : verbs) {
    absl::StrAppend(&script, "complete -c cuttle -n __fish_use_subcommand -a ", verb.name, " -d ",
                    quoted(verb.help), "\n");
    for (const Verb::Flag& flag : verb.flags) {
      absl::StrAppend(&script, "complete -c cuttle -n '__fish_seen_subcommand_from ", verb.name,
                      "'");
      for (const std::string& name : flag.names) {
        absl::StrAppend(&script,
                        name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1));
      }
      if (flag.takes_value && !flag.names.empty()) script += flag.takes_path ? " -r -F" : " -x";
      if (!flag.choices.empty())
        absl::StrAppend(&script, " -a ", quoted(absl::StrJoin(flag.choices, " ")));
      absl::StrAppend(&script, " -d ", quoted(flag.help), "\n");
    }
  }
  return script;
}

}  // namespace

std::string CompletionScript(std::string_view shell, const std::vector<Verb>& verbs) {
  if (shell == "fish") return FishScript(verbs);
  return (shell == "zsh" ? "autoload -Uz bashcompinit && bashcompinit\n" : "") + BashScript(verbs);
}

}  // namespace cuttle::cli
