#include "agent/status/recorder.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/model/compose.h"
#include "agent/status/intervals.h"
#include "common/backoff.h"

namespace cuttle::status {
namespace {

using namespace std::chrono_literals;
using model::Kind;
using model::Map;
using model::Node;
using model::String;
using Use = record::Port::Use;

constexpr auto kBatchInterval = 500ms;
// After this long, a record that someone has deleted or edited is put right.
constexpr auto kCheckInterval = 60s;

// None for a listener whose object has a status of its own, or is the config file.
std::vector<record::Port> PortsOf(const v1::Listener& listener) {
  const auto is_from = [&](Kind kind) {
    return listener.source().kind() == model::InfoOf(kind).name;
  };
  if (!is_from(Kind::kIngressHost) && !is_from(Kind::kServicePorts)) return {};
  const int number = static_cast<int>(listener.port());
  if (listener.protocol() == v1::Listener::PROTOCOL_UDP) return {{number, Use::kUdp}};
  if (listener.protocol() == v1::Listener::PROTOCOL_HTTPS && listener.clients().http3()) {
    return {{number, Use::kTcp}, {number, Use::kHttp3}};
  }
  return {{number, Use::kTcp}};
}

std::string FaultOf(const absl::StatusOr<size_t>& left_out) {
  constexpr std::string_view kEffect = "so an older Ingress of another namespace could take one";
  if (!left_out.ok()) {
    return absl::StrCat("The hosts of Ingresses cannot be recorded (", left_out.status().message(),
                        "), ", kEffect,
                        ", and the operator opens no port for them. Let Cuttle get, create and "
                        "patch this ConfigMap.");
  }
  if (*left_out == 0) return "";
  return absl::StrCat("It is full, and lacks ", *left_out,
                      " of the hosts of the namespaces that have the most, ", kEffect,
                      ". Use wildcards, or remove hosts.");
}

}  // namespace

Recorder::Owner Recorder::Owner::Of(const model::Status& host) {
  Owner owner;
  for (const model::ListenerStatus& listener : host.listeners) {
    // It reads "NAMESPACE HOSTNAME".
    owner.ns = listener.claim.substr(0, listener.claim.find(' '));
  }
  for (const model::Condition& condition : host.conditions) {
    if (condition.type == model::kClaimedCondition) owner.replaces = condition.message;
  }
  return owner;
}

Recorder::Recorder(kube::Cluster& cluster, model::ObjectKey key, std::function<bool()> may_write)
    : cluster_(cluster),
      key_(std::move(key)),
      may_write_(std::move(may_write)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Recorder::OnResources(const store::ResourceChanges& changes) {
  const std::lock_guard lock(mutex_);
  for (const v1::ResourceKey& key : changes.removed) {
    if (key.kind() == v1::RESOURCE_KIND_LISTENER) dirty_ |= ports_.erase(key.name()) > 0;
  }
  for (const store::ResourcePtr& resource : changes.changed) {
    if (resource->kind() != v1::RESOURCE_KIND_LISTENER) continue;
    std::vector<record::Port> ports = PortsOf(resource->Unpack().listener());
    if (ports.empty()) continue;
    std::vector<record::Port>& known = ports_[resource->name()];
    dirty_ |= known != ports;
    known = std::move(ports);
  }
  if (dirty_) changed_.notify_one();
}

void Recorder::OnStatuses(const store::StatusChanges& changes) {
  const std::lock_guard lock(mutex_);
  for (const model::ObjectKey& key : changes.removed) {
    if (key.kind == Kind::kIngressHost) dirty_ |= owners_.erase(key.name) > 0;
  }
  for (const model::StatusPtr& status : changes.changed) {
    in_use_ |= model::InfoOf(status->key.kind).derived;
    if (status->key.kind != Kind::kIngressHost) continue;
    if (const Owner owner = Owner::Of(*status); owner.ns.empty()) {
      dirty_ |= owners_.erase(status->key.name) > 0;
    } else {
      dirty_ |= std::exchange(owners_[status->key.name], owner) != owner;
    }
  }
  if (dirty_) changed_.notify_one();
}

std::string Recorder::fault() const {
  const std::lock_guard lock(mutex_);
  return may_write_() ? fault_ : "";
}

void Recorder::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "recorder");
  kube::Connection connection(cluster_, stop);
  for (Backoff::Duration pause = 0ms; SleepFor(pause, stop);) {
    pause = kBatchInterval;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kCheckInterval, [this] { return in_use_ && dirty_; });
    if (!in_use_ || stop.stop_requested()) continue;
    // A follower stays due, so that it checks the record once it leads.
    dirty_ = !may_write_();
    if (dirty_) continue;
    const Owners owners = owners_;
    std::set<record::Port> ports;
    for (const auto& [name, some] : ports_) ports.insert(some.begin(), some.end());
    lock.unlock();
    const absl::StatusOr<size_t> left_out = Write(owners, ports, connection);
    lock.lock();

    const absl::Status& status = left_out.status();
    dirty_ |= !status.ok();
    if (absl::IsAborted(status) || absl::IsCancelled(status)) continue;
    if (!status.ok()) pause = kRetryInterval;
    // The watches report an outage.
    if (absl::IsUnavailable(status)) continue;
    std::string fault = owners.empty() && ports.empty() ? "" : FaultOf(left_out);
    LOG_IF(WARNING, !fault.empty() && fault_.empty()) << key_.ToString() << ": " << fault;
    fault_ = std::move(fault);
  }
}

absl::StatusOr<size_t> Recorder::Write(const Owners& owners, const std::set<record::Port>& ports,
                                       kube::Connection& connection) const {
  const std::string path =
      absl::StrCat(kube::CollectionPath("v1", key_.ns, "configmaps"), "/", key_.name);
  absl::StatusOr<Node> live = connection.Call({.path = path, .timeout = kRequestTimeout});
  if (absl::IsNotFound(live.status())) live = Node();
  ABSL_RETURN_IF_ERROR(live.status());
  const Node& old = (*live)["data"];

  const record::Hosts before = record::ParseHosts(old[record::kHostsKey].text);
  const int64_t now = absl::ToUnixSeconds(absl::Now());
  record::Hosts hosts;
  for (const auto& [hostname, owner] : owners) {
    // An entry that the translation has not read yet may well give the host to another.
    const auto known = before.find(hostname);
    const bool stands = known != before.end() && known->second.ns != owner.replaces;
    hosts[hostname] = stands ? known->second : record::Holder{owner.ns, now};
  }
  const size_t left_out = record::Trim(hosts);
  const Node data = Map({{record::kHostsKey, String(record::Format(hosts))},
                         {record::kPortsKey, String(record::Format(ports))}});
  if (std::ranges::all_of(data.children,
                          [&old](const Node& one) { return one.text == old[one.key].text; })) {
    return left_out;
  }
  if (!may_write_()) return absl::CancelledError("no longer the leader");

  // Server-side apply, since RBAC can then limit even the creation to this one name.
  Node metadata = Map({{"name", String(key_.name)}});
  if (!live->is_null()) Set(metadata, "resourceVersion", (*live)["metadata"]["resourceVersion"]);
  const Node object = Map({{"apiVersion", String("v1")},
                           {"kind", String("ConfigMap")},
                           {"metadata", metadata},
                           {"data", data}});
  ABSL_RETURN_IF_ERROR(connection
                           .Call({.method = "PATCH",
                                  .path = path + "?fieldManager=cuttle&force=true",
                                  .body = model::ToJson(object),
                                  .apply = true,
                                  .timeout = kRequestTimeout})
                           .status());
  return left_out;
}

}  // namespace cuttle::status
