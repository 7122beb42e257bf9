#include "proxy/server/compiler.h"

#include "api/proto/resource_kind.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/unknown_fields.h"

namespace cuttle::proxy {

void Compiler::Apply(v1::Update update) {
  // A whole snapshot removes what it does not name.
  absl::flat_hash_set<ResourceId> gone;
  if (update.base_version() == 0) gone = held_;
  for (const v1::ResourceKey& key : update.removed()) {
    gone.emplace(v1::ResourceKind_IsValid(key.kind()) ? key.kind() : v1::RESOURCE_KIND_UNSPECIFIED,
                 key.name());
  }
  for (v1::Resource& resource : *update.mutable_resources()) {
    const ResourceId id(KindOf(resource), resource.name());
    gone.erase(id);
    Put(id, resource);
  }
  for (const ResourceId& id : gone) Remove(id);

  for (const ResourceId& id : std::exchange(waiting_, {})) {
    const auto found = dependents_.find(id);
    if (found == dependents_.end()) continue;
    const v1::Resource& user = found->second;
    secrets_.Forget(id);
    Report(id,
           user.has_listener() ? CompileListener(id, user) : CompileCluster(id, user.cluster()));
  }
}

void Compiler::Put(const ResourceId& id, v1::Resource& resource) {
  const std::string& name = id.second;
  // Routes and listeners keep their places when they fail, or a wider one would take their traffic.
  // Other kinds are only referred to, and a reference to what is absent fails closed.
  // Listeners and settings are checked as they are compiled.
  absl::Status problem;
  if (!resource.has_listener() && !resource.has_settings()) problem = routing::CheckKnown(resource);
  if (!problem.ok() && resource.has_route()) {
    routing::FailUnknownRules(resource);
  } else if (!problem.ok()) {
    Remove(id);
    held_.insert(id);
    return Report(id, problem);
  }

  held_.insert(id);
  if (resource.has_listener() || resource.cluster().has_tls()) {
    dependents_[id] = std::move(resource);
    waiting_.insert(id);
    return;
  }
  if (dependents_.erase(id) > 0) secrets_.Forget(id);

  switch (id.first) {
    case v1::RESOURCE_KIND_ROUTE:
      problem.Update(CompileRoute(name, resource.route()));
      break;
    case v1::RESOURCE_KIND_CLUSTER:
      problem = CompileCluster(id, resource.cluster());
      break;
    case v1::RESOURCE_KIND_ENDPOINTS:
      problem = clusters_.SetEndpoints(name, resource.endpoints());
      break;
    case v1::RESOURCE_KIND_SECRET:
      waiting_.merge(secrets_.Set(name, &resource.secret()));
      break;
    case v1::RESOURCE_KIND_SETTINGS:
      settings_name_ = name;
      problem = UseSettings(resource);
      break;
    case v1::RESOURCE_KIND_FILTER: {
      const std::string& backend = resource.filter().cluster();
      problem = filters_.Set(name, resource.filter(),
                             backend.empty() ? nullptr : clusters_.Find(backend));
      break;
    }
    default:
      problem = absl::InvalidArgumentError("it is empty");
  }
  Report(id, problem);
}

void Compiler::Remove(const ResourceId& id) {
  const std::string& name = id.second;
  if (held_.erase(id) == 0) return;
  failures_.erase(id);
  dependents_.erase(id);
  secrets_.Forget(id);
  switch (id.first) {
    case v1::RESOURCE_KIND_LISTENER:
      return table_.SetListener(name, nullptr);
    case v1::RESOURCE_KIND_ROUTE:
      metrics_.RemoveMeter(name);
      return table_.SetRoute(name, nullptr);
    case v1::RESOURCE_KIND_CLUSTER:
      return clusters_.RemoveCluster(name);
    case v1::RESOURCE_KIND_ENDPOINTS:
      return clusters_.RemoveEndpoints(name);
    case v1::RESOURCE_KIND_SECRET:
      return waiting_.merge(secrets_.Set(name, nullptr));
    case v1::RESOURCE_KIND_SETTINGS:
      if (name == settings_name_) UseSettings({}).IgnoreError();
      return;
    case v1::RESOURCE_KIND_FILTER:
      return filters_.Remove(name);
    default:
      return;
  }
}

absl::Status Compiler::CompileRoute(const std::string& name, const v1::Route& route) {
  absl::Status problem;
  const std::shared_ptr<routing::Route> compiled = routing::CompileRoute(
      name, route, [this](const std::string& cluster) { return clusters_.Find(cluster); },
      [this](const std::string& filter) { return filters_.Find(filter); }, problem);
  if (const v1::ListenerTracing& tracing = route.tracing(); route.has_tracing()) {
    compiled->tracer = tracing.cluster().empty()
                           ? nullptr
                           : spans_.TracerFor(tracing, clusters_.Find(tracing.cluster()));
  }
  // What its series are labelled by.
  std::set<std::string_view> shape;
  for (const v1::Attachment& attachment : route.attachments()) shape.insert(attachment.listener());
  for (const v1::Rule& rule : route.rules()) {
    for (const v1::Backend& backend : rule.backends()) shape.insert(backend.cluster());
  }
  compiled->meter =
      metrics_.MeterFor(name, telemetry::Label::Of(route.source()).text, absl::HashOf(shape));
  for (routing::Rule& rule : compiled->rules) rule.series = compiled->meter->lists();
  table_.SetRoute(name, compiled);
  return problem;
}

absl::Status Compiler::CompileListener(const ResourceId& id, const v1::Resource& resource) {
  const v1::Listener& listener = resource.listener();
  absl::Status problem;
  const std::shared_ptr<routing::ListenerConfig> config =
      routing::CompileListenerConfig(listener, problem);
  if (config != nullptr && (config->protocol == routing::Protocol::kHttps ||
                            config->protocol == routing::Protocol::kTlsTerminate)) {
    const auto context = secrets_.ServerContext(id, listener, problem);
    if (context.ok()) {
      config->tls = *context;
    } else {
      config->failed = true;
      problem = context.status();
    }
  } else if (config != nullptr && listener.has_tls()) {
    config->failed = true;
    problem = absl::InvalidArgumentError("its protocol has no TLS, but it has TLS settings");
  }
  absl::Status unknown = routing::CheckKnown(resource);
  unknown.Update(unknown_setting_);
  if (config != nullptr && !unknown.ok()) config->failed = true;
  table_.SetListener(id.second, config);
  return unknown.ok() ? problem : unknown;
}

absl::Status Compiler::CompileCluster(const ResourceId& id, const v1::Cluster& cluster) {
  if (!cluster.has_tls()) return clusters_.SetCluster(id.second, cluster, nullptr);
  const auto context = secrets_.ClientContext(id, cluster.tls());
  if (context.ok()) return clusters_.SetCluster(id.second, cluster, *context);
  clusters_.RemoveCluster(id.second);
  return context.status();
}

absl::Status Compiler::UseSettings(const v1::Resource& resource) {
  const v1::Settings& settings = settings_ = resource.settings();
  if (const absl::Status unknown = routing::CheckKnown(resource); unknown != unknown_setting_) {
    unknown_setting_ = unknown;
    for (const auto& [id, dependent] : dependents_) {
      if (dependent.has_listener()) waiting_.insert(id);
    }
  }
  metrics_.set_route_histograms(!settings.omit_route_histograms());
  absl::Status problem =
      clusters_.names().SetServers({settings.dns_servers().begin(), settings.dns_servers().end()});
  if (settings.has_tracing()) {
    problem.Update(UseTracing(settings.tracing()));
  } else {
    tracer_ = nullptr;
  }
  return knows_settings() ? problem : unknown_setting_;
}

absl::Status Compiler::UseTracing(const v1::Tracing& tracing) {
  const telemetry::Tracer::Options options{tracing.endpoint(),
                                           tracing.protocol() == v1::Tracing::PROTOCOL_HTTP,
                                           tracing.sample_ratio(), tracing.service_name()};
  if (tracer_ != nullptr && tracer_->options() == options) return absl::OkStatus();
  const absl::StatusOr<std::shared_ptr<telemetry::Tracer>> created =
      telemetry::Tracer::Create(options);
  tracer_ = created.value_or(nullptr);
  return created.status();
}

void Compiler::Report(const ResourceId& id, const absl::Status& status) {
  if (status.ok()) {
    failures_.erase(id);
  } else {
    failures_[id] = status.message();
  }
}

}  // namespace cuttle::proxy
