#include "agent/record/record.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace cuttle::record {
namespace {

constexpr std::pair<Port::Use, std::string_view> kUses[] = {
    {Port::Use::kTcp, "TCP"}, {Port::Use::kUdp, "UDP"}, {Port::Use::kHttp3, "HTTP3"}};

std::vector<std::string_view> WordsOf(std::string_view line) {
  return absl::StrSplit(line, ' ', absl::SkipEmpty());
}

std::string LineOf(const Hosts::value_type& entry) {
  return absl::StrCat(entry.first, " ", entry.second.ns, " ", entry.second.since, "\n");
}

}  // namespace

model::ObjectKey KeyOf(std::string_view own_namespace, std::string_view gateway_class) {
  return {model::Kind::kConfigMap, std::string(own_namespace),
          absl::StrCat("cuttle-", gateway_class, "-ingress")};
}

Hosts ParseHosts(std::string_view text) {
  Hosts hosts;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::vector<std::string_view> words = WordsOf(line);
    if (int64_t since = 0; words.size() == 3 && absl::SimpleAtoi(words[2], &since) && since >= 0) {
      hosts.emplace(words[0], Holder{std::string(words[1]), since});
    }
  }
  return hosts;
}

std::string Format(const Hosts& hosts) {
  std::string text;
  for (const auto& entry : hosts) text += LineOf(entry);
  return text;
}

size_t Trim(Hosts& hosts, size_t max_bytes) {
  struct Sized {
    Hosts::iterator entry;
    size_t bytes = 0;
    // With the older entries of its namespace.
    size_t running_total = 0;
  };
  std::vector<Sized> entries;
  size_t total = 0;
  for (auto entry = hosts.begin(); entry != hosts.end(); ++entry) {
    total += entries.emplace_back(entry, LineOf(*entry).size()).bytes;
  }
  if (total <= max_bytes) return 0;

  std::ranges::stable_sort(entries, {}, [](const Sized& one) { return one.entry->second.since; });
  std::map<std::string, size_t> used;
  for (Sized& one : entries) one.running_total = used[one.entry->second.ns] += one.bytes;
  std::ranges::stable_sort(entries, {}, &Sized::running_total);
  for (const Sized& one : entries | std::views::reverse) {
    if (total <= max_bytes) break;
    total -= one.bytes;
    hosts.erase(one.entry);
  }
  return entries.size() - hosts.size();
}

std::set<Port> ParsePorts(std::string_view text) {
  std::set<Port> ports;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::vector<std::string_view> words = WordsOf(line);
    int number = 0;
    if (words.size() != 2 || !absl::SimpleAtoi(words[0], &number)) continue;
    for (const auto& [use, name] : kUses) {
      if (words[1] == name && number > 0 && number <= 65535) ports.insert({number, use});
    }
  }
  return ports;
}

std::string Format(const std::set<Port>& ports) {
  std::string text;
  for (const Port& port : ports) {
    for (const auto& [use, name] : kUses) {
      if (port.use == use) absl::StrAppend(&text, port.number, " ", name, "\n");
    }
  }
  return text;
}

}  // namespace cuttle::record
