#include "agent/publish/screen.h"

#include <algorithm>
#include <string>
#include <utility>

namespace cuttle::publish {
namespace {

constexpr int kMaxFailures = 64;
constexpr size_t kMaxTextBytes = 512;

void Shorten(std::string& text) {
  size_t end = std::min(text.size(), kMaxTextBytes);
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // Not within a character.
  text.resize(end);
  text.shrink_to_fit();
}

// Failures end up in status, and a tenant can make a dedicated proxy say anything. So it is heard
// only about what it was sent, not about other namespaces' filters, and only briefly.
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
  for (v1::ResourceFailure& failure : failures) Shorten(*failure.mutable_message());
  ack.DiscardUnknownFields();
}

// A hello is kept for as long as its stream lasts.
void KeepBrief(v1::Hello& hello) {
  v1::Hello brief;
  Shorten(*brief.mutable_name() = hello.name());
  Shorten(*brief.mutable_build() = hello.build());
  for (int value = 1; value <= v1::Capability_MAX; ++value) {
    if (std::ranges::count(hello.capabilities(), value) > 0) {
      brief.add_capabilities(static_cast<v1::Capability>(value));
    }
  }
  hello = std::move(brief);
}

// Nor has it any say about the health of others' backends.
void KeepOwnClusters(const Snapshot& slice, v1::Report& report) {
  auto& unwell = *report.mutable_unwell();
  const auto is_foreign = [&slice](const v1::Report::Unwell& one) {
    return slice.Find({v1::RESOURCE_KIND_CLUSTER, one.cluster()}) == nullptr;
  };
  unwell.erase(std::remove_if(unwell.begin(), unwell.end(), is_foreign), unwell.end());
}

}  // namespace

void Screen(std::string_view dedicated_to, const Snapshot& slice, v1::ProxyMessage& message) {
  if (!dedicated_to.empty()) {
    if (message.has_ack()) KeepOwnFailures(dedicated_to, slice, *message.mutable_ack());
    if (message.has_nack()) Shorten(*message.mutable_nack()->mutable_message());
    if (message.has_hello()) KeepBrief(*message.mutable_hello());
  }
  if (message.has_report()) KeepOwnClusters(slice, *message.mutable_report());
}

}  // namespace cuttle::publish
