#include "agent/translate/ingress/rewrites/snippet_locations.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/common/path_text.h"
#include "agent/translate/ingress/common/pcre.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// More would take room in proportion to their square.
constexpr size_t kMaxOverlaps = 64;

// BlockReader has checked them.
std::vector<LocationPattern> PatternsOf(const std::vector<SnippetLocation>& blocks) {
  std::vector<LocationPattern> patterns;
  for (const SnippetLocation& block : blocks) {
    LocationPattern& pattern = patterns.emplace_back(*LocationPattern::Of(block.directive));
    const size_t rank = pattern.kind == LocationPattern::kRegex ? blocks.size() - patterns.size()
                                                                : pattern.text.size();
    // That of an Ingress's own path starts with "1".
    pattern.search.set_order(absl::StrFormat("2%d%08d", pattern.kind, rank));
  }
  return patterns;
}

void Narrow(v1::PathSearch& search, const v1::PathSearch& other) {
  search.add_also(other.regex());
  search.mutable_also()->MergeFrom(other.also());
  search.mutable_unless()->MergeFrom(other.unless());
}

// A ^~ keeps the regular expressions from a request only if no longer prefix fits that.
v1::PathSearch UnlessLonger(const LocationPattern& prefix,
                            const std::vector<LocationPattern>& patterns) {
  std::vector<std::string_view> longer;
  for (const LocationPattern& other : patterns) {
    if (other.kind == LocationPattern::kPrefix && other.text.size() > prefix.text.size() &&
        other.text.starts_with(prefix.text)) {
      longer.push_back(other.search.regex());
    }
  }
  v1::PathSearch search = prefix.search;
  if (!longer.empty()) search.add_unless(absl::StrJoin(longer, "|"));
  return search;
}

void Refuse(const SnippetLocation& block, std::string_view cause) {
  block.source.NotUnderstood(block.option,
                             absl::StrCat("line ", block.directive.line, ", location: ", cause),
                             "Change or remove it.", "location");
}

// Patterns that are sound may together be more than a proxy takes.
std::vector<SnippetLocation> WithoutInvalid(std::vector<SnippetLocation> placed) {
  std::erase_if(placed, [](const SnippetLocation& block) {
    const absl::Status status = routing::ValidateMatch(block.match);
    if (!status.ok()) Refuse(block, status.message());
    return !status.ok();
  });
  return placed;
}

}  // namespace

absl::StatusOr<LocationPattern> LocationPattern::Of(const Directive& location) {
  std::string_view text = location.args.back();
  std::string_view modifier = location.args.size() > 1 ? location.args.front() : std::string_view();
  for (const std::string_view joined : {"=", "~*", "~"}) {
    if (modifier.empty() && absl::ConsumePrefix(&text, joined)) modifier = joined;
  }
  LocationPattern pattern{.text = std::string(text)};
  absl::StatusOr<v1::PathSearch> search = v1::PathSearch();
  if (modifier == "~" || modifier == "~*") {
    pattern.kind = kRegex;
    search = ToPathSearch(text, modifier == "~*");
  } else if (modifier.empty() || modifier == "^~" || modifier == "=") {
    pattern.kind = modifier.empty() ? kPrefix : (modifier == "=" ? kExact : kFinalPrefix);
    search->set_regex(absl::StrCat("^", RE2::QuoteMeta(text), modifier == "=" ? "$" : ""));
  } else {
    return absl::InvalidArgumentError("its modifier is not =, ^~, ~ or ~*");
  }
  if (!search.ok()) return search.status();
  pattern.search = *std::move(search);
  return pattern;
}

std::vector<SnippetLocation> PlaceInServer(const std::vector<SnippetLocation>& blocks,
                                           bool regex_mode) {
  using enum LocationPattern::Kind;
  const std::vector<LocationPattern> patterns = PatternsOf(blocks);
  std::vector<SnippetLocation> placed;
  size_t overlaps = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const LocationPattern& pattern = patterns[i];
    const auto add = [&](v1::PathSearch search) {
      return &(*placed.emplace_back(blocks[i]).match.mutable_path_search() = std::move(search));
    };
    if (pattern.kind == kExact && !pattern.text.empty() && IsPlainPath(pattern.text)) {
      placed.emplace_back(blocks[i]).match.set_exact_path(pattern.text);
    } else if (pattern.kind == kExact || pattern.kind == kRegex) {
      add(pattern.search);
    } else if (pattern.kind == kFinalPrefix && regex_mode) {
      add(UnlessLonger(pattern, patterns));
    } else {
      // nginx has an Ingress's prefix "/a" as "/a/", which is longer than a snippet's "/a".
      v1::PathSearch* search = add(pattern.search);
      search->set_prefix_length(std::max<size_t>(pattern.text.size(), 2) - 1);
      search->set_order(absl::StrFormat("1%08d", pattern.text.size()));
      // A ^~ must give way to an Ingress's longer prefix, and yet beat the regular expressions.
      // Past the limit those win, which opens nothing: neither has a backend.
      for (const LocationPattern& regex : patterns) {
        if (pattern.kind == kFinalPrefix && regex.kind == kRegex && ++overlaps <= kMaxOverlaps) {
          Narrow(*add(UnlessLonger(pattern, patterns)), regex.search);
        }
      }
    }
  }
  return WithoutInvalid(std::move(placed));
}

std::vector<SnippetLocation> PlaceInPath(const std::vector<SnippetLocation>& blocks,
                                         const v1::Rule& outer) {
  const std::vector<LocationPattern> patterns = PatternsOf(blocks);
  std::vector<SnippetLocation> placed;
  for (const v1::Match& match : outer.matches()) {
    v1::PathSearch within = match.path_search();
    if (match.has_exact_path()) {
      Refuse(blocks.front(), "it cannot be within an Exact path");
      continue;
    }
    if (match.has_path_prefix()) {
      within.set_regex(absl::StrCat(
          "^", RE2::QuoteMeta(absl::StripSuffix(match.path_prefix(), "/")), "(?:/|$)"));
      within.set_prefix_length(match.path_prefix().size());
    }
    for (size_t i = 0; i < blocks.size(); ++i) {
      v1::PathSearch& search = *placed.emplace_back(blocks[i]).match.mutable_path_search();
      search = patterns[i].kind == LocationPattern::kFinalPrefix
                   ? UnlessLonger(patterns[i], patterns)
                   : patterns[i].search;
      Narrow(search, within);
      search.set_prefix_length(within.prefix_length());
      // Just above the outer match, and below the server's own blocks.
      search.set_order(absl::StrCat(within.order().empty() ? "0" : within.order(), search.order()));
    }
  }
  return WithoutInvalid(std::move(placed));
}

}  // namespace cuttle::translate::ingress
