#include "agent/source/config_layers.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/model/octopus.h"
#include "agent/source/toml.h"
#include "common/text.h"
#include "re2/re2.h"

namespace cuttle::source {
namespace {

using model::Node;

constexpr std::string_view kUnsetWord = "cuttle_unset_variable_";
// A shorter value would be found by chance.
constexpr size_t kMinSecretSize = 8;

struct Substituted {
  // The line of the file that a line of `text` came from.
  [[nodiscard]] int LineOf(int line) const {
    return lines[std::clamp<size_t>(line, 1, lines.size()) - 1];
  }

  std::string text;
  // For each line of `text`, the line that it came from.
  std::vector<int> lines;
  // The lines that took something from the environment.
  std::set<int> changed;
  std::set<std::string> long_values;
  // The name of a variable that is set but empty, by line. ${NAME:-} allows that, and is not here.
  std::map<int, std::string> empty;
  // For each variable that is not set, by the word that stands for it in `text`.
  std::vector<std::pair<std::string, model::Fault>> unset;
};

// Stops replacing once the text is over the limit on a file.
Substituted Substitute(std::string_view text) {
  static constexpr LazyRE2 kVariable = {R"((\$\{([A-Za-z_]\w*)(:-[^}]*)?\}))"};
  Substituted result;
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    const size_t start = result.text.size();
    ++number;
    std::string_view whole;
    std::string name;
    std::string_view fallback;
    while (result.text.size() <= model::kMaxFileBytes &&
           RE2::PartialMatch(line, *kVariable, &whole, &name, &fallback)) {
      result.text.append(line.data(), whole.data());
      line.remove_prefix(whole.data() + whole.size() - line.data());
      if (const char* value = std::getenv(name.c_str())) {
        result.text += value;
        result.changed.insert(number);
        if (std::string_view(value).size() >= kMinSecretSize) result.long_values.emplace(value);
        if (*value == '\0' && fallback != ":-") result.empty.emplace(number, name);
      } else if (!fallback.empty()) {
        result.text += fallback.substr(2);
      } else {
        // Only the parser can tell whether it is in a comment, where it does no harm.
        const std::string word = absl::StrCat(kUnsetWord, result.unset.size(), "_");
        result.text += word;
        result.unset.emplace_back(
            word, model::Fault{.line = number,
                               .message = absl::StrCat("the variable ", name,
                                                       " is not set. Set it, or write ${", name,
                                                       ":-fallback}.")});
      }
    }
    absl::StrAppend(&result.text, line, "\n");
    const auto added = std::ranges::count(std::string_view(result.text).substr(start), '\n');
    result.lines.insert(result.lines.end(), added, number);
  }
  result.text.pop_back();
  return result;
}

void CollectUnset(const Node& node, absl::flat_hash_set<std::string_view>& words) {
  static const RE2* const kWord = new RE2(absl::StrCat("(", kUnsetWord, R"(\d+_))"));
  for (std::string_view text : {std::string_view(node.key), std::string_view(node.text)}) {
    for (std::string_view word; RE2::FindAndConsume(&text, *kWord, &word);) words.insert(word);
  }
  for (const Node& child : node.children) CollectUnset(child, words);
}

// A key without a value counts as absent, so an empty variable could turn a guard off.
void RefuseEmptied(const Node& node, const Substituted& source, std::vector<model::Fault>& faults) {
  for (const Node& child : node.children) {
    RefuseEmptied(child, source, faults);
    if (!child.is_null()) continue;
    const auto found = source.empty.find(source.LineOf(child.line));
    if (found == source.empty.end()) continue;
    const auto& [line, name] = *found;
    faults.push_back(
        {.line = line,
         .field = child.key,
         .message = absl::StrCat("the variable ", name, " is empty. Give it a value, or write ${",
                                 name, ":-} if the key may be left out.")});
  }
}

// toml++ quotes the text that it stumbles on, and that may be a secret which lacks its quotes.
std::string WithoutInput(std::string message) {
  static constexpr LazyRE2 kTomlDetail = {"^(invalid TOML: .*?)(, saw '.*|: '.*)"};
  static constexpr LazyRE2 kPunctuation = {R"(, saw '(\W|\\u\w{4})'$)"};
  if (!RE2::PartialMatch(message, *kPunctuation)) RE2::Replace(&message, *kTomlDetail, "\\1");
  return message;
}

// From an error that reads "LINE: what".
model::Fault ToFault(const absl::Status& error) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(error.message(), absl::MaxSplits(": ", 1));
  model::Fault fault;
  const bool numbered = absl::SimpleAtoi(parts.first, &fault.line);
  fault.message = WithoutInput(std::string(numbered ? parts.second : error.message()));
  return fault;
}

absl::StatusOr<Node> Parse(std::string_view file, std::string_view text) {
  if (absl::EndsWithIgnoreCase(file, ".toml")) return ParseToml(text);
  ABSL_ASSIGN_OR_RETURN(std::vector<Node> documents, model::ParseDocuments(text));
  if (documents.empty()) return Node{.type = Node::Type::kMap};
  const auto refuse = [](const Node& at, std::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(at.line, ": ", why));
  };
  Node& root = documents.front();
  if (root.Find("apiVersion") != nullptr && root.Find("kind") != nullptr) {
    return refuse(root, "this is a manifest, not a config file. Pass it with --manifests.");
  }
  if (root.type == Node::Type::kList) {
    return refuse(root, "must be a map of keys to values. If it is TOML, end its name in .toml.");
  }
  if (documents.size() > 1) return refuse(documents[1], "a config file is one document.");
  if (root.type != Node::Type::kMap) return refuse(root, "must be a map of keys to values.");
  return std::move(root);
}

void Shift(Node& node, int offset) {
  node.line += offset;
  for (Node& child : node.children) Shift(child, offset);
}

void MergeByName(Node& base, Node later) {
  absl::flat_hash_map<std::string, size_t> earlier;
  for (size_t i = 0; i < base.children.size(); ++i)
    earlier.emplace(base.children[i]["name"].text, i);
  for (Node& item : later.children) {
    // A name that `later` repeats is kept twice, for the decoder to report.
    if (const auto same = earlier.extract(item["name"].text)) {
      base.children[same.mapped()] = std::move(item);
    } else {
      base.children.push_back(std::move(item));
    }
  }
}

std::set<std::string> MethodsOf(const Node& route) {
  std::set<std::string> methods;
  for (const Node& method : route["methods"].children) methods.insert(method.text);
  if (methods.empty()) return {model::kDefaultMethods.begin(), model::kDefaultMethods.end()};
  return methods;
}

// Returns whether `route` has any method left.
bool TakeMethods(const std::set<std::string>& taken, Node& route) {
  const std::set<std::string> had = MethodsOf(route);
  Node left{.type = Node::Type::kList, .line = route.line, .key = "methods"};
  for (const std::string& method : had) {
    if (taken.contains(method)) continue;
    left.children.push_back({.type = Node::Type::kString, .line = route.line, .text = method});
  }
  if (left.children.size() == had.size()) return true;
  if (left.children.empty()) return false;
  std::erase_if(route.children, [](const Node& member) { return member.key == "methods"; });
  route.children.push_back(std::move(left));
  return true;
}

// A later route takes its methods from the earlier ones with its path, and leaves them the rest.
void MergeRoutes(Node& base, Node later) {
  std::map<std::string, std::set<std::string>> taken;
  for (const Node& route : later.children) taken[route["path"].text].merge(MethodsOf(route));
  std::vector<Node> routes;
  for (Node& route : base.children) {
    const auto methods = taken.find(route["path"].text);
    if (route.type != Node::Type::kMap || methods == taken.end() ||
        TakeMethods(methods->second, route)) {
      routes.push_back(std::move(route));
    }
  }
  std::ranges::move(later.children, std::back_inserter(routes));
  base.children = std::move(routes);
}

void MergeMaps(Node& base, Node later, const std::string& path);

void MergeMember(Node& base, Node later, const std::string& path) {
  // A section whose keys are all commented out must not turn off what an earlier file set.
  if (later.is_null()) return;
  if (path == "gateway.workers" && later.text == "0") return;
  const bool maps = base.type == Node::Type::kMap && later.type == Node::Type::kMap;
  const bool lists = base.type == Node::Type::kList && later.type == Node::Type::kList;
  // The keys of one type of provider mean nothing to another.
  const bool retyped = path.starts_with("auth_providers.") && !later["type"].is_null() &&
                       later["type"].text != base["type"].text;
  if (maps && !retyped) {
    MergeMaps(base, std::move(later), path + ".");
  } else if (lists && (path == "upstreams" || path == "plugins")) {
    MergeByName(base, std::move(later));
  } else if (lists && path == "routes") {
    MergeRoutes(base, std::move(later));
  } else {
    base = std::move(later);
  }
}

void MergeMaps(Node& base, Node later, const std::string& path) {
  absl::flat_hash_map<std::string, size_t> earlier;
  for (size_t i = 0; i < base.children.size(); ++i) earlier.emplace(base.children[i].key, i);
  for (Node& member : later.children) {
    if (const auto old = earlier.find(member.key); old != earlier.end()) {
      MergeMember(base.children[old->second], std::move(member), path + old->first);
    } else {
      base.children.push_back(std::move(member));
    }
  }
}

}  // namespace

std::vector<model::Fault> ConfigLayers::Add(const std::string& file, std::string_view content) {
  const auto in_file = [&](std::vector<model::Fault> faults) {
    for (model::Fault& fault : faults) fault.file = file;
    return faults;
  };
  const absl::StatusOr<std::string> text = DecodeText(content);
  if (!text.ok()) return in_file({ToFault(text.status())});
  Substituted substituted = Substitute(*text);
  if (substituted.text.size() > model::kMaxFileBytes) {
    return in_file(
        {{.message = absl::StrCat("with its variables replaced, the file is over the limit of ",
                                  model::kMaxFileBytes >> 20, " MiB.")}});
  }

  absl::StatusOr<Node> document = Parse(file, substituted.text);
  if (!document.ok()) {
    model::Fault fault = ToFault(document.status());
    fault.line = substituted.LineOf(fault.line);
    for (const auto& [word, unset] : substituted.unset) {
      if (unset.line == fault.line) return in_file({unset});
    }
    if (substituted.changed.contains(fault.line)) {
      absl::StrAppend(&fault.message, " (with this line's variables replaced by their values)");
    }
    return in_file({fault});
  }

  absl::flat_hash_set<std::string_view> used;
  CollectUnset(*document, used);
  std::vector<model::Fault> faults;
  for (const auto& [word, fault] : substituted.unset) {
    if (used.contains(word)) faults.push_back(fault);
  }
  RefuseEmptied(*document, substituted, faults);
  if (!faults.empty()) return in_file(std::move(faults));

  const int offset =
      layers_.empty() ? 0 : layers_.back().offset + static_cast<int>(layers_.back().lines.size());
  layers_.push_back({file, offset, std::move(substituted.lines)});
  long_values_.merge(substituted.long_values);
  Shift(*document, offset);
  MergeMaps(root_, *std::move(document), "");
  return {};
}

bool ConfigLayers::HasVariable(const Node& node) const {
  const auto is_in_text = [&](std::string_view value) {
    return absl::StrContains(node.text, value);
  };
  return std::ranges::any_of(long_values_, is_in_text) ||
         std::ranges::any_of(node.children,
                             [this](const Node& child) { return HasVariable(child); });
}

model::Place ConfigLayers::Locate(int line) const {
  for (const Layer& layer : layers_) {
    const int index = line - layer.offset - 1;
    if (index >= 0 && index < std::ssize(layer.lines)) return {layer.file, layer.lines[index]};
  }
  return {.file = layers_.empty() ? "" : layers_.back().file};
}

}  // namespace cuttle::source
