#include "agent/translate/ingress/rules.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/ingress/backends/backends.h"
#include "agent/translate/ingress/catalog.h"
#include "agent/translate/ingress/common/service.h"
#include "agent/translate/ingress/guards/guards.h"
#include "agent/translate/ingress/hosts.h"
#include "agent/translate/ingress/listeners/listeners.h"
#include "agent/translate/ingress/paths.h"
#include "agent/translate/ingress/rewrites/rewrites.h"

namespace cuttle::translate::ingress {
namespace {

using Place = model::IngressHost::Path;
using Role = Location::Role;

std::string FieldOf(const Place& place) {
  return absl::StrCat("spec.rules[", place.rule, "].http.paths[", place.index, "]");
}

// Each path is translated with all annotations, so the work is the product of the two.
bool IsTooLarge(const model::Ingress& ingress) {
  constexpr size_t kMaxBytes = 16 << 20;
  constexpr size_t kBytesPerPath = 4096;
  constexpr size_t kBytesPerAnnotation = 512;
  size_t bytes = kBytesPerPath;
  for (const auto& [name, value] : ingress.annotations) bytes += kBytesPerAnnotation + value.size();
  size_t paths = 0;
  return std::ranges::any_of(ingress.rules, [&](const model::IngressRule& rule) {
    paths += std::max<size_t>(rule.paths.size(), 1);
    return paths > kMaxBytes / bytes;
  });
}

// Visits the paths that the Ingress has on the host, with the Ingress that has each first, if that
// is another or an earlier path.
void ForEachOwnPath(const model::Object& ingress, const model::Object& host, const auto& visit) {
  const auto& duplicates = host.as<model::IngressHost>().duplicates;
  const std::vector<model::IngressRule>& rules = ingress.as<model::Ingress>().rules;
  for (const size_t rule : ingress.as<model::Ingress>().hosts.at(host.key.name).rules) {
    for (size_t i = 0; i < rules[rule].paths.size(); ++i) {
      const Place place{ingress.key, rule, i};
      const auto lost = std::ranges::equal_range(
          duplicates, OrderOf(place), {}, [](const auto& one) { return OrderOf(one.loser); });
      visit(place, rules[rule].paths[i], lost.empty() ? nullptr : &lost.front().winner);
    }
  }
}

class RuleBuilder {
 public:
  RuleBuilder(const model::Object& ingress, const model::Object& host, std::vector<Note> host_notes,
              View& view, Findings& findings)
      : ingress_(ingress),
        host_(host),
        server_(host, view),
        host_notes_(std::move(host_notes)),
        findings_(findings) {
    // The snippet would be read once for each of that Ingress's hosts, and it may hold guards.
    const model::Object* source = server_.HostWide("server-snippet").source();
    if (source != nullptr && IsTooLarge(source->as<model::Ingress>())) {
      too_large_ = source;
      return;
    }
    if (IsTooLarge(ingress.as<model::Ingress>())) too_large_ = &ingress;
    rewriter_.emplace(server_);
  }

  std::vector<RuleForm> Build() && {
    const model::IngressHost& host = server_.host;
    if (host.role == model::IngressHost::Role::kRedirect) {
      Location location(server_, ingress_, Role::kWwwRedirect);
      Add(location);
      return std::move(rules_);
    }
    AddServerBlocks();
    ForEachOwnPath(ingress_, host_, [this](const auto&... path) { AddPath(path...); });
    if (!host.has_root && host.oldest == ingress_.key) AddDefault();
    return std::move(rules_);
  }

  FallbackRules BuildFallback() && {
    AddServerBlocks();
    AddDefault();
    return {std::move(rules_), std::move(others_notes_)};
  }

 private:
  void AddServerBlocks() {
    std::vector<SnippetLocation> blocks;
    if (rewriter_) blocks = rewriter_->FindServerLocations(ingress_);
    Append(std::exchange(server_.notes, {}), host_notes_);
    for (const SnippetLocation& block : blocks) AddBlock(block);
  }

  void AddPath(const Place& place, const model::IngressPath& path, const model::ObjectKey* winner) {
    if (winner != nullptr) {
      findings_.shadows.push_back(
          {"IdenticalMatch", absl::StrCat(FieldOf(place), ": ", winner->ToString(),
                                          " has this host and path first, so it gets that traffic. "
                                          "Change or remove one of the two.")});
      return;
    }
    Location location(server_, ingress_, Role::kPath);
    location.path = path.path;
    location.field = FieldOf(place);
    location.backend = &path.backend;
    location.place = place;
    AddPathMatches(path.exact, location);
    Add(location);

    const model::IngressHost& host = server_.host;
    // nginx would redirect to an exact path too, but the Ingress API says that is no match.
    if (host.regex_mode || path.exact || path.path == "/" || !path.path.ends_with('/') ||
        std::ranges::binary_search(host.unslashed_taken, path.path)) {
      return;
    }
    Location redirect(server_, ingress_, Role::kAddSlash);
    redirect.path = path.path.substr(0, path.path.size() - 1);
    redirect.field = FieldOf(place);
    AddPathMatches(/*exact=*/true, redirect);
    Add(redirect);
  }

  void AddDefault() {
    Location location(server_, ingress_, Role::kDefault);
    if (const auto& backend = ingress_.as<model::Ingress>().default_backend) {
      location.backend = &*backend;
      location.field = "spec.defaultBackend";
    }
    AddPathMatches(/*exact=*/false, location);
    Add(location);
  }

  void AddBlock(const SnippetLocation& block) {
    Location location(server_, ingress_, Role::kSnippet);
    location.block = &block;
    *location.rule.rule.add_matches() = block.match;
    Add(location);
  }

  void Add(Location& location) {
    if (too_large_ != nullptr) {
      const Problem problem{
          "Invalid",
          "spec.rules: it has too many paths for its annotations, so they answer 500. Split it."};
      location.rule.invalid.push_back(Restate({too_large_->key, problem}, ingress_));
      rules_.push_back(std::move(location.rule));
      return;
    }
    CheckAnnotations(location.annotations);
    const std::vector<SnippetLocation> nested = rewriter_->ReadSnippets(location);
    AddGuards(location, rewriter_->variables());
    if (location.forwards()) AddBackends(location);
    AddTelemetry(location);
    AddForwardedHeaders(location);
    ReportBypassedGuards(location);
    rewriter_->AddRewrites(location);
    location.ResolveSettings();
    std::vector<RuleForm> rules = SplitByBackend(location);

    Append(host_notes_, server_.notes);
    for (const Note& note : std::exchange(server_.notes, {})) {
      if (note.about != ingress_.key && std::ranges::count(others_notes_, note) == 0) {
        others_notes_.push_back(note);
      }
      if (note.closes) {
        for (RuleForm& rule : rules) AddDistinct(Restate(note, ingress_), rule.invalid);
      } else if (note.about == ingress_.key) {
        AddDistinct(note.problem, findings_.degraded);
      }
    }
    std::ranges::move(rules, std::back_inserter(rules_));
    for (const SnippetLocation& block : nested) AddBlock(block);
  }

  const model::Object& ingress_;
  const model::Object& host_;
  // The Ingress whose size closes all rules, if any.
  const model::Object* too_large_ = nullptr;
  Server server_;
  std::optional<Rewriter> rewriter_;
  // They hold for every rule.
  std::vector<Note> host_notes_;
  // Those that are about other objects than the Ingress.
  std::vector<Note> others_notes_;
  Findings& findings_;
  std::vector<RuleForm> rules_;
};

}  // namespace

std::vector<RuleForm> BuildRules(const model::Object& ingress, const model::Object& host,
                                 const std::vector<Note>& host_notes, View& view,
                                 Findings& findings) {
  return RuleBuilder(ingress, host, host_notes, view, findings).Build();
}

FallbackRules BuildFallbackRules(const model::Object& stand_in, const model::Object& host,
                                 const std::vector<Note>& host_notes, View& view) {
  Findings of_the_stand_in;
  return RuleBuilder(stand_in, host, host_notes, view, of_the_stand_in).BuildFallback();
}

std::vector<RuleForm> BuildPassthroughRules(const model::Object& ingress, const model::Object& host,
                                            View& view) {
  std::vector<RuleForm> rules;
  ForEachOwnPath(ingress, host, [&](const Place& place, const auto& path, const auto* winner) {
    if (winner != nullptr || path.path != "/" || !rules.empty()) return;
    RuleForm& rule = rules.emplace_back();
    rule.backends.push_back(
        ServiceBackend({ingress, FieldOf(place), "its connections are refused"},
                       {model::Kind::kService, ingress.key.ns, path.backend.service},
                       path.backend.port, view, rule.unresolved));
  });
  return rules;
}

Problem Restate(const Note& note, const model::Object& ingress) {
  if (note.about == ingress.key) return note.problem;
  return {note.problem.reason,
          absl::StrCat("spec: in ", note.about.ToString(), ", ", note.problem.message)};
}

}  // namespace cuttle::translate::ingress
