#include "agent/reconcile/reconciler.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "agent/store/test_cluster.h"
#include "cuttle/v1/discovery.pb.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::reconcile {
namespace {

using model::Origin;
using State = model::Condition::State;

// What one callback has been given.
template <typename T>
class Calls {
 public:
  void Push(T value) {
    const std::lock_guard lock(mutex_);
    values_.push_back(std::move(value));
    pushed_.notify_one();
  }

  T Next() {
    std::unique_lock lock(mutex_);
    CHECK(pushed_.wait_for(lock, std::chrono::seconds(60), [this] { return !values_.empty(); }));
    T value = std::move(values_.front());
    values_.pop_front();
    return value;
  }

 private:
  std::mutex mutex_;
  std::condition_variable pushed_;
  std::deque<T> values_;
};

std::string Gateway(std::string_view name, int port, std::string_view protocol = "HTTP") {
  return absl::StrCat(
      "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: ", name,
      "}, spec: {gatewayClassName: octopus, listeners: [{name: main, port: ", port,
      ", protocol: ", protocol, "}]}}");
}

class ReconcilerTest : public ::testing::Test {
 protected:
  void Start(bool cluster) {
    reconciler_ = std::make_unique<Reconciler>(Reconciler::Options{
        .cluster = cluster,
        .on_resources =
            [this](store::ResourceChanges changes) {
              resources_.Push(std::move(changes));
              if (busy_.valid()) busy_.wait();
            },
        .on_statuses = [this](store::StatusChanges changes) { statuses_.Push(std::move(changes)); },
        .on_references = [this](store::ReferenceChanges c) { references_.Push(std::move(c)); }});
  }

  void Post(std::string_view yaml, Origin origin = Origin::kFile) {
    const model::ObjectPtr object = store::ParseObjects(yaml, origin).at(0);
    reconciler_->Post(origin, {{object->key, object}});
  }

  model::Condition NextProgrammed() {
    return statuses_.Next().changed.at(0)->listeners.at(0).conditions.at(2);
  }

  Calls<store::ResourceChanges> resources_;
  Calls<store::StatusChanges> statuses_;
  Calls<store::ReferenceChanges> references_;
  // Holds the thread in its callback.
  std::future<void> busy_;
  std::unique_ptr<Reconciler> reconciler_;
};

TEST_F(ReconcilerTest, TheFirstSnapshotWaitsForEveryListAndEverySecret) {
  Start(/*cluster=*/true);
  Post(Gateway("a", 80));
  reconciler_->Synced(Origin::kFile);
  Post(Gateway("b", 443, "HTTPS, tls: {certificateRefs: [{name: s}]}"));
  reconciler_->Synced(Origin::kCluster);

  EXPECT_THAT(references_.Next().added,
              ::testing::ElementsAre(model::ObjectKey{model::Kind::kSecret, "default", "s"}));
  Post(
      "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {tls.crt: ${a.crt}, "
      "tls.key: ${a.key}}}",
      Origin::kCluster);
  const store::ResourceChanges first = resources_.Next();
  EXPECT_EQ(first.version, 1);
  EXPECT_EQ(first.changed.size(), 3);
}

TEST_F(ReconcilerTest, EventsThatArriveMeanwhileFormOneBatchWithTheNewestOfEach) {
  std::promise<void> done;
  busy_ = done.get_future();
  Start(/*cluster=*/false);
  reconciler_->Synced(Origin::kFile);
  EXPECT_TRUE(resources_.Next().changed.empty());

  for (const int port : {81, 82, 83}) Post(Gateway("a", port));
  Post(Gateway("b", 90));
  done.set_value();
  const store::ResourceChanges next = resources_.Next();
  EXPECT_EQ(next.version, 2);
  ASSERT_EQ(next.changed.size(), 2);
  EXPECT_EQ(next.changed[0]->Unpack().listener().port(), 83);
}

TEST_F(ReconcilerTest, ProgrammedFollowsTheProxiesAcks) {
  Start(/*cluster=*/false);
  Post(Gateway("a", 80));
  reconciler_->Synced(Origin::kFile);
  EXPECT_EQ(NextProgrammed().state, State::kUnknown);

  v1::Ack ack;
  ack.set_version(1);
  v1::ResourceFailure& failure = *ack.add_failures();
  failure.mutable_key()->set_kind(v1::RESOURCE_KIND_LISTENER);
  failure.mutable_key()->set_name(resources_.Next().changed.at(0)->name());
  failure.set_reason(v1::ResourceFailure::REASON_PORT_UNAVAILABLE);
  reconciler_->Acknowledge(7, ack);
  EXPECT_EQ(NextProgrammed().reason, "PortUnavailable");

  ack.clear_failures();
  reconciler_->Acknowledge(7, ack);
  EXPECT_EQ(NextProgrammed().state, State::kTrue);
}

}  // namespace
}  // namespace cuttle::reconcile
