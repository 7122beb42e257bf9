#include "agent/publish/publisher.h"

#include <deque>
#include <future>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cuttle/v1/inspect.pb.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace cuttle::publish {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

store::ResourcePtr Parse(const std::string& text) {
  v1::Resource resource;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &resource));
  return store::Pack(resource);
}

store::ResourcePtr Route(const std::string& name, int priority = 0) {
  v1::Resource resource;
  resource.set_name(name);
  resource.mutable_route()->set_priority(priority);
  return store::Pack(resource);
}

v1::ResourceKey RouteKey(const std::string& name) {
  v1::ResourceKey key;
  key.set_kind(v1::RESOURCE_KIND_ROUTE);
  key.set_name(name);
  return key;
}

// The test reads it only after Settle(), when the publisher's thread is idle.
struct FakeStream final : Stream {
  void Write(std::string update) override {
    EXPECT_TRUE(unread.emplace_back().ParseFromString(update));
  }
  void Release(const absl::Status& status) override {
    ++released;
    refusal = status;
  }

  std::deque<v1::Update> unread;
  int released = 0;
  absl::Status refusal;
};

class PublisherTest : public testing::Test {
 protected:
  v1::ListProxiesResponse Settle() {
    std::promise<v1::ListProxiesResponse> promise;
    auto future = promise.get_future();
    publisher_.Read([promise = std::move(promise)](const Snapshot&, auto list) mutable {
      promise.set_value(std::move(list));
    });
    return future.get();
  }

  void Publish(std::vector<store::ResourcePtr> changed, std::vector<v1::ResourceKey> removed = {}) {
    publisher_.Publish({++version_, std::move(changed), std::move(removed)});
  }

  FakeStream& Open() {
    FakeStream& stream = streams_.emplace_back();
    publisher_.Open(&stream, "test");
    return stream;
  }

  FakeStream& Connect() {
    FakeStream& stream = Open();
    v1::ProxyMessage message;
    message.mutable_hello()->set_name("edge");
    publisher_.Receive(&stream, message);
    return stream;
  }

  // Reads for as long as the publisher writes.
  std::vector<v1::Update> Drain(FakeStream& stream) {
    std::vector<v1::Update> updates;
    for (Settle(); !stream.unread.empty(); Settle()) {
      updates.push_back(stream.unread.front());
      stream.unread.pop_front();
      publisher_.Written(&stream);
    }
    return updates;
  }

  v1::Update ReadOne(FakeStream& stream) {
    const std::vector<v1::Update> updates = Drain(stream);
    EXPECT_THAT(updates, SizeIs(1));
    return updates.empty() ? v1::Update() : updates.front();
  }

  void Ack(FakeStream& stream, const v1::Update& update, const std::string& failure = "") {
    v1::ProxyMessage message;
    message.mutable_ack()->set_epoch(update.epoch());
    message.mutable_ack()->set_version(update.version());
    if (!failure.empty()) message.mutable_ack()->add_failures()->set_message(failure);
    publisher_.Receive(&stream, message);
  }

  void Nack(FakeStream& stream) {
    v1::ProxyMessage message;
    message.mutable_nack();
    publisher_.Receive(&stream, message);
  }

  uint64_t version_ = 0;
  std::deque<FakeStream> streams_;
  std::vector<std::string> reports_;
  Publisher publisher_{{
      .on_ack =
          [this](uint64_t proxy, const v1::Ack& ack, const std::string& /*dedicated_to*/) {
            reports_.push_back(
                absl::StrCat(proxy, " has v", ack.version(), " less ", ack.failures_size()));
          },
      .on_disconnect = [this](uint64_t proxy) { reports_.push_back(absl::StrCat(proxy, " left")); },
      .chunk_bytes = 400,
  }};
};

TEST_F(PublisherTest, SendsNothingBeforeTheFirstSnapshotEvenAnEmptyOne) {
  FakeStream& proxy = Connect();
  EXPECT_THAT(Drain(proxy), IsEmpty());
  Publish({});
  EXPECT_EQ(ReadOne(proxy).version(), 1);
}

TEST_F(PublisherTest, ClosesAStreamThatSkipsTheHello) {
  Publish({Route("a")});
  FakeStream& stream = Open();
  Nack(stream);
  EXPECT_THAT(Drain(stream), IsEmpty());
  EXPECT_EQ(stream.released, 1);
  EXPECT_THAT(stream.refusal.message(), HasSubstr("too old"));
}

TEST_F(PublisherTest, ChunksTheSnapshotAndThenSendsOnlyTheChange) {
  std::vector<store::ResourcePtr> routes;
  routes.reserve(500);
  for (int i = 0; i < 500; ++i) routes.push_back(Route(absl::StrCat("route-", i)));
  Publish(routes);
  FakeStream& proxy = Connect();
  const std::vector<v1::Update> chunks = Drain(proxy);
  ASSERT_GT(chunks.size(), 10);
  int count = 0;
  for (const v1::Update& chunk : chunks) {
    EXPECT_EQ(chunk.base_version(), 0);
    EXPECT_EQ(chunk.more(), &chunk != &chunks.back());
    count += chunk.resources_size();
  }
  EXPECT_EQ(count, 500);

  Ack(proxy, chunks.back());
  Publish({Route("route-7", 1)}, {RouteKey("route-8")});
  const v1::Update delta = ReadOne(proxy);
  EXPECT_EQ(delta.base_version(), 1);
  EXPECT_EQ(delta.resources_size(), 1);
  EXPECT_EQ(delta.removed_size(), 1);
}

TEST_F(PublisherTest, GivesASlowProxyOneMergedDelta) {
  Publish({Route("a")});
  FakeStream& proxy = Connect();
  const v1::Update first = ReadOne(proxy);
  for (int i = 1; i <= 100; ++i) Publish({Route("a", i), Route("brief")});
  Publish({}, {RouteKey("brief")});
  EXPECT_THAT(Drain(proxy), IsEmpty());

  Ack(proxy, first);
  const v1::Update delta = ReadOne(proxy);
  EXPECT_EQ(delta.base_version(), 1);
  EXPECT_EQ(delta.version(), 102);
  ASSERT_EQ(delta.resources_size(), 1);
  EXPECT_EQ(delta.resources(0).route().priority(), 100);
  EXPECT_THAT(delta.removed(), IsEmpty());
}

TEST_F(PublisherTest, IgnoresAnAckOfAnotherEpochOrVersion) {
  Publish({Route("a")});
  FakeStream& proxy = Connect();
  v1::Update other_epoch = ReadOne(proxy);
  v1::Update other_version = other_epoch;
  other_epoch.set_epoch("earlier");
  other_version.set_version(2);
  Publish({Route("b")});
  Ack(proxy, other_epoch);
  Ack(proxy, other_version);
  EXPECT_THAT(Drain(proxy), IsEmpty());
  EXPECT_THAT(reports_, IsEmpty());
}

TEST_F(PublisherTest, AnswersANackWithTheWholeSnapshotButNotForEver) {
  Publish({Route("a")});
  FakeStream& proxy = Connect();
  Ack(proxy, ReadOne(proxy));
  Publish({Route("b")});
  ReadOne(proxy);
  for (int i = 0; i < 3; ++i) {
    Nack(proxy);
    const v1::Update whole = ReadOne(proxy);
    EXPECT_EQ(whole.base_version(), 0);
    EXPECT_EQ(whole.resources_size(), 2);
  }
  Nack(proxy);
  EXPECT_THAT(Drain(proxy), IsEmpty());
  Publish({Route("c")});
  EXPECT_EQ(ReadOne(proxy).resources_size(), 3);
}

TEST_F(PublisherTest, ReportsEveryAckAndLogsAFailureOnce) {
  struct Counter final : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      count += static_cast<int>(absl::StrContains(entry.text_message(), "port 80 is in use"));
    }
    int count = 0;
  } logged;
  absl::AddLogSink(&logged);

  Publish({});
  FakeStream& one = Connect();
  FakeStream& two = Connect();
  Ack(one, ReadOne(one), "port 80 is in use");
  Ack(two, ReadOne(two), "port 80 is in use");
  Publish({Route("a")});
  Ack(one, ReadOne(one), "port 80 is in use");
  ReadOne(two);
  publisher_.Close(&two);
  const v1::ListProxiesResponse list = Settle();
  absl::RemoveLogSink(&logged);

  EXPECT_EQ(logged.count, 1);
  EXPECT_THAT(reports_,
              ElementsAre("1 has v1 less 1", "2 has v1 less 1", "1 has v2 less 1", "2 left"));
  ASSERT_EQ(list.proxies_size(), 1);
  EXPECT_EQ(list.proxies(0).applied_version(), 2);
  EXPECT_EQ(list.proxies(0).failures(0).message(), "port 80 is in use");
}

TEST_F(PublisherTest, ReleasesAStreamOnceAndOnlyAfterItsWrite) {
  Publish({});
  FakeStream& proxy = Connect();
  publisher_.Close(&proxy);
  Settle();
  EXPECT_EQ(proxy.released, 0);
  publisher_.Written(&proxy);
  publisher_.Close(&proxy);
  Settle();
  EXPECT_EQ(proxy.released, 1);
}

class PublisherProperty : public PublisherTest, public testing::WithParamInterface<int> {};

TEST_P(PublisherProperty, AccumulatedUpdatesEqualTheSnapshotOfTheirVersion) {
  using Table = std::map<std::string, int>;
  struct Replica {
    FakeStream* stream;
    Table held;
    uint64_t version = 0;
    std::optional<Table> pending;
    std::optional<v1::Update> to_answer;
  };
  std::mt19937 random(GetParam());
  std::vector<Table> history(1);

  const auto change = [&] {
    Table next = history.back();
    std::vector<store::ResourcePtr> changed;
    std::vector<v1::ResourceKey> removed;
    const unsigned one_in = 1 + (random() % 40);
    for (int i = 0; i < 60; ++i) {
      if (random() % one_in != 0) continue;
      const std::string name = absl::StrCat("a-rather-long-name-for-route-", i);
      if (next.contains(name) && random() % 2 == 0) {
        next.erase(name);
        removed.push_back(RouteKey(name));
      } else {
        changed.push_back(Route(name, next[name] = static_cast<int>(random() % 1000)));
      }
    }
    history.push_back(next);
    Publish(changed, removed);
  };

  // Takes one step, and returns whether there was one to take.
  const auto step = [&](Replica& replica, bool may_refuse) {
    Settle();
    if (const std::optional<v1::Update> update = std::exchange(replica.to_answer, {})) {
      may_refuse&& random() % 8 == 0 ? Nack(*replica.stream) : Ack(*replica.stream, *update);
      return true;
    }
    if (replica.stream->unread.empty()) return false;
    EXPECT_THAT(replica.stream->unread, SizeIs(1));
    const v1::Update update = replica.stream->unread.front();
    replica.stream->unread.clear();
    publisher_.Written(replica.stream);

    if (update.base_version() != 0) {
      EXPECT_EQ(update.base_version(), replica.version);
    }
    if (!replica.pending) replica.pending = update.base_version() == 0 ? Table() : replica.held;
    for (const auto& one : update.resources()) {
      (*replica.pending)[one.name()] = one.route().priority();
    }
    for (const auto& key : update.removed()) EXPECT_EQ(replica.pending->erase(key.name()), 1);
    if (update.more()) return true;
    replica.held = *std::exchange(replica.pending, {});
    replica.version = update.version();
    replica.to_answer = update;
    EXPECT_EQ(replica.held, history.at(update.version()));
    return true;
  };

  std::vector<Replica> replicas = {{&Connect()}, {&Connect()}, {&Connect()}};
  for (int i = 0; i < 400 && !HasFailure(); ++i) {
    Replica& replica = replicas[random() % replicas.size()];
    if (const unsigned dice = random() % 100; dice < 20) {
      change();
    } else if (dice < 22) {
      Drain(*replica.stream);
      publisher_.Close(replica.stream);
      replica = {&Connect()};
    } else {
      step(replica, /*may_refuse=*/true);
    }
  }
  change();
  for (Replica& replica : replicas) {
    while (step(replica, /*may_refuse=*/false)) {
    }
    EXPECT_EQ(replica.version, version_);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, PublisherProperty, testing::Range(0, 10));

TEST_F(PublisherTest, HearsADedicatedProxyOnlyAboutWhatIsItsOwn) {
  Publish({Parse("name: 'own' listener {dedicated_to: 'shop/web'}"),
           Parse("name: 'other' listener {}"),
           Parse("name: 'r' route {attachments {listener: 'own'} rules {filters: 'common'}}"),
           Parse("name: 'common' filter {source {kind: 'ConfigFile'}}")});
  FakeStream& proxy = streams_.emplace_back();
  publisher_.Open(&proxy, "test", "shop/web");
  v1::ProxyMessage message;
  message.mutable_hello()->set_name(std::string(1000, 'x'));
  publisher_.Receive(&proxy, message);
  EXPECT_THAT(Settle().proxies(0).name(), SizeIs(512));
  const v1::Update update = ReadOne(proxy);
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"(ack {version: 1 failures {key {kind: RESOURCE_KIND_LISTENER name: 'own'}}
              failures {key {kind: RESOURCE_KIND_LISTENER name: 'other'}}
              failures {key {kind: RESOURCE_KIND_FILTER name: 'common'}}})",
      &message));
  message.mutable_ack()->set_epoch(update.epoch());
  publisher_.Receive(&proxy, message);
  Settle();
  EXPECT_THAT(reports_, ElementsAre("1 has v1 less 1"));
}

}  // namespace
}  // namespace cuttle::publish
