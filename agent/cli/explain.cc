#include "agent/cli/explain.h"

#include <algorithm>
#include <cstdio>
#include <future>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "agent/cli/explain_text.h"
#include "agent/cli/terminal.h"
#include "agent/inspect/inspector.h"
#include "agent/inspect/service.h"
#include "agent/publish/publisher.h"
#include "agent/reconcile/reconciler.h"
#include "agent/source/config_source.h"
#include "agent/source/manifest_source.h"
#include "common/logging.h"
#include "common/process.h"
#include "utf8_validity.h"

namespace cuttle::cli {
namespace {

// Posts what manifest files hold now. Unlike an agent it cannot wait for one to be repaired.
absl::Status PostManifests(source::ManifestSource::Options files, source::EventSink& reconciler) {
  struct Relay final : source::EventSink {
    explicit Relay(EventSink& next) : next(next) {}
    void Post(model::Origin origin, std::vector<source::Event> events) override {
      next.Post(origin, std::move(events));
    }
    void Synced(model::Origin /*origin*/) override { synced = true; }
    void FilesIncomplete() override { synced = false; }

    EventSink& next;
    bool synced = false;
  } relay(reconciler);
  if (absl::Status status = source::ManifestSource::Start(std::move(files), relay).status();
      !status.ok()) {
    return status;
  }
  return relay.synced
             ? absl::OkStatus()
             : absl::FailedPreconditionError("an agent would serve nothing from these files");
}

// Runs the parts of an agent that open no port, up to their first snapshot.
absl::StatusOr<v1::Explanation> ExplainOffline(const v1::ExplainRequest& request,
                                               const server::Agent::Options& inputs) {
  // What is left is what says that a file is refused.
  CHECK_OK(SetLogLevel("error"));
  const auto config = source::ConfigSource::Load({.paths = inputs.config_paths,
                                                  .filter_dirs = inputs.filter_dirs,
                                                  .before_logging = [](const auto&) {}});
  if (!config.ok()) return config.status();

  inspect::Monitor monitor;
  std::promise<void> published;
  publish::Publisher publisher({});
  reconcile::Reconciler reconciler({
      .translation =
          server::TranslationOptions((*config)->initial()->kubernetes, inputs.filter_dirs),
      .config = (*config)->initial(),
      .on_batch = std::bind_front(&inspect::Monitor::OnBatch, &monitor),
      .on_resources =
          [&](store::ResourceChanges changes) {
            const bool first = changes.version == 1;
            publisher.Publish(std::move(changes));
            if (first) publisher.Read([&](const auto&, const auto&) { published.set_value(); });
          },
  });
  if (!inputs.manifest_paths.empty()) {
    absl::Status status = PostManifests({inputs.manifest_paths, inputs.manifest_excludes,
                                         (*config)->initial()->kubernetes.gateway_class},
                                        reconciler);
    if (!status.ok()) return status;
  }
  reconciler.Synced(model::Origin::kFile);
  published.get_future().wait();
  return inspect::Inspector(publisher, monitor, /*check_inputs=*/nullptr).Explain(request);
}

}  // namespace

int Explain(const AskOptions& options, const server::Agent::Options& inputs) {
  ExitOnTermination();
  v1::ExplainRequest request;
  request.set_url(options.url);
  request.set_method(options.method);
  request.mutable_headers()->Assign(options.headers.begin(), options.headers.end());
  request.set_client_address(options.client_address);
  request.set_gateway(options.gateway);

  std::vector<std::string> given = options.headers;
  given.insert(given.end(), {options.url, options.method, options.client_address, options.gateway});
  const bool offline = !inputs.config_paths.empty() || !inputs.manifest_paths.empty();
  absl::StatusOr<v1::Explanation> explanation =
      absl::InvalidArgumentError("an argument is not UTF-8");
  if (std::ranges::all_of(
          given, [](const std::string& one) { return utf8_range::IsStructurallyValid(one); })) {
    explanation =
        offline ? ExplainOffline(request, inputs) : inspect::AskToExplain(options.inspect, request);
  }
  if (!explanation.ok()) {
    absl::FPrintF(stderr, "cuttle explain: %s\n", Paint(explanation.status().message()));
    return 1;
  }
  options.output == "json" ? PrintJson(*explanation) : PrintExplanation(*explanation, !offline);
  return 0;
}

}  // namespace cuttle::cli
