#pragma once

#include <map>
#include <set>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "cuttle/v1/discovery.pb.h"
#include "proxy/filter/registry.h"
#include "proxy/routing/table_builder.h"
#include "proxy/server/secrets.h"
#include "proxy/server/span_exporter.h"
#include "proxy/telemetry/tracer.h"
#include "proxy/upstream/registry.h"

namespace cuttle::proxy {

// Applies updates to the table builder and the registries, on the control thread. It compiles
// only what an update names, and what depends on that. A resource that does not compile, or has a
// field that this proxy does not know, fails closed.
class Compiler {
 public:
  Compiler(routing::TableBuilder& table, upstream::Registry& clusters, filter::Registry& filters,
           SpanExporter& spans, telemetry::Metrics& metrics)
      : table_(table),
        clusters_(clusters),
        filters_(filters),
        spans_(spans),
        metrics_(metrics),
        secrets_(metrics) {}

  void Apply(v1::Update update);

  [[nodiscard]] const v1::Settings& settings() const { return settings_; }
  // False if they have an unknown field. They apply to all traffic, so every listener then fails.
  [[nodiscard]] bool knows_settings() const { return unknown_setting_.ok(); }
  // Null if tracing is off.
  [[nodiscard]] const std::shared_ptr<telemetry::Tracer>& tracer() const { return tracer_; }
  [[nodiscard]] const std::map<ResourceId, std::string>& failures() const { return failures_; }

 private:
  void Put(const ResourceId& id, v1::Resource& resource);
  void Remove(const ResourceId& id);
  absl::Status CompileRoute(const std::string& name, const v1::Route& route);
  absl::Status CompileListener(const ResourceId& id, const v1::Resource& resource);
  absl::Status CompileCluster(const ResourceId& id, const v1::Cluster& cluster);
  absl::Status UseSettings(const v1::Resource& resource);
  absl::Status UseTracing(const v1::Tracing& tracing);
  void Report(const ResourceId& id, const absl::Status& status);

  routing::TableBuilder& table_;
  upstream::Registry& clusters_;
  filter::Registry& filters_;
  SpanExporter& spans_;
  telemetry::Metrics& metrics_;
  absl::flat_hash_set<ResourceId> held_;
  Secrets secrets_;
  // Listeners, and clusters with TLS, kept for when the settings or one of their secrets change.
  absl::flat_hash_map<ResourceId, v1::Resource> dependents_;
  // Those to be compiled once all of the update's secrets are in.
  std::set<ResourceId> waiting_;
  v1::Settings settings_;
  std::string settings_name_;
  absl::Status unknown_setting_;
  std::shared_ptr<telemetry::Tracer> tracer_;
  std::map<ResourceId, std::string> failures_;
};

}  // namespace cuttle::proxy
