#include "agent/translate/ingress/hosts.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/strip.h"
#include "agent/model/static_config.h"
#include "agent/translate/core/parent.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/ingress/claims.h"
#include "agent/translate/ingress/common/server.h"
#include "agent/translate/ingress/common/sharing.h"

namespace cuttle::translate::ingress {
namespace {

using model::Ingress;
using model::IngressHost;
using Ingresses = std::vector<const model::Object*>;

// Every one is fetched and checked when the host's certificate is chosen.
constexpr size_t kMaxCertificates = 16;

bool IsCanary(const model::Object* ingress) { return ingress->as<Ingress>().IsOn("canary"); }

std::vector<std::string> SharedWith(const std::string& hostname, View& view) {
  std::vector<std::string> namespaces;
  for (const auto& shared : view.config().ingress.shared_hosts) {
    if (shared.host == "*" || Covers(shared.host, hostname)) Append(shared.namespaces, namespaces);
  }
  SortDistinct(namespaces);
  return namespaces;
}

// Files come first, then trusted namespaces, then those on the administrator's list, then the one
// on record, and last the rest. `ingresses` are the oldest first.
const model::Object* FindOwner(const std::string& hostname, const Ingresses& ingresses,
                               const std::vector<std::string>& shared_with, View& view) {
  const model::Object* claim = view.Get({model::Kind::kHostClaim, "", hostname});
  const auto rank = [&](const model::Object* ingress) {
    const std::string& ns = ingress->key.ns;
    return std::tuple(ingress->origin != model::Origin::kFile, !IsTrusted(ns, view),
                      !ListsNamespace(shared_with, ns),
                      claim == nullptr || claim->as<model::HostClaim>().owner != ns);
  };
  return ingresses.empty() ? nullptr : *std::ranges::min_element(ingresses, {}, rank);
}

// Settles what the Ingresses that have a hostname in their rules share.
class HostMerger {
 public:
  HostMerger(const std::string& hostname, IngressHost& host) : hostname_(hostname), host_(host) {}

  // Both are the oldest first.
  void Merge(const Ingresses& mains, const Ingresses& canaries) {
    for (const model::Object* ingress : mains) AddHostWide(*ingress);
    for (const model::Object* ingress : mains) {
      ForEachPath(*ingress, [this](const auto& place, const auto& path) { AddPath(place, path); });
    }
    for (const model::Object* ingress : canaries) {
      ForEachPath(*ingress,
                  [this](const auto& place, const auto& path) { AddCanary(place, path); });
    }
    std::ranges::sort(host_.duplicates, {}, [](const auto& one) { return OrderOf(one.loser); });
    for (const std::string& path : slashed_) {
      const std::string bare = path.substr(0, path.size() - 1);
      const auto prefix = winners_.find({bare, false});
      if (winners_.contains({bare, true}) ||
          (prefix != winners_.end() && prefix->second.path->path == bare)) {
        host_.unslashed_taken.push_back(path);
      }
    }
  }

 private:
  struct Winner {
    IngressHost::Path place;
    const model::IngressPath* path;
  };

  void ForEachPath(const model::Object& ingress, const auto& visit) const {
    const std::vector<model::IngressRule>& rules = ingress.as<Ingress>().rules;
    for (const size_t rule : ingress.as<Ingress>().hosts.at(hostname_).rules) {
      for (size_t i = 0; i < rules[rule].paths.size(); ++i) {
        visit(IngressHost::Path{ingress.key, rule, i}, rules[rule].paths[i]);
      }
    }
  }

  void AddHostWide(const model::Object& object) {
    const auto& ingress = object.as<Ingress>();
    if (!host_.oldest && (hostname_ != model::kDefaultHost || ingress.rules.empty())) {
      host_.oldest = object.key;
    }
    for (const std::string_view name : kHostWideAnnotations) {
      const bool is_switch = name == "ssl-passthrough" || name == "from-to-www-redirect";
      if (is_switch ? ingress.IsOn(name) : !ingress.Annotation(name).empty()) {
        host_.annotated_by.emplace(name, object.key);
      }
    }
    ForEachPath(object, [&](const auto& /*place*/, const model::IngressPath& path) {
      host_.regex_mode |= AsksForRegex(ingress, path.path);
    });
    for (const size_t i : ingress.hosts.at(hostname_).tls) AddCertificate(object, i, true);
    for (size_t i = 0; i < std::min(ingress.tls.size(), kMaxCertificates); ++i) {
      AddCertificate(object, i, /*listed=*/false);
    }
  }

  void AddCertificate(const model::Object& ingress, size_t index, bool listed) {
    if (host_.certificates.size() < kMaxCertificates &&
        secrets_.emplace(ingress.key.ns, ingress.as<Ingress>().tls[index].secret).second) {
      host_.certificates.push_back({ingress.key, index, listed});
    }
  }

  // The same for paths that take the same requests.
  [[nodiscard]] std::pair<std::string, bool> KeyOf(const model::IngressPath& path) const {
    if (host_.regex_mode || path.exact) return {path.path, path.exact};
    return {std::string(absl::StripSuffix(path.path, "/")), false};
  }

  void AddPath(const IngressHost::Path& place, const model::IngressPath& path) {
    const auto [winner, added] = winners_.try_emplace(KeyOf(path), Winner{place, &path});
    if (!added) return host_.duplicates.push_back({place, winner->second.place.ingress});
    host_.has_root |= path.path == "/" && (!path.exact || host_.regex_mode);
    if (!host_.regex_mode && path.path.size() > 1 && path.path.ends_with('/')) {
      slashed_.insert(path.path);
    }
  }

  void AddCanary(const IngressHost::Path& place, const model::IngressPath& path) {
    if (host_.canaries.size() == kMaxCanaries) return;
    if (const auto main = winners_.find(KeyOf(path)); main != winners_.end()) {
      host_.canaries.push_back({place, main->second.place});
    }
  }

  const std::string& hostname_;
  IngressHost& host_;
  std::map<std::pair<std::string, bool>, Winner> winners_;
  std::set<std::string> slashed_;
  std::set<std::pair<std::string_view, std::string_view>> secrets_;
};

// For a hostname that is in no rule. An alias beats a redirect.
void FindTarget(const std::string& hostname, const Ingresses& ingresses, View& view,
                IngressHost& host) {
  const auto take = [&](const std::string& target, std::string_view annotation,
                        const model::Object& ingress) {
    const model::Object* object = view.Get(model::IngressHostKey(target));
    if (object == nullptr) return false;
    const auto& annotated_by = object->as<IngressHost>().annotated_by;
    const auto found = annotated_by.find(annotation);
    if (found == annotated_by.end() || found->second != ingress.key) return false;
    host.target = target;
    host.oldest = ingress.key;
    return true;
  };
  host.role = IngressHost::Role::kAlias;
  for (const model::Object* ingress : ingresses) {
    if (!std::ranges::binary_search(ingress->as<Ingress>().aliases, hostname)) continue;
    for (const auto& [target, entries] : ingress->as<Ingress>().hosts) {
      if (take(target, "server-alias", *ingress)) return;
    }
  }
  host.role = IngressHost::Role::kRedirect;
  for (const model::Object* ingress : ingresses) {
    if (take(model::WwwTwinOf(hostname), "from-to-www-redirect", *ingress)) return;
  }
}

}  // namespace

bool AsksForRegex(const Ingress& ingress, const std::string& path) {
  const std::string_view target = ingress.Annotation("rewrite-target");
  return ingress.IsOn("use-regex") || (!target.empty() && target != path);
}

std::vector<model::ObjectKey> WithAliases(const model::Object& host, View& view) {
  std::vector<model::ObjectKey> keys = {host.key};
  const auto& annotated_by = host.as<IngressHost>().annotated_by;
  const auto found = annotated_by.find("server-alias");
  const model::Object* source = found == annotated_by.end() ? nullptr : view.Get(found->second);
  if (source == nullptr) return keys;
  for (const std::string& name : source->as<Ingress>().aliases) {
    const model::Object* alias = view.Get(model::IngressHostKey(name));
    if (alias != nullptr && alias->as<IngressHost>().role == IngressHost::Role::kAlias &&
        alias->as<IngressHost>().target == host.key.name) {
      keys.push_back(alias->key);
    }
  }
  return keys;
}

std::optional<model::Object> DeriveHost(const std::string& hostname, bool always, View& view) {
  Ingresses mains;
  Ingresses canaries;
  for (const model::ObjectPtr& ingress : view.IngressesNaming(hostname)) {
    if (IsServed(*ingress, view)) (IsCanary(ingress.get()) ? canaries : mains).push_back(&*ingress);
  }
  if (mains.empty() && !always) return std::nullopt;
  AwaitClaims(view);
  for (Ingresses* list : {&mains, &canaries}) {
    std::ranges::sort(*list, [](const auto* a, const auto* b) { return IsOlder(*a, *b); });
  }

  model::Object object{.key = model::IngressHostKey(hostname), .generation = 1};
  IngressHost host{.trusted = true, .shared_with = SharedWith(hostname, view)};
  if (const model::Object* owner = FindOwner(hostname, mains, host.shared_with, view)) {
    object.origin = owner->origin;
    object.created = owner->created;
    host.owner = owner->key.ns;
    host.trusted = IsTrusted(*owner, view);
  }
  for (Ingresses* list : {&mains, &canaries}) {
    std::erase_if(*list, [&](const model::Object* one) { return !MayUse(host, *one, view); });
  }
  Ingresses in_rules = mains;
  for (Ingresses* list : {&in_rules, &canaries}) {
    std::erase_if(*list, [&](const model::Object* one) {
      return !one->as<Ingress>().hosts.contains(hostname);
    });
  }
  if (in_rules.empty() && !always) {
    FindTarget(hostname, mains, view, host);
  } else {
    HostMerger(hostname, host).Merge(in_rules, canaries);
  }
  object.spec = std::move(host);
  return object;
}

}  // namespace cuttle::translate::ingress
