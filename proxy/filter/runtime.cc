#include "proxy/filter/runtime.h"

#include <mutex>
#include <shared_mutex>
#include <utility>

#include "proxy/filter/config_io.h"
#include "proxy/filter/lane.h"

namespace cuttle::filter {
namespace {

// Enough for a million pauses a second for eight years.
constexpr int kCountBits = 48;

// Every runtime that this process has had, by number. A filter's thread may outlive them all.
auto& runtimes_mutex = *new std::shared_mutex;
auto& runtimes = *new std::vector<Runtime*>(1);

Runtime* FindRuntime(size_t number) {
  return number < runtimes.size() ? runtimes[number] : nullptr;
}

}  // namespace

Runtime::Runtime(upstream::Context& upstream, upstream::Directory& directory, Retire retire)
    : upstream_(upstream), directory_(directory), retire_(std::move(retire)) {
  const std::scoped_lock lock(runtimes_mutex);
  last_ticket_ = runtimes.size() << kCountBits;
  runtimes.push_back(this);
}

Runtime::~Runtime() {
  while (!config_ios_.empty()) config_ios_.front().Stop();
  const std::scoped_lock lock(runtimes_mutex);
  runtimes[number()] = nullptr;
}

size_t Runtime::number() const { return last_ticket_ >> kCountBits; }

void Runtime::Post(size_t number, absl::AnyInvocable<void()> work) {
  const std::shared_lock lock(runtimes_mutex);
  if (Runtime* const runtime = FindRuntime(number)) runtime->upstream_.loop().Post(std::move(work));
}

void Runtime::Apply(const std::vector<Change>& changes) {
  for (const Change& change : changes) {
    ConfigRef* const next = change.config ? new ConfigRef{change.config} : nullptr;
    if (ConfigRef* const last = std::exchange(change.slot->ref(upstream_.worker()), next))
      Release(last);
    ConfigIo* const config_io = change.config ? change.config->config_io() : nullptr;
    if (config_io != nullptr && change.io_worker == upstream_.worker()) {
      config_ios_.PushBack(*config_io);
      config_io->Start(*this, change.config->self());
    }
  }
}

void Runtime::Drop(ConfigRef* ref) {
  retire_(std::move(ref->config));
  delete ref;
}

cuttle_ticket Runtime::Issue(Lane* lane) {
  ++last_ticket_;
  if (lane != nullptr) tickets_[last_ticket_] = lane;
  return last_ticket_;
}

void Runtime::Resume(cuttle_ticket ticket) {
  const std::shared_lock lock(runtimes_mutex);
  Runtime* const runtime = FindRuntime(ticket >> kCountBits);
  if (runtime == nullptr) return;
  runtime->upstream_.loop().Post([runtime, ticket] {
    if (const auto node = runtime->tickets_.extract(ticket)) node.mapped()->OnResume();
  });
}

}  // namespace cuttle::filter
