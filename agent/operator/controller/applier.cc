#include "agent/operator/controller/applier.h"

#include <utility>

#include "absl/hash/hash.h"
#include "absl/log/log.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "common/url.h"
#include "re2/re2.h"

namespace cuttle::lifecycle {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kManager = "cuttle-operator";
// A field that its manager stops applying is reset. This one never stops: it only falls silent, so
// that a Deployment keeps its pods when an autoscaler takes over.
constexpr std::string_view kReplicasManager = "cuttle-operator-replicas";
constexpr auto kRequestTimeout = 15s;

std::string PathOf(const Node& object) {
  const KindInfo& kind = *FindKind(object["kind"].text);
  const std::string& version = object["apiVersion"].text;
  return absl::StrCat(kube::CollectionPath(version.empty() ? ApiVersion(kind) : version,
                                           NamespaceOf(object), kind.plural),
                      "/", PercentEncode(NameOf(object)));
}

const Node& VersionOf(const Node& object) { return object["metadata"]["resourceVersion"]; }

}  // namespace

Applier::Applier(kube::Cluster& cluster, std::stop_token stop, std::function<bool()> may_write)
    : connection_(cluster, std::move(stop)), may_write_(std::move(may_write)) {}

absl::Status Applier::Apply(Node object, const Node& cached, bool guarded) {
  // The cache lacks what has no label of ours, and may lag.
  absl::StatusOr<Node> fetched = Node();
  if (cached.is_null()) {
    fetched = connection_.Call({.path = PathOf(object), .timeout = kRequestTimeout});
    if (absl::IsNotFound(fetched.status())) fetched = Node();
    if (!fetched.ok()) return fetched.status();
  }
  const Node& live = cached.is_null() ? *fetched : cached;
  if (!live.is_null()) {
    const Node& owner = ControllerOf(object);
    const Node& found = ControllerOf(live);
    if (found["kind"].text != owner["kind"].text || found["name"].text != owner["name"].text) {
      return absl::AlreadyExistsError("it lacks the operator's OwnerReference");
    }
    if (found["uid"].text != owner["uid"].text) return absl::AbortedError("its owner was replaced");
    if (guarded && cached.is_null()) return absl::AbortedError("it has just been created");
  }

  Node scale = NewObject(kDeployment, NamespaceOf(object), NameOf(object));
  if (object["kind"].text == kDeployment.name) {
    Put(scale, {"spec", "replicas"}, object["spec"]["replicas"]);
    Erase(At(object, {"spec"}), "replicas");
  }
  absl::Status status = Write(std::move(object), live, kManager, guarded);
  if (!status.ok() || scale["spec"].is_null()) return status;
  return Write(std::move(scale), live, kReplicasManager, /*guarded=*/false);
}

absl::Status Applier::Contribute(const Node& fields, const Node& live) {
  return Write(fields, live, kManager, /*guarded=*/false);
}

absl::Status Applier::Write(Node object, const Node& live, std::string_view manager, bool guarded) {
  // Strict, or a misspelt field of an override would be dropped in silence.
  const std::string path =
      absl::StrCat(PathOf(object), "?fieldValidation=Strict&fieldManager=", manager);
  const size_t hash = absl::HashOf(model::ToJson(object));
  written_.insert(unswept_.extract(path));
  if (const auto last = written_.find(path); last != written_.end() && last->second.hash == hash) {
    Node fields = object;
    Erase(fields, "apiVersion");
    if (last->second.resource_version == VersionOf(live).text || Contains(live, fields)) {
      return absl::OkStatus();
    }
  }

  // With the UID, the write can neither create an object nor reach one that has replaced this.
  Put(object, {"metadata", "uid"}, live["metadata"]["uid"]);
  if (guarded) Put(object, {"metadata", "resourceVersion"}, VersionOf(live));
  const absl::StatusOr<Node> result =
      Send({.method = "PATCH", .path = path, .body = model::ToJson(object), .apply = true});
  if (absl::IsAborted(result.status()) &&
      absl::StrContains(result.status().message(), "Apply failed with")) {
    return absl::FailedPreconditionError(result.status().message());
  }
  if (!result.ok()) return result.status();
  written_[path] = {hash, VersionOf(*result).text};
  LOG_IF(INFO, live.is_null() && manager == kManager) << "created " << Describe(object);
  return absl::OkStatus();
}

absl::Status Applier::PatchStatus(const Node& live, Node status) {
  const Node patch = Map(
      {{"metadata", Map({{"resourceVersion", VersionOf(live)}})}, {"status", std::move(status)}});
  return Send({.method = "PATCH",
               .path = absl::StrCat(PathOf(live), "/status?fieldManager=", kManager),
               .body = model::ToJson(patch)})
      .status();
}

absl::Status Applier::Delete(const Node& live) {
  const Node options =
      Map({{"propagationPolicy", String("Background")},
           {"preconditions",
            Map({{"uid", live["metadata"]["uid"]}, {"resourceVersion", VersionOf(live)}})}});
  const absl::Status status =
      Send({.method = "DELETE", .path = PathOf(live), .body = model::ToJson(options)}).status();
  LOG_IF(INFO, status.ok()) << "deleted " << Describe(live);
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::StatusOr<bool> Applier::IsOrphan(const Node& object) {
  const Node& reference = ControllerOf(object);
  const std::string& kind = reference["kind"].text;
  // What belongs to the Installation goes only through the garbage collector.
  if (kind != "Gateway" && kind != "OctopusGateway") return false;
  Node owner = NewObject(*FindKind(kind), NamespaceOf(object), reference["name"].text);
  if (reference["apiVersion"].text.ends_with("/v1beta1")) {
    Put(owner, {"apiVersion"}, String(absl::StrCat(FindKind(kind)->group, "/v1beta1")));
  }
  const absl::StatusOr<Node> live =
      connection_.Call({.path = PathOf(owner), .timeout = kRequestTimeout});
  if (absl::IsNotFound(live.status())) return true;
  if (!live.ok()) return live.status();
  return UidOf(*live) != reference["uid"].text;
}

void Applier::Sweep() { unswept_ = std::exchange(written_, {}); }

absl::StatusOr<Node> Applier::Send(kube::Request request) {
  if (!may_write_()) return absl::UnavailableError("no longer the leader");
  request.timeout = kRequestTimeout;
  return connection_.Call(request);
}

std::string Advice(const Node& object, const absl::Status& failure) {
  const std::string name = Describe(object);
  std::string manager;
  std::string field;
  if (absl::IsAlreadyExists(failure)) {
    return name + " exists and is not the operator's, so it is left alone. Delete or rename it.";
  }
  if (absl::IsFailedPrecondition(failure) &&
      RE2::PartialMatch(failure.message(), R"re((?s)with "([^"]+)".*?:\s+(?:- )?\.(\S+))re",
                        &manager, &field)) {
    return absl::Substitute(
        "$0 is not updated: the operator and $1 set $2 to different values. Make them the same, "
        "or stop one of the two from setting it.",
        name, manager, field);
  }
  if (RE2::PartialMatch(failure.message(), R"(is invalid: \[?([\w.\[\]/-]+):)", &field) ||
      RE2::PartialMatch(failure.message(), R"([:\s]\.([\w.\[\]="/-]+): (?:field not|expected))",
                        &field)) {
    return absl::Substitute(
        "$0 is refused for its $1. Correct the setting that this comes from. If the field cannot "
        "change, delete the object to have it made anew.",
        name, field);
  }
  if (absl::IsPermissionDenied(failure)) {
    return name +
           " may not be written. Check the operator's RBAC, and the namespace's quotas and "
           "admission policies.";
  }
  return name + " cannot be written. The operator keeps trying, and its log says more.";
}

}  // namespace cuttle::lifecycle
