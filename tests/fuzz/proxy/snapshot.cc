// Snapshots and deltas. After any history of them, a proxy serves and reports what a new one would
// that was given the result as one snapshot.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/proto/resource_kind.h"
#include "proxy/http/target.h"
#include "proxy/server/update_assembler.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/proxy/control.h"
#include "tests/fuzz/proxy/history.h"

namespace cuttle::fuzz {
namespace {

using Lines = std::set<std::string>;

// What the tables are asked.
struct Questions {
  explicit Questions(const History& history) {
    constexpr size_t kMost = 12;
    for (const std::string& host : StringsOf(history, "hostname")) {
      if (hosts.size() < kMost) hosts.insert(absl::StrReplaceAll(host, {{"*", "any"}}));
    }
    for (const std::string& path : StringsOf(history, "path")) {
      http::Arena arena;
      const auto normal = http::NormalizePath(path, arena);
      if (normal && paths.size() < kMost) paths.emplace(*normal);
    }
  }

  std::set<std::string> hosts = {"other"};
  std::set<std::string> paths = {"/", "/a/b/c"};
};

class Proxy {
 public:
  void Apply(v1::Update update) {
    control_.Apply(std::move(update));
    for (const filter::Change& change : control_.filters.TakeChanges()) {
      filters_[change.slot] = change.config != nullptr;
    }
  }

  Lines Describe(const Questions& questions) {
    Lines lines;
    for (const auto& [id, why] : control_.compiler.failures()) {
      lines.insert(absl::StrCat("failure ", id.first, " ", id.second, ": ", why));
    }
    for (const auto& [name, why] : control_.builder.Conflicts()) {
      lines.insert(absl::StrCat("conflict ", name, ": ", why));
    }
    control_.clusters.ForEach([&](const std::string& name, const upstream::Config& config) {
      std::string line = absl::StrCat("cluster ", name, " ", Describe(config.settings));
      for (const upstream::Host& host : config.set->hosts()) {
        absl::StrAppend(&line, " ", host.address.ToString(), "*", host.weight, host.authority,
                        host.breaker ? " with a breaker" : "");
      }
      lines.insert(line);
    });
    lines.insert("settings " + control_.compiler.settings().SerializeAsString());

    for (const auto& [key, port] : control_.table) {
      const std::string socket = absl::StrCat(key.address.ToString(), "/", key.transport);
      lines.insert(absl::StrCat(socket, " kind ", port.kind, " ", Describe(*port.least_specific)));
      for (const std::string& host : questions.hosts) {
        const routing::Listener* const listener = port.Find(host);
        if (listener == nullptr) continue;
        lines.insert(absl::StrCat(socket, " ", host, " ", Describe(*listener->config)));
        for (const std::string& path : questions.paths) {
          const routing::Match* const match =
              listener->routes.Find(host, {.method = "GET", .authority = host, .path = path}).match;
          if (match != nullptr)
            lines.insert(absl::StrCat(socket, " ", host, path, Describe(*match)));
        }
      }
    }
    return lines;
  }

 private:
  static std::string Describe(const routing::ListenerConfig& config) {
    return absl::StrCat("listener ", config.hostname, " ", config.protocol, " ",
                        config.timeouts.idle.count(), config.tls ? " with TLS" : "",
                        config.failed ? " failed" : "");
  }

  static std::string Describe(const upstream::Settings& settings) {
    return absl::StrCat(settings.cluster.SerializeAsString(), " ",
                        settings.tls ? settings.tls->fingerprint() : "");
  }

  // Through the pointers that the rule holds, which no change of their targets renews.
  std::string Describe(const routing::Match& match) {
    const routing::Rule& rule = *match.rule;
    std::string text = absl::StrCat(" goes to ", rule.route->name, " ", rule.name, " ", match.path,
                                    rule.failed ? " failed" : "");
    for (const auto& slot : rule.filters) text += filters_[slot] ? " filter" : " no filter";
    for (const routing::Backend& backend : rule.backends) {
      const upstream::Balancer* const balancer =
          backend.cluster ? backend.cluster->BalancerFor(control_.upstream).get() : nullptr;
      absl::StrAppend(&text, " backend ", balancer ? Describe(balancer->settings()) : "absent");
    }
    return text;
  }

  Control control_;
  std::map<std::shared_ptr<filter::Slot>, bool> filters_;
};

// Takes out all that would have the proxy reach for a network or a file, or start a thread.
void Confine(v1::Resource& resource) {
  if (resource.has_settings()) {
    resource.set_name("the only one");
    resource.mutable_settings()->clear_dns_servers();
    resource.mutable_settings()->clear_tracing();
  } else if (resource.has_cluster()) {
    resource.mutable_cluster()->clear_health_check();
  } else if (resource.has_endpoints()) {
    for (v1::Endpoint& endpoint : *resource.mutable_endpoints()->mutable_endpoints()) {
      endpoint.clear_dns_name();
      // Of two, it would ask the kernel which has a route.
      while (endpoint.addresses_size() > 1) endpoint.mutable_addresses()->RemoveLast();
    }
  } else if (resource.has_filter()) {
    static const std::set<std::string> kSelfContained = {
        "body_limit", "compression", "error_pages", "ip_rules", "relocate", "security_headers"};
    if (!kSelfContained.contains(resource.filter().id()))
      resource.mutable_filter()->set_id("request_id");
  }
}

void FuzzSnapshots(std::string_view input) {
  const History history = ParseHistory(input);
  proxy::UpdateAssembler assembler;
  Proxy updated;
  std::map<proxy::ResourceId, v1::Resource> held;
  uint64_t version = 0;
  for (v1::Update message : history) {
    // One with no numbers of its own is the delta that the proxy expects.
    if (message.epoch().empty()) {
      message.set_epoch("e");
      message.set_base_version(version);
      message.set_version(version + 1);
    }
    for (v1::Resource& resource : *message.mutable_resources()) Confine(resource);
    std::optional<v1::Update> update = assembler.Add(std::move(message)).value_or(std::nullopt);
    if (!update) continue;

    CHECK(update->base_version() == 0 || update->base_version() == version);
    version = update->version();
    if (update->base_version() == 0) held.clear();
    for (const v1::ResourceKey& key : update->removed()) {
      // The proxy cannot tell kinds apart that it does not know.
      const bool known = v1::ResourceKind_IsValid(key.kind());
      held.erase({known ? key.kind() : v1::RESOURCE_KIND_UNSPECIFIED, key.name()});
    }
    for (const v1::Resource& resource : update->resources()) {
      held[{KindOf(resource), resource.name()}] = resource;
    }
    updated.Apply(*std::move(update));
  }

  v1::Update snapshot;
  for (auto& [id, resource] : held) *snapshot.add_resources() = std::move(resource);
  Proxy fresh;
  fresh.Apply(std::move(snapshot));

  const Questions questions(history);
  Lines only_updated = updated.Describe(questions);
  Lines only_fresh = fresh.Describe(questions);
  std::erase_if(only_updated, [&](const std::string& line) { return only_fresh.erase(line) > 0; });
  CHECK(only_updated.empty() && only_fresh.empty())
      << "\nonly after the deltas:\n"
      << absl::StrJoin(only_updated, "\n") << "\nonly from the snapshot:\n"
      << absl::StrJoin(only_fresh, "\n");
}

const bool kSnapshotRegistered =
    Register({"snapshot", FuzzSnapshots, /*max_bytes=*/8192, MutateHistory});

}  // namespace
}  // namespace cuttle::fuzz
