#include "proxy/routing/table.h"

#include <chrono>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/table_builder.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

using Strings = std::vector<std::string>;

struct Request {
  std::string host;
  std::string path;
  std::string method;
  std::string header;
  std::string parameter;
};

struct World {
  std::map<std::string, std::string> listeners;  // To their hostnames.
  std::map<std::string, v1::Route> routes;
};

// --- The rules, written as plainly as can be, from the messages alone --------------------------

// Negative if it does not fit.
int HostRank(const std::string& pattern, const std::string& host) {
  if (pattern == host) return 1000;
  if (pattern.empty()) return 0;
  const bool fits =
      pattern[0] == '*' && host.size() >= pattern.size() && host.ends_with(pattern.substr(1));
  return fits ? static_cast<int>(pattern.size()) : -1;
}

bool Fits(const v1::Match& match, const Request& request) {
  const std::string prefix(absl::StripSuffix(match.path_prefix(), "/"));
  return (!match.has_exact_path() || request.path == match.exact_path()) &&
         (!match.has_path_regex() || RE2::FullMatch(request.path, match.path_regex())) &&
         (request.path + "/").starts_with(prefix + "/") &&
         (match.method().empty() || match.method() == request.method) &&
         (match.headers().empty() || match.headers(0).exact() == request.header) &&
         (match.query().empty() || match.query(0).exact() == request.parameter);
}

std::string ScanFor(const World& world, const Request& request) {
  std::pair<int, std::string> listener = {-1, ""};
  for (const auto& [name, hostname] : world.listeners) {
    if (const int rank = HostRank(hostname, request.host); rank > listener.first)
      listener = {rank, name};
  }
  // Less is better.
  using Order = std::tuple<int, int, int, int, bool, int, int, int, int64_t, std::string, int>;
  std::optional<Order> best;
  for (const auto& [name, route] : world.routes) {
    const v1::Attachment& attachment = route.attachments(0);
    int host = attachment.hostnames().empty() ? 0 : -1;
    for (const std::string& hostname : attachment.hostnames())
      host = std::max(host, HostRank(hostname, request.host));
    if (attachment.listener() != listener.second || host < 0) continue;
    for (int rule = 0; rule < route.rules_size(); ++rule) {
      for (const v1::Match& match : route.rules(rule).matches()) {
        if (!Fits(match, request)) continue;
        const Order order(-host, -route.priority(),
                          -((2 * match.has_exact_path()) + match.has_path_regex()),
                          -static_cast<int>(absl::StripSuffix(match.path_prefix(), "/").size()),
                          match.method().empty(), -match.headers_size(), -match.query_size(),
                          route.origin(), route.created(), name, rule);
        if (!best || order < *best) best = order;
      }
    }
  }
  return best ? absl::StrCat(std::get<9>(*best), "#", std::get<10>(*best)) : "none";
}

// --- The real thing ----------------------------------------------------------------------------

std::string LookUp(const Table& table, const Request& request) {
  const Listener* const listener =
      table.empty() ? nullptr : table.begin()->second.Find(request.host);
  if (listener == nullptr) return "none";
  const std::string query = "?q=" + request.parameter;
  http::RequestHead head{.method = request.method, .path = request.path, .query = query};
  head.headers.Add("H", request.header);
  const Match* const match = listener->routes.Find(request.host, head).match;
  if (match == nullptr) return "none";
  return absl::StrCat(match->rule->route->name, "#",
                      match->rule - match->rule->route->rules.data());
}

std::shared_ptr<const Route> Compile(const std::string& name, const v1::Route& route) {
  absl::Status problem;
  auto compiled = CompileRoute(
      name, route, [](const std::string&) { return nullptr; },
      [](const std::string&) { return nullptr; }, problem);
  EXPECT_TRUE(problem.ok()) << problem;
  return compiled;
}

std::shared_ptr<const ListenerConfig> Compile(
    const std::string& hostname, v1::Listener::Protocol protocol = v1::Listener::PROTOCOL_HTTP) {
  v1::Listener listener;
  listener.set_port(80);
  listener.set_protocol(protocol);
  listener.set_hostname(hostname);
  absl::Status problem;
  return CompileListenerConfig(listener, problem);
}

TEST(PathSearch, RanksAndSeesTheDecodedPath) {
  v1::Route route;
  route.add_attachments()->set_listener("l");
  const auto add = [&](const std::string& regex, const std::string& order, int prefix_length) {
    v1::PathSearch* search = route.add_rules()->add_matches()->mutable_path_search();
    search->set_regex(regex);
    search->set_order(order);
    search->set_prefix_length(prefix_length);
    return search;
  };
  route.add_rules()->add_matches()->set_path_prefix("/a");
  route.add_rules()->add_matches()->set_path_prefix("/a/long");
  route.add_rules()->add_matches()->set_exact_path("/a/x.png");
  add("^/a", "1", 2);
  add("^/a/b", "2", 2);
  add(R"(\.png$)", "1", 0);
  v1::PathSearch* narrow = add(R"(/caf\xc3\xa9 )", "\xff", 0);
  narrow->add_also("png");
  narrow->add_unless("^/a/not/");

  TableBuilder builder;
  builder.SetListener("l", Compile(""));
  builder.SetRoute("r", Compile("r", route));
  const Table table = builder.Build();
  const std::map<std::string, std::string> winners = {
      {"/a", "r#3"},
      {"/a%2Fb", "r#4"},
      {"/a/long", "r#1"},
      {"/a/long/x.png", "r#5"},
      {"/a/x.png", "r#2"},
      {"/a/caf%C3%A9%20.png", "r#6"},
      {"/a/caf%C3%A9%20.gif", "r#3"},
      {"/a/not/caf%C3%A9%20.png", "r#5"},
      {"/x%252Epng", "none"},
  };
  for (const auto& [path, winner] : winners) {
    EXPECT_EQ(LookUp(table, {.host = "h", .path = path}), winner) << path;
  }
}

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }
  std::string OneOf(const Strings& choices) { return choices[random_() % choices.size()]; }

  // There are enough segments to make a map split, and some come up much more often.
  std::string Path() {
    std::string path;
    for (int depth = Below(4); depth > 0; --depth) {
      absl::StrAppend(&path, "/",
                      Below(3) == 0 ? absl::StrCat(Below(30)) : OneOf({"a", "b", "ab"}));
    }
    return path.empty() || Below(5) == 0 ? path + "/" : path;
  }

  Request NewRequest() {
    return {OneOf({"a.x.test", "b.a.x.test", "x.test", "b.test", "other"}), Path(),
            OneOf({"GET", "PUT"}), OneOf({"1", "2"}), OneOf({"1", "2"})};
  }

  v1::Route NewRoute(const std::string& name) {
    v1::Route route;
    route.mutable_source()->set_name(name);
    route.set_priority(Below(12) == 0 ? Below(3) - 1 : 0);
    route.set_origin(static_cast<v1::Route::Origin>(1 + Below(3)));
    route.set_created(Below(3));
    v1::Attachment& attachment = *route.add_attachments();
    attachment.set_listener(OneOf({"any", "any", "wild", "exact"}));
    for (int count = Below(3); count > 0; --count) {
      attachment.add_hostnames(OneOf({"a.x.test", "*.x.test", "*.test", "x.test", "*.a.x.test"}));
    }
    for (int rules = 1 + Below(2); rules > 0; --rules) {
      v1::Rule& rule = *route.add_rules();
      for (int matches = 1 + Below(2); matches > 0; --matches) FillMatch(*rule.add_matches());
    }
    return route;
  }

 private:
  void FillMatch(v1::Match& match) {
    const int kind = Below(12);
    if (kind < 7) {
      match.set_path_prefix(Path());
    } else if (kind < 11) {
      match.set_exact_path(Path());
    } else {
      match.set_path_regex(OneOf(
          {"/a/.*", "/a/?", "/(a|b)/b", "/a/b|/b", ".*b", "/ab?/[0-9]+", "(?i)/A/b.*", "/a/b"}));
    }
    if (Below(4) == 0) match.set_method(OneOf({"GET", "PUT"}));
    const auto fill = [this](v1::ValueMatch& value, const char* name) {
      value.set_name(name);
      value.set_exact(OneOf({"1", "2"}));
    };
    if (Below(4) == 0) fill(*match.add_headers(), "h");
    if (Below(4) == 0) fill(*match.add_query(), "q");
  }

  std::mt19937 random_;
};

TEST(Table, EqualsANaiveScanInEveryVersionThatIsStillHeld) {
  const std::map<std::string, std::string> hostnames = {
      {"any", ""}, {"wild", "*.x.test"}, {"exact", "a.x.test"}};
  int found = 0;
  int asked = 0;
  for (int seed = 0; seed < 6; ++seed) {
    Generator generate(seed);
    TableBuilder builder;
    World world;
    std::vector<std::pair<World, Table>> versions;
    for (int version = 0; version < 25; ++version) {
      for (int changes = 1 + generate.Below(12); changes > 0; --changes) {
        const std::string name = absl::StrCat("r", generate.Below(60));
        const std::string listener = generate.OneOf({"any", "wild", "exact"});
        if (const int dice = generate.Below(20); dice < 12) {
          builder.SetRoute(name, Compile(name, world.routes[name] = generate.NewRoute(name)));
        } else if (dice < 16) {
          world.routes.erase(name);
          builder.SetRoute(name, nullptr);
        } else if (dice < 19) {
          builder.SetListener(listener,
                              Compile(world.listeners[listener] = hostnames.at(listener)));
        } else {
          world.listeners.erase(listener);
          builder.SetListener(listener, nullptr);
        }
      }
      versions.emplace_back(world, builder.Build());
    }
    // Only now, so that a change which leaked into an older version shows.
    for (const auto& [then, table] : versions) {
      for (int i = 0; i < 40; ++i, ++asked) {
        const Request request = generate.NewRequest();
        const std::string expected = ScanFor(then, request);
        ASSERT_EQ(LookUp(table, request), expected)
            << "seed " << seed << ": " << request.host << request.path;
        if (expected != "none") ++found;
      }
    }
  }
  EXPECT_GT(found, asked / 3);
  EXPECT_LT(found, asked);
}

TEST(SharedMap, EqualsAPlainMapInEveryCopy) {
  Generator generate(7);
  SharedMap<int> map;
  std::map<std::string, int> plain;
  std::vector<std::pair<SharedMap<int>, std::map<std::string, int>>> copies;
  for (int step = 0; step < 5000; ++step) {
    const std::string key = absl::StrCat(generate.Below(500));
    if (generate.Below(3) == 0) {
      map.Erase(key);
      plain.erase(key);
    } else {
      map.Edit(key) = plain[key] = step;
    }
    if (step % 250 == 0) copies.emplace_back(map, plain);
  }
  for (const auto& [key, value] : plain) map.Erase(key);
  EXPECT_TRUE(map.empty());
  for (const auto& [copy, expected] : copies) {
    for (int i = 0; i < 500; ++i) {
      const int* const value = copy.Find(absl::StrCat(i));
      const auto wanted = expected.find(absl::StrCat(i));
      ASSERT_EQ(value == nullptr ? -1 : *value, wanted == expected.end() ? -1 : wanted->second);
    }
  }
}

TEST(Table, ARouteIsFreedWithTheLastVersionThatHoldsIt) {
  TableBuilder builder;
  v1::Route source;
  source.add_attachments()->set_listener("l");
  source.add_rules()->add_matches()->set_path_prefix("/a");
  builder.SetListener("l", Compile(""));
  std::shared_ptr<const Route> route = Compile("r", source);
  const std::weak_ptr<const Route> watch = route;
  builder.SetRoute("r", std::move(route));
  Table table = builder.Build();
  builder.SetRoute("r", nullptr);
  const Table next = builder.Build();
  EXPECT_FALSE(watch.expired());
  table.clear();
  EXPECT_TRUE(watch.expired());
}

TEST(Table, AConflictEndsWhenTheOtherListenerGoes) {
  TableBuilder builder;
  builder.SetListener("b", Compile("", v1::Listener::PROTOCOL_TCP));
  builder.SetListener("a", Compile(""));
  EXPECT_EQ(builder.Build().begin()->second.kind, Port::Kind::kHttp);
  EXPECT_TRUE(builder.Conflicts().contains("b"));
  builder.SetListener("a", nullptr);
  EXPECT_EQ(builder.Build().begin()->second.kind, Port::Kind::kTcp);
  EXPECT_TRUE(builder.Conflicts().empty());
}

// A default here would cut long downloads and streams, later than any test of traffic waits.
TEST(CompileRoute, LimitsOnlyIdleTimeUnlessTheRuleSaysMore) {
  v1::Route source;
  source.add_attachments()->set_listener("l");
  source.add_rules()->add_matches()->set_path_prefix("/a");
  const std::shared_ptr<const Route> route = Compile("r", source);
  const Rule& rule = route->rules.at(0);
  EXPECT_EQ(rule.request_timeout, io::kForever);
  EXPECT_FALSE(rule.settings().has_timeouts());
  EXPECT_EQ(rule.idle_timeout, std::chrono::minutes(5));
}

TEST(Validate, RefusesTextThatWouldChangeAMessagesShape) {
  const auto set = [](const std::string& name, const std::string& value) {
    v1::Actions actions;
    v1::Header& header = *actions.mutable_response_headers()->add_set();
    header.set_name(name);
    header.set_value(value);
    return std::string(ValidateActions(actions).message());
  };
  EXPECT_EQ(set("X-A", "fine"), "");
  EXPECT_EQ(set("X-A", "secret\r\nX-B: 1"), "'X-A' has a control character in its value");
  EXPECT_EQ(set("X A", "1"), "'X A' is not a header name");
  EXPECT_THAT(set("Content-Length", "1"), testing::HasSubstr("the proxy alone writes it"));

  v1::Actions rewrite;
  rewrite.mutable_rewrite()->mutable_path()->set_full_path("/ HTTP/1.1");
  EXPECT_FALSE(ValidateActions(rewrite).ok());
  v1::Match match;
  match.set_path_regex("(");
  EXPECT_THAT(ValidateMatch(match).message(),
              testing::HasSubstr("'(' is not a valid RE2 expression"));
}

}  // namespace
}  // namespace cuttle::routing
