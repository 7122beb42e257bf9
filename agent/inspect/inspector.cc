#include "agent/inspect/inspector.h"

#include <algorithm>
#include <future>
#include <ranges>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "agent/inspect/answers.h"
#include "agent/inspect/redact.h"
#include "agent/publish/publisher.h"
#include "common/memory.h"

namespace cuttle::inspect {
namespace {

// Well under the 4 MiB that gRPC clients take by default.
constexpr size_t kPartBytes = size_t{512} << 10;
constexpr size_t kResourcesBeforeTrim = 1000;

}  // namespace

uint64_t Inspector::version() const { return publisher_.version(); }

absl::StatusOr<Published> Inspector::ReadPublished() {
  if (version() == 0) {
    return absl::UnavailableError(
        "there is no snapshot yet: the agent is still reading its sources. See its log");
  }
  std::promise<Published> promise;
  std::future<Published> published = promise.get_future();
  publisher_.Read([promise = std::move(promise), this](const publish::Snapshot& snapshot,
                                                       v1::ListProxiesResponse proxies) mutable {
    const store::ResourceSet& resources = snapshot.resources;
    promise.set_value(
        {{resources.begin(), resources.end()}, std::move(proxies), check_inputs_ != nullptr});
  });
  Published now = published.get();
  if (now.live) now.input_problems = check_inputs_();
  return now;
}

auto Inspector::WithView(Published published, const auto& use) {
  const std::lock_guard lock(turn_);
  const bool large = published.resources.size() >= kResourcesBeforeTrim;
  auto answer = use(AgentView(std::move(published), monitor_));
  if (large) ReleaseFreeMemory();
  return answer;
}

absl::Status Inspector::Advance(Cursor& cursor,
                                absl::FunctionRef<bool(const v1::SnapshotPart&)> write) {
  ABSL_ASSIGN_OR_RETURN(Published published, ReadPublished());
  v1::SnapshotPart part;
  part.set_epoch(published.proxies.epoch());
  part.set_version(published.proxies.version());
  const std::vector<store::ResourcePtr> old = std::exchange(cursor.held, {});
  if (SelectsAll(cursor.request)) {
    cursor.held = std::move(published.resources);
  } else {
    cursor.held = WithView(std::move(published),
                           [&](const AgentView& view) { return Select(view, cursor.request); });
  }
  const uint64_t seen = std::exchange(cursor.seen, part.version());

  // A resource that has not changed is the same object.
  store::ResourceSet gone(old.begin(), old.end());
  std::vector<const store::PackedResource*> changed;
  for (const store::ResourcePtr& resource : cursor.held) {
    const auto before = gone.extract(resource);
    if (!before || before.value() != resource) changed.push_back(resource.get());
  }
  if (cursor.sent != 0 && changed.empty() && gone.empty()) return absl::OkStatus();
  std::ranges::sort(changed, {}, &store::PackedResource::key);

  part.set_base_version(std::exchange(cursor.sent, part.version()));
  if (part.base_version() != 0) {
    for (v1::Change& change : monitor_.journal().Changes(seen, part.version())) {
      *part.add_changes() = std::move(change);
    }
  }
  size_t bytes = 0;
  const auto make_room = [&] {
    if (bytes < kPartBytes) return true;
    part.set_more(true);
    const bool written = write(part);
    part.clear_changes();
    part.clear_resources();
    part.clear_removed();
    bytes = 0;
    return written;
  };
  for (const store::PackedResource* resource : changed) {
    if (!make_room()) return absl::CancelledError();
    v1::Resource& copy = *part.add_resources() = resource->Unpack();
    Redact(copy);
    bytes += copy.ByteSizeLong();
  }
  for (const store::ResourcePtr& resource : gone) {
    if (!make_room()) return absl::CancelledError();
    v1::ResourceKey& removed = *part.add_removed();
    removed.set_kind(resource->kind());
    removed.set_name(resource->name());
    bytes += removed.ByteSizeLong();
  }
  part.set_more(false);
  return write(part) ? absl::OkStatus() : absl::CancelledError();
}

absl::StatusOr<v1::Explanation> Inspector::Explain(const v1::ExplainRequest& request) {
  ABSL_ASSIGN_OR_RETURN(Published published, ReadPublished());
  return WithView(std::move(published),
                  [&](const AgentView& view) { return inspect::Explain(view, request); });
}

absl::StatusOr<v1::StatusReport> Inspector::GetStatus(const v1::GetStatusRequest& request) {
  ABSL_ASSIGN_OR_RETURN(Published published, ReadPublished());
  return WithView(std::move(published), [&](const AgentView& view) {
    return inspect::GetStatus(view, request, absl::Now());
  });
}

absl::StatusOr<v1::ListRoutesResponse> Inspector::ListRoutes(const v1::ListRoutesRequest& request) {
  ABSL_ASSIGN_OR_RETURN(Published published, ReadPublished());
  return WithView(std::move(published),
                  [&](const AgentView& view) { return inspect::ListRoutes(view, request); });
}

v1::ListChangesResponse Inspector::ListChanges() const {
  v1::ListChangesResponse response;
  std::vector<v1::Change> changes = monitor_.journal().Changes(0, version());
  for (v1::Change& change : std::views::reverse(changes))
    *response.add_changes() = std::move(change);
  return response;
}

v1::ListProxiesResponse Inspector::ListProxies() const {
  std::promise<v1::ListProxiesResponse> promise;
  std::future<v1::ListProxiesResponse> listed = promise.get_future();
  publisher_.Read([promise = std::move(promise)](const publish::Snapshot& /*snapshot*/,
                                                 v1::ListProxiesResponse proxies) mutable {
    promise.set_value(std::move(proxies));
  });
  return listed.get();
}

}  // namespace cuttle::inspect
