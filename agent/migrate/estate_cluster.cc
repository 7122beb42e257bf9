#include <memory>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "agent/kube/catalog.h"
#include "agent/kube/connection.h"
#include "agent/migrate/estate.h"
#include "agent/model/decode.h"
#include "common/url.h"
#include "re2/re2.h"

namespace cuttle::migrate {
namespace {

class ClusterReader {
 public:
  explicit ClusterReader(kube::Config config) : cluster_(std::move(config)) {}

  absl::Status ListObjects(const model::KindInfo& kind, Estate& estate) {
    ABSL_ASSIGN_OR_RETURN(const std::string version, catalog_.FindVersion(kind, connection_));
    if (version.empty()) return absl::OkStatus();
    return List(version, kind.plural, [&](const model::Node& item) {
      const model::ObjectPtr object = model::Decode(kind.kind, item);
      estate.objects[object->key] = object;
    });
  }

  absl::Status ListControllers(std::string_view kind, std::string_view plural, Estate& estate) {
    return List("apps/v1", plural, [&](const model::Node& item) {
      if (auto controller = ReadController(kind, item)) estate.controllers.push_back(*controller);
    });
  }

  absl::StatusOr<model::ObjectPtr> Get(const model::ObjectKey& key) {
    // Tenants write these names, and they go into a URL.
    static const LazyRE2 kName = {"[a-z0-9][-.a-z0-9]*"};
    const bool is_data = key.kind == model::Kind::kSecret || key.kind == model::Kind::kConfigMap;
    if (!is_data || !RE2::FullMatch(key.ns, *kName) || !RE2::FullMatch(key.name, *kName)) {
      return nullptr;
    }
    const std::string collection =
        kube::CollectionPath("v1", key.ns, model::InfoOf(key.kind).plural);
    const absl::StatusOr<model::Node> object =
        connection_.Call({.path = absl::StrCat(collection, "/", key.name)});
    if (object.ok()) return model::Decode(key.kind, *object);
    if (absl::IsNotFound(object.status())) return nullptr;
    return object.status();
  }

 private:
  absl::Status List(std::string_view version, std::string_view plural,
                    kube::ListReader::ItemHandler on_item) {
    const std::string path = kube::CollectionPath(version, "", plural) + "?limit=500";
    std::string next;
    do {
      const std::string page = next.empty() ? path : path + "&continue=" + PercentEncode(next);
      ABSL_ASSIGN_OR_RETURN(const model::Node list, connection_.List({.path = page}, on_item));
      next = list["metadata"]["continue"].text;
    } while (!next.empty());
    return absl::OkStatus();
  }

  kube::Cluster cluster_;
  kube::Connection connection_{cluster_, {}};
  kube::Catalog catalog_;
};

}  // namespace

absl::StatusOr<Estate> ReadCluster(const std::string& kubeconfig, const std::string& context) {
  ABSL_ASSIGN_OR_RETURN(kube::Config config, kube::FindConfig(kubeconfig, context));
  const auto reader = std::make_shared<ClusterReader>(std::move(config));
  Estate estate{.fetch = [reader](const model::ObjectKey& key) { return reader->Get(key); }};
  // A user who may see Ingresses often may not see everything else.
  const auto check = [&](const absl::Status& status, std::string_view plural, bool needed) {
    if (status.ok()) return status;
    const std::string message = absl::StrCat("cannot list ", plural, ": ", status.message());
    if (needed || !absl::IsPermissionDenied(status)) return absl::Status(status.code(), message);
    estate.warnings.push_back(message);
    return absl::OkStatus();
  };
  for (const model::KindInfo& kind : model::AllKinds()) {
    if (kind.on_demand) continue;
    const bool needed = kind.kind == model::Kind::kIngress || kind.kind == model::Kind::kService;
    ABSL_RETURN_IF_ERROR(check(reader->ListObjects(kind, estate), kind.plural, needed));
  }
  for (const auto& [kind, plural] :
       {std::pair("Deployment", "deployments"), std::pair("DaemonSet", "daemonsets")}) {
    ABSL_RETURN_IF_ERROR(check(reader->ListControllers(kind, plural, estate), plural, false));
  }
  return estate;
}

}  // namespace cuttle::migrate
