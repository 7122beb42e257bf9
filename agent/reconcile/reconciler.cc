#include "agent/reconcile/reconciler.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/log/log.h"
#include "agent/reconcile/file_hold.h"
#include "agent/reconcile/guard_barrier.h"
#include "agent/store/state.h"
#include "agent/translate/core/problem.h"
#include "common/memory.h"
#include "cuttle/v1/discovery.pb.h"

namespace cuttle::reconcile {
namespace {

using Clock = std::chrono::steady_clock;
using model::Origin;

constexpr size_t kChurnBeforeTrim = 1000;
// A config that is still being tried closes its routes, which the last agent may have served. So
// the first snapshot waits for verdicts, but a tenant must not make it wait for ever.
constexpr std::chrono::seconds kFirstVerdictsLimit{10};

// All that has arrived since the last batch, with the newest of each.
struct Inbox {
  Events events;
  model::ConfigPtr config;
  std::map<uint64_t, store::ProxyAck> acks;
  // When the first event or config came.
  std::optional<Clock::time_point> arrived;
  std::optional<bool> files_complete;
  bool cluster_synced = false;
  // The barrier's queues whose checks have ended.
  std::vector<std::string> checked;
};

store::ProxyAck ToProxyAck(const v1::Ack& ack) {
  using Proxy = translate::ListenerState::Proxy;
  store::ProxyAck result{.version = ack.version()};
  for (const v1::ResourceFailure& failure : ack.failures()) {
    if (failure.key().kind() == v1::RESOURCE_KIND_FILTER) {
      const bool refused = failure.reason() != v1::ResourceFailure::REASON_DEGRADED;
      result.filters[failure.key().name()] = {refused, failure.message()};
    }
    if (failure.key().kind() != v1::RESOURCE_KIND_LISTENER) continue;
    if (failure.reason() == v1::ResourceFailure::REASON_DEGRADED) {
      // It does not replace a failure of the whole listener.
      result.failures.insert({failure.key().name(), {Proxy::kDegraded, failure.message()}});
      continue;
    }
    Proxy kind = Proxy::kInvalid;
    if (failure.reason() == v1::ResourceFailure::REASON_PORT_UNAVAILABLE) {
      kind = Proxy::kPortUnavailable;
    } else if (failure.reason() == v1::ResourceFailure::REASON_ADDRESS_UNAVAILABLE) {
      kind = Proxy::kAddressUnavailable;
    }
    result.failures[failure.key().name()] = {kind, failure.message()};
  }
  return result;
}

}  // namespace

class Reconciler::Loop {
 public:
  explicit Loop(Options options)
      : options_(std::move(options)),
        inbox_{.config = std::move(options_.config)},
        state_(options_.translation, options_.cluster, [this] { Deliver([](Inbox&) {}); }),
        barrier_(std::bind_front(&Loop::Find, this), options_.translation.own_namespace),
        file_hold_(std::bind_front(&Loop::Find, this)),
        awaiting_cluster_(options_.cluster),
        thread_([this] { Run(); }) {}

  // Lets `edit` add to the inbox.
  template <typename Edit>
  void Deliver(const Edit& edit) {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    edit(inbox_);
    if (!inbox_.arrived && (inbox_.config || !inbox_.events.empty())) inbox_.arrived = Clock::now();
    has_mail_ = true;
    wake_.notify_one();
  }

  void Stop() {
    {
      const std::lock_guard lock(mutex_);
      if (std::exchange(stopping_, true)) return;
      wake_.notify_one();
    }
    thread_.join();
  }

 private:
  void Run() {
    pthread_setname_np(pthread_self(), "reconciler");
    while (true) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return has_mail_ || stopping_; });
      if (stopping_) return;
      has_mail_ = false;
      Inbox inbox = std::exchange(inbox_, {});
      lock.unlock();
      const Clock::time_point began = Clock::now();
      const Clock::time_point arrived = inbox.arrived.value_or(began);
      HoldBack(inbox);
      Apply(std::move(inbox));
      if (!published_ && (awaiting_cluster_ || !files_complete_ || barrier_.holds_files()))
        continue;
      Reconcile(arrived, began);
      if (published_ && churn_ >= kChurnBeforeTrim) {
        ReleaseFreeMemory();
        churn_ = 0;
      }
    }
  }

  [[nodiscard]] const model::Object* Find(const model::ObjectKey& key) const {
    return state_.Get(key).get();
  }

  // Takes out of the inbox what must wait for a guard, and puts in what has waited long enough.
  void HoldBack(Inbox& inbox) {
    // Until the first snapshot, incomplete files hold back all of it.
    files_complete_ = inbox.files_complete.value_or(files_complete_);
    file_hold_.Filter(published_ && !files_complete_, inbox.events, inbox.config);

    // Second, so that what a repaired file releases also waits for that file's own changes.
    for (GuardBarrier::Check& check : barrier_.Filter(inbox.events, inbox.config, inbox.checked)) {
      Begin(std::move(check));
    }
    if (inbox.cluster_synced && std::exchange(awaiting_cluster_, false) && options_.on_check) {
      Begin(barrier_.Start());
    }
  }

  void Begin(GuardBarrier::Check check) {
    // The wait counts towards the time that a change takes.
    const Clock::time_point arrived = Clock::now();
    options_.on_check({std::move(check.scope), [this, queue = std::move(check.queue), arrived] {
                         Deliver([&](Inbox& inbox) {
                           inbox.checked.push_back(queue);
                           inbox.arrived = std::min(arrived, inbox.arrived.value_or(arrived));
                         });
                       }});
  }

  void Apply(Inbox inbox) {
    const bool bulk = !published_ || inbox.events.size() >= kChurnBeforeTrim;
    for (auto& [id, event] : inbox.events) {
      if (bulk || !event.object) ++churn_;
      if (id.first == Origin::kFile && event.object) WarnOfOtherClass(*event.object);
      const model::ObjectPtr before = state_.Get(event.key);
      state_.Set(id.first, event.key, std::move(event.object), std::move(event.refusal));
      if (const model::ObjectPtr after = state_.Get(event.key); after != before) {
        edits_.push_back({event.key, before != nullptr, after != nullptr});
      }
    }
    config_changed_ |= inbox.config != nullptr;
    if (inbox.config) state_.SetConfig(inbox.config);
    for (auto& [proxy, ack] : inbox.acks) state_.SetAck(proxy, std::move(ack));
  }

  void Ask(store::ReferenceChanges references) const {
    if (options_.on_references && !(references.added.empty() && references.removed.empty())) {
      options_.on_references(std::move(references));
    }
  }

  void Reconcile(Clock::time_point arrived, Clock::time_point began) {
    // Otherwise each certificate that came would have all listeners merged again.
    if (!translated_) {
      Ask(state_.PlanListeners());
      if (state_.fetching()) return;
      translated_ = true;
    }
    Ask(state_.Translate());
    if (!published_ && state_.fetching()) return;
    if (!published_ && state_.trying()) {
      // From now, however long the translation took.
      verdicts_deadline_ = std::min(verdicts_deadline_, Clock::now() + kFirstVerdictsLimit);
      if (Clock::now() < verdicts_deadline_) return;
    }
    published_ = true;

    std::optional<store::ResourceChanges> resources = state_.CommitResources();
    store::StatusChanges statuses = state_.CommitStatuses();
    const std::vector<Batch::Edit> edits = std::exchange(edits_, {});
    const bool config_changed = std::exchange(config_changed_, false);
    // First, so that whoever learns of a version can also learn what caused it.
    if (options_.on_batch) {
      options_.on_batch({arrived, Clock::now() - began, edits, config_changed,
                         resources ? &*resources : nullptr, statuses,
                         [this](const model::ObjectKey& key) { return state_.Get(key); }});
    }
    if (resources && options_.on_resources) options_.on_resources(*std::move(resources));
    LogComplaints(statuses);
    if (options_.on_statuses && !(statuses.changed.empty() && statuses.removed.empty())) {
      options_.on_statuses(std::move(statuses));
    }
  }

  void WarnOfOtherClass(const model::Object& object) const {
    const auto* gateway = object.if_is<model::Gateway>();
    const std::string& ours = options_.translation.gateway_class;
    if (gateway != nullptr && gateway->class_name != ours) {
      LOG(WARNING) << object.key.ToString() << ": spec.gatewayClassName: only the class " << ours
                   << " is served, and this is " << gateway->class_name << ".";
    }
  }

  // An object from a file has no status to read, so the log says each new thing once.
  void LogComplaints(const store::StatusChanges& changes) {
    for (const model::ObjectKey& key : changes.removed) logged_.erase(key);
    for (const model::StatusPtr& changed : changes.changed) {
      const model::Status& status = *changed;
      const auto old = logged_.extract(status.key);
      if (status.origin != Origin::kFile) continue;
      std::vector<std::string> complaints = translate::Complaints(status);
      for (const std::string& complaint : complaints) {
        if (!old || std::ranges::find(old.mapped(), complaint) == old.mapped().end()) {
          LOG(WARNING) << status.key.ToString() << ": " << complaint;
        }
      }
      if (!complaints.empty()) logged_[status.key] = std::move(complaints);
    }
  }

  Options options_;

  // These outlive the state, whose own thread delivers too.
  std::mutex mutex_;
  std::condition_variable wake_;
  Inbox inbox_;
  bool has_mail_ = true;
  bool stopping_ = false;

  // These belong to the thread.
  store::State state_;
  GuardBarrier barrier_;
  FileHold file_hold_;
  bool files_complete_ = false;
  bool awaiting_cluster_;
  bool translated_ = false;
  Clock::time_point verdicts_deadline_ = Clock::time_point::max();
  bool published_ = false;
  size_t churn_ = 0;
  // Since the last batch that was reported.
  std::vector<Batch::Edit> edits_;
  bool config_changed_ = false;
  absl::flat_hash_map<model::ObjectKey, std::vector<std::string>> logged_;

  std::thread thread_;
};

Reconciler::Reconciler(Options options) : loop_(std::make_unique<Loop>(std::move(options))) {}

Reconciler::~Reconciler() { Stop(); }

void Reconciler::Post(Origin origin, std::vector<source::Event> events) {
  loop_->Deliver([&](Inbox& inbox) {
    for (source::Event& event : events) {
      source::Event& slot = inbox.events[{origin, event.key}];
      slot = std::move(event);
    }
  });
}

void Reconciler::Synced(Origin origin) {
  loop_->Deliver([&](Inbox& inbox) {
    if (origin == Origin::kFile) {
      inbox.files_complete = true;
    } else {
      inbox.cluster_synced = true;
    }
  });
}

void Reconciler::FilesIncomplete() {
  loop_->Deliver([](Inbox& inbox) { inbox.files_complete = false; });
}

void Reconciler::SetConfig(model::ConfigPtr config) {
  loop_->Deliver([&](Inbox& inbox) { inbox.config = std::move(config); });
}

void Reconciler::Acknowledge(uint64_t proxy, const v1::Ack& ack, const std::string& dedicated_to) {
  store::ProxyAck converted = ToProxyAck(ack);
  converted.dedicated_to = dedicated_to;
  loop_->Deliver([&](Inbox& inbox) { inbox.acks[proxy] = std::move(converted); });
}

void Reconciler::ForgetProxy(uint64_t proxy) {
  // The version of an ACK that is still waiting here stays true.
  loop_->Deliver([&](Inbox& inbox) { inbox.acks[proxy].gone = true; });
}

void Reconciler::Stop() { loop_->Stop(); }

}  // namespace cuttle::reconcile
