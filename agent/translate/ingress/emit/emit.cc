#include "agent/translate/ingress/emit/emit.h"

#include <algorithm>
#include <deque>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/common/sharing.h"
#include "agent/translate/ingress/emit/gateways.h"
#include "agent/translate/ingress/emit/matches.h"
#include "agent/translate/ingress/emit/rule.h"
#include "agent/translate/ingress/emit/settings.h"
#include "agent/translate/ingress/hosts.h"
#include "agent/translate/ingress/rules.h"

namespace cuttle::translate::ingress {
namespace {

// The CRDs' limits. Sixteen rules of eight matches are the 128 that a route may have.
constexpr size_t kMaxRules = 16;
constexpr size_t kMaxMatchesOfRule = 8;
constexpr size_t kMaxParents = 32;

template <typename T>
std::vector<std::span<const T>> InChunks(const std::vector<T>& items, size_t size) {
  std::vector<std::span<const T>> chunks;
  for (size_t first = 0; first < items.size(); first += size) {
    chunks.push_back(std::span(items).subspan(first, std::min(size, items.size() - first)));
  }
  return chunks;
}

// The routes of one host that is no alias, and the listeners that they need.
class HostEmitter {
 public:
  HostEmitter(const model::Object& host, const EmitOptions& options, View& view,
              Documents& documents)
      : host_(host), options_(options), view_(view), documents_(documents) {}

  void Emit(Gateways& gateways) && {
    const std::vector<model::ObjectKey> names = WithAliases(host_, view_);
    ReadListeners(names);
    ReadIngresses();
    PlaceMatches();
    std::set<std::string> namespaces;
    for (const Entry& entry : entries_) namespaces.insert(entry.ns);
    for (const Source& source : passthrough_) namespaces.insert(source.ingress->key.ns);
    if (namespaces.empty()) return;

    Gateways::Parents parents;
    for (const model::ObjectKey& name : names) {
      gateways.AddHost(std::make_shared<const model::Object>(*view_.Get(name)), namespaces,
                       client_ca_, parents);
    }
    for (const std::string& ns : namespaces) AddHttpRoutes(ns, parents.of_requests);
    if (!parents.of_connections.empty()) AddTlsRoute(parents.of_connections);
  }

 private:
  struct Source {
    const model::Object* ingress;
    RuleForm form;
  };

  // One match of one rule.
  struct Entry {
    const Source* source;
    const v1::Match* match;
    MatchRank rank;
    // Of the route that gets it.
    std::string ns;
  };

  void ReadListeners(const std::vector<model::ObjectKey>& names) {
    // The rules have only the content of this Secret, and the listeners not even that.
    constexpr std::string_view kClientCa = "auth-tls-secret";
    Server server(host_, view_);
    client_ca_ = server.HostWide(kClientCa).Key(kClientCa, model::Kind::kSecret);
    for (const model::ObjectKey& name : names) {
      const Parent* parent = view_.FindParent(name);
      if (parent == nullptr) continue;
      for (const ParentListener& listener : parent->listeners) {
        Append(listener.notes, notes_);
        passes_through_ |= !listener.carries_requests;
        if (listener.conflict) {
          fault_ = absl::FailedPreconditionError("a Gateway has its host already");
        } else if (listener.within && !view_.PolicyObjectsOn(*listener.within).empty()) {
          fault_ =
              absl::UnimplementedError("it gets the policies of " + listener.within->ToString());
        }
      }
    }
  }

  void ReadIngresses() {
    const auto& host = host_.as<model::IngressHost>();
    std::vector<const model::Object*> ingresses;
    for (const model::ObjectPtr& ingress : view_.IngressesNaming(host_.key.name)) {
      const auto& spec = ingress->as<model::Ingress>();
      const bool has_rules = host.role == model::IngressHost::Role::kRedirect
                                 ? host.oldest == ingress->key
                                 : spec.hosts.contains(host_.key.name);
      if (has_rules && IsServed(*ingress, view_) && !spec.IsOn("canary") &&
          MayUse(host, *ingress, view_)) {
        ingresses.push_back(ingress.get());
      }
    }
    for (const model::Object* ingress : ingresses) {
      Findings reported_with_the_verdict;
      for (RuleForm& form : BuildRules(*ingress, host_, notes_, view_, reported_with_the_verdict)) {
        if (form.rule.matches().empty()) form.rule.add_matches();
        sources_.push_back({ingress, std::move(form)});
      }
      if (!passes_through_) continue;
      for (RuleForm& form : BuildPassthroughRules(*ingress, host_, view_)) {
        passthrough_.push_back({ingress, std::move(form)});
      }
    }
  }

  // Routes of two namespaces rank by their ages. So if expressions come from several, they go into
  // the administrator's, where they are one series.
  void PlaceMatches() {
    std::set<std::string> with_expressions;
    for (const Source& source : sources_) {
      for (const v1::Match& match : source.form.rule.matches()) {
        style_.Include(match);
        entries_.push_back({&source, &match, RankOf(match), source.ingress->key.ns});
        if (!match.has_exact_path()) with_expressions.insert(source.ingress->key.ns);
      }
    }
    if (style_.has_searches) std::ranges::stable_sort(entries_, std::greater(), &Entry::rank);
    if ((style_.has_searches && with_expressions.size() > 1) || NamespacesShareAGuard()) {
      for (Entry& entry : entries_) entry.ns = options_.ns;
    }
  }

  // A policy serves one namespace, and a rule refuses the spellings of a path whose guard it lacks.
  [[nodiscard]] bool NamespacesShareAGuard() const {
    std::map<std::string, std::string> users;
    for (const auto& [ingress, form] : sources_) {
      const policy::Effective effective = SettingsOf(form);
      for (const policy::Merged& setting : effective.settings) {
        const auto first =
            users.try_emplace(setting.parts.front().setting->id, ingress->key.ns).first;
        if (first->second != ingress->key.ns && IsGuard(setting)) return true;
      }
    }
    return false;
  }

  // The proxy refuses other spellings of a guarded path only where that path outranks another.
  [[nodiscard]] bool RanksWithTheNext(const Entry& entry) const {
    if (&entry == &entries_.back() || !style_.IsExpression(*entry.match) ||
        !style_.IsExpression(*(&entry + 1)->match)) {
      return false;
    }
    return std::ranges::any_of(SettingsOf(entry.source->form).settings, IsGuard);
  }

  [[nodiscard]] Shortfall OtherSpellings() const {
    return {
        absl::StrCat("On ", host_.key.name,
                     ", a request that only a backend would read as a guarded expression, such as "
                     "/a/..;/admin, goes to the expression that it fits. An Ingress answers 400.")};
  }

  void AddHttpRoutes(const std::string& ns, const std::vector<model::Node>& parents) {
    std::vector<Emitted> rules;
    // The source of the last rule, while that can take more of its matches.
    const Source* open = nullptr;
    for (const Entry& entry : entries_) {
      if (entry.ns != ns) continue;
      absl::Status fault = fault_;
      model::Node match = EmitMatch(*entry.match, style_, fault);
      if (entry.source != open || !fault.ok()) {
        const auto& [ingress, form] = *entry.source;
        rules.push_back(
            EmitRule({*ingress, form, ns, match["path"]["value"].text, fault, client_ca_}, options_,
                     view_, documents_));
        if (RanksWithTheNext(entry)) rules.back().shortfalls.push_back(OtherSpellings());
        std::vector<model::Node>& members = rules.back().document.children;
        members.insert(members.begin(), model::List({}))->key = "matches";
      }
      std::vector<model::Node>& matches = rules.back().document.children.front().children;
      matches.push_back(std::move(match));
      open = fault.ok() && matches.size() < kMaxMatchesOfRule ? entry.source : nullptr;
    }
    for (const std::span<const model::Node> some_parents : InChunks(parents, kMaxParents)) {
      for (const std::span<const Emitted> some_rules : InChunks(rules, kMaxRules)) {
        AddRoute(model::Kind::kHttpRoute, ns, some_parents, some_rules);
      }
    }
  }

  void AddTlsRoute(const std::vector<model::Node>& parents) {
    for (const auto& [ingress, form] : passthrough_) {
      const std::string& ns = ingress->key.ns;
      const Emitted rule =
          EmitRule({*ingress, form, ns, "TLS", fault_}, options_, view_, documents_);
      const model::Node& backends = rule.document["backendRefs"];
      // A TLSRoute must name a backend. One that does not exist refuses connections.
      const model::Node none = model::Map({{"name", model::String("none")},
                                           {"port", model::Integer(1)},
                                           {"weight", model::Integer(0)}});
      const Emitted bare{
          model::Map({{"backendRefs", backends.is_null() ? model::List({none}) : backends}}),
          rule.shortfalls};
      AddRoute(model::Kind::kTlsRoute, ns, parents, {&bare, 1});
    }
  }

  void AddRoute(model::Kind kind, const std::string& ns, std::span<const model::Node> parents,
                std::span<const Emitted> rules) {
    model::Node spec = model::Map({{"parentRefs", model::List({parents.begin(), parents.end()})}});
    if (kind == model::Kind::kTlsRoute) {
      model::Set(spec, "hostnames", model::List({model::String(host_.key.name)}));
    }
    std::vector<model::Node> bodies;
    std::vector<Shortfall> shortfalls;
    for (const Emitted& rule : rules) {
      bodies.push_back(rule.document);
      Append(rule.shortfalls, shortfalls);
    }
    model::Set(spec, "rules", model::List(std::move(bodies)));
    documents_.Add(kind, ns, NameForHost(host_.key.name), std::move(spec), shortfalls);
  }

  const model::Object& host_;
  const EmitOptions& options_;
  View& view_;
  Documents& documents_;

  std::vector<Note> notes_;
  std::optional<model::ObjectKey> client_ca_;
  bool passes_through_ = false;
  // It closes every rule.
  absl::Status fault_;
  std::deque<Source> sources_;
  std::vector<Source> passthrough_;
  MatchStyle style_;
  std::vector<Entry> entries_;
};

}  // namespace

std::vector<Emitted> Emit(const EmitOptions& options, View& view) {
  std::set<std::string> hostnames;
  for (const model::ObjectPtr& ingress : view.AllIngresses()) {
    for (const std::string& name : ingress->as<model::Ingress>().NamedHosts())
      hostnames.insert(name);
  }
  Documents documents;
  Gateways gateways(options, view);
  for (const std::string& hostname : hostnames) {
    const model::Object* host = view.Get(model::IngressHostKey(hostname));
    if (host != nullptr &&
        host->as<model::IngressHost>().role != model::IngressHost::Role::kAlias) {
      HostEmitter(*host, options, view, documents).Emit(gateways);
    }
  }
  std::move(gateways).Finish(documents);
  return std::move(documents).Finish();
}

}  // namespace cuttle::translate::ingress
