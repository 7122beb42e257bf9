#include "agent/publish/sanitize.h"

#include <algorithm>
#include <string>

#include "common/text.h"

namespace cuttle::publish {
namespace {

constexpr int kMaxFailures = 64;
constexpr size_t kMaxTextBytes = 512;

void Truncate(std::string& text) {
  text.resize(cuttle::Truncate(text, kMaxTextBytes).size());
  text.shrink_to_fit();
}

// Failures end up in status, and a tenant can make a dedicated proxy say anything. So this keeps a
// bounded number of them, for resources that it was sent, and none for other namespaces' filters.
void KeepOwnFailures(std::string_view name, const Snapshot& slice, v1::Ack& ack) {
  const std::string_view ns = name.substr(0, name.find('/'));
  const auto is_foreign = [&](const v1::ResourceFailure& failure) {
    const store::ResourcePtr found = slice.Find({failure.key().kind(), failure.key().name()});
    return found == nullptr || (found->kind() == v1::RESOURCE_KIND_FILTER &&
                                found->Unpack().filter().source().namespace_() != ns);
  };
  auto& failures = *ack.mutable_failures();
  failures.erase(std::remove_if(failures.begin(), failures.end(), is_foreign), failures.end());
  // Listeners come first, since one whose failure is dropped counts as served.
  std::stable_partition(failures.begin(), failures.end(), [](const v1::ResourceFailure& failure) {
    return failure.key().kind() == v1::RESOURCE_KIND_LISTENER;
  });
  if (failures.size() > kMaxFailures)
    failures.erase(failures.begin() + kMaxFailures, failures.end());
  for (v1::ResourceFailure& failure : failures) Truncate(*failure.mutable_message());
  ack.DiscardUnknownFields();
}

// A hello is kept for as long as its stream lasts.
void Truncate(v1::Hello& hello) {
  Truncate(*hello.mutable_name());
  Truncate(*hello.mutable_build());
  hello.DiscardUnknownFields();
}

// A proxy may report on the health of only those clusters that it was sent.
void KeepOwnClusters(const Snapshot& slice, v1::Report& report) {
  auto& unwell = *report.mutable_unwell();
  const auto is_foreign = [&slice](const v1::Report::Unwell& one) {
    return slice.Find({v1::RESOURCE_KIND_CLUSTER, one.cluster()}) == nullptr;
  };
  unwell.erase(std::remove_if(unwell.begin(), unwell.end(), is_foreign), unwell.end());
}

}  // namespace

void SanitizeMessage(std::string_view dedicated_to, const Snapshot& slice,
                     v1::ProxyMessage& message) {
  if (!dedicated_to.empty()) {
    if (message.has_ack()) KeepOwnFailures(dedicated_to, slice, *message.mutable_ack());
    if (message.has_nack()) Truncate(*message.mutable_nack()->mutable_message());
    if (message.has_hello()) Truncate(*message.mutable_hello());
  }
  if (message.has_report()) KeepOwnClusters(slice, *message.mutable_report());
}

}  // namespace cuttle::publish
