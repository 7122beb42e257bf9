#include "agent/publish/slices.h"

#include <map>
#include <random>
#include <set>
#include <string>

#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace cuttle::publish {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

store::ResourcePtr ParseResource(const std::string& text) {
  v1::Resource resource;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &resource)) << text;
  return store::Pack(resource);
}

std::map<Key, std::string> Content(const Snapshot& snapshot) {
  std::map<Key, std::string> content;
  for (const store::ResourcePtr& resource : snapshot.resources)
    content[Key(resource->key())] = resource->Unpack().ShortDebugString();
  return content;
}

std::set<std::string> Names(const Snapshot& snapshot) {
  std::set<std::string> names;
  for (const store::ResourcePtr& resource : snapshot.resources) names.emplace(resource->name());
  return names;
}

class SlicesTest : public testing::Test {
 protected:
  // Returns the names that changed in a slice, and not merely in the whole.
  std::multiset<std::string> Set(const std::vector<std::string>& texts) {
    store::ResourceChanges changes{.version = ++version_};
    for (const std::string& text : texts) changes.changed.push_back(ParseResource(text));
    std::multiset<std::string> changed;
    slices_.Apply(std::move(changes), [&](const Snapshot& snapshot, const Key& key, bool, bool) {
      if (&snapshot != &slices_.whole()) changed.insert(key.second);
    });
    return changed;
  }

  uint64_t version_ = 0;
  Slices slices_{"epoch"};
  const Snapshot& edge_ = slices_.Acquire("");
  const Snapshot& shop_ = slices_.Acquire("shop/web");
};

TEST_F(SlicesTest, ADedicatedSliceHasAllThatItsListenersLeadToAndTheEdgeNone) {
  const std::vector<std::string> own = {
      R"(name: 'listener' listener {dedicated_to: 'shop/web'
           tls {certificates: 'pair' client_cas: 'clients'}})",
      R"(name: 'route' route {attachments {listener: 'listener'} rules {
           early_filters: 'early' filters: 'late' actions {mirrors {cluster: 'mirror'}}
           backends {cluster: 'backend' filters: 'last' actions {mirrors {cluster: 'second'}}}}})",
      "name: 'backend' cluster {endpoints: 'pods' tls {cas: 'roots' client_certificate: 'own'}}",
      "name: 'late' filter {cluster: 'call-out'}",
      "name: 'early' filter {}",
      "name: 'last' filter {}",
      "name: 'mirror' cluster {}",
      "name: 'second' cluster {}",
      "name: 'call-out' cluster {}",
      "name: 'pods' endpoints {}",
      "name: 'pair' secret {}",
      "name: 'clients' secret {}",
      "name: 'roots' secret {}",
      "name: 'own' secret {}",
  };
  Set(own);
  EXPECT_EQ(shop_.resources.size(), own.size());
  EXPECT_THAT(Names(edge_), IsEmpty());

  Set({"name: 'settings' settings {}", "name: 'unnamed' cluster {}"});
  EXPECT_EQ(shop_.resources.size(), own.size() + 1);
  EXPECT_THAT(Names(edge_), ElementsAre("settings", "unnamed"));
  EXPECT_THAT(Names(slices_.Acquire("shop/other")), ElementsAre("settings"));
}

TEST_F(SlicesTest, OnlyTheEdgeGetsTheCredentialsInTheCollectorsUrl) {
  const auto endpoint = [](const Snapshot& snapshot) {
    return snapshot.Find({v1::RESOURCE_KIND_SETTINGS, "settings"})
        ->Unpack()
        .settings()
        .tracing()
        .endpoint();
  };
  const Snapshot& before = slices_.Acquire("shop/before");
  Set(
      {"name: 'settings' settings {tracing {endpoint: "
       "'https://me:secret@c.test/a@b?key=secret'}}"});
  EXPECT_EQ(endpoint(edge_), "https://me:secret@c.test/a@b?key=secret");
  EXPECT_EQ(endpoint(before), "https://c.test/a@b");
  EXPECT_EQ(endpoint(slices_.Acquire("shop/after")), "https://c.test/a@b");
}

TEST_F(SlicesTest, AChangeTouchesOnlyItselfAndOnlyTheSlicesThatHaveIt) {
  Set({"name: 'a' listener {dedicated_to: 'shop/web'}", "name: 'b' listener {}",
       "name: 'both' route {attachments {listener: 'a'} attachments {listener: 'b'}}",
       "name: 'shared' route {attachments {listener: 'b'} rules {backends {cluster: 'c'}}}",
       "name: 'c' cluster {endpoints: 'pods'}", "name: 'pods' endpoints {}"});
  const v1::Route both = shop_.Find({v1::RESOURCE_KIND_ROUTE, "both"})->Unpack().route();
  ASSERT_EQ(both.attachments_size(), 1);
  EXPECT_EQ(both.attachments(0).listener(), "a");

  const uint64_t digest = edge_.digest;
  EXPECT_THAT(Set({"name: 'pods' endpoints {refuse_local: true}"}), ElementsAre("pods"));
  EXPECT_EQ(edge_.digest, digest);
  EXPECT_THAT(Set({"name: 'b' listener {port: 1}"}), ElementsAre("b"));
  EXPECT_NE(edge_.digest, digest);
  EXPECT_EQ(shop_.version, 1);
}

TEST(Slices, AnySequenceOfChangesGivesWhatItsOutcomeGivesAtOnce) {
  std::mt19937 random(7);
  const std::vector<std::string> names = {"", "a/a", "b/b"};
  constexpr std::string_view kTemplates[] = {
      "name: '$0' listener {dedicated_to: '$3' tls {certificates: '$1'}}",
      R"(name: '$0' route {attachments {listener: '$1'} attachments {listener: '$2'}
           rules {filters: '$1' backends {cluster: '$2'}}})",
      "name: '$0' filter {cluster: '$1'}",
      "name: '$0' cluster {endpoints: '$1' tls {cas: '$2'}}",
      "name: '$0' endpoints {}",
      "name: '$0' secret {certificates: '$1'}",
      "name: 'settings' settings {max_connections: $1}",
  };
  Slices slices("epoch");
  // What a proxy would hold that went only by the changes reported.
  std::map<const Snapshot*, std::set<Key>> followed;
  for (const std::string& name : names) followed[&slices.Acquire(name)];
  const auto follow = [&](const Snapshot& snapshot, const Key& key, bool existed, bool exists) {
    EXPECT_EQ(followed[&snapshot].erase(key) == 1, existed);
    if (exists) followed[&snapshot].insert(key);
  };
  const auto remove = [](const Key& key, store::ResourceChanges& changes) {
    changes.removed.emplace_back().set_kind(key.first);
    changes.removed.back().set_name(key.second);
  };

  uint64_t version = 0;
  while (version < 300) {
    std::map<Key, store::ResourcePtr> batch;
    for (size_t count = 1 + random() % 4; count > 0; --count) {
      const store::ResourcePtr resource =
          ParseResource(absl::Substitute(kTemplates[random() % std::size(kTemplates)], random() % 3,
                                         random() % 3, random() % 3, names[random() % 3]));
      batch[Key(resource->key())] = random() % 4 == 0 ? nullptr : resource;
    }
    store::ResourceChanges changes{.version = ++version};
    for (const auto& [key, resource] : batch) {
      resource ? changes.changed.push_back(resource) : remove(key, changes);
    }
    slices.Apply(std::move(changes), follow);

    Slices fresh("epoch");
    store::ResourceChanges all{.version = 1};
    for (const store::ResourcePtr& resource : slices.whole().resources)
      all.changed.push_back(resource);
    fresh.Apply(std::move(all), [](const Snapshot&, const Key&, bool, bool) {});
    for (const std::string& name : names) {
      const Snapshot& snapshot = slices.Acquire(name);
      ASSERT_EQ(Content(snapshot), Content(fresh.Acquire(name))) << "version " << version;
      ASSERT_EQ(snapshot.digest, fresh.Acquire(name).digest);
      ASSERT_EQ(snapshot.resources.size(), followed[&snapshot].size());
      slices.Release(name);
    }
  }

  store::ResourceChanges changes{.version = ++version};
  for (const store::ResourcePtr& resource : slices.whole().resources)
    remove(Key(resource->key()), changes);
  slices.Apply(std::move(changes), follow);
  for (const std::string& name : names) slices.Release(name);
  EXPECT_TRUE(slices.empty());
}

}  // namespace
}  // namespace cuttle::publish
