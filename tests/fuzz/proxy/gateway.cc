#include "tests/fuzz/proxy/gateway.h"

#include <sys/socket.h>

#include <array>

#include "absl/log/check.h"
#include "absl/strings/substitute.h"
#include "google/protobuf/text_format.h"

namespace cuttle::fuzz {
namespace {

// Ejection is off, or one input would change the course of the next.
constexpr std::string_view kSnapshot = R"(
resources { name: "l" listener { port: 80 protocol: PROTOCOL_HTTP } }
resources { name: "backends" endpoints { endpoints { addresses: "127.0.0.1" port: $0 } } }
resources { name: "services" endpoints { endpoints { addresses: "127.0.0.1" port: $1 } } }
resources { name: "h1" cluster { endpoints: "backends" ejection { disabled: true } } }
resources { name: "h2" cluster {
  endpoints: "backends" protocol: PROTOCOL_HTTP2 ejection { disabled: true } } }
resources { name: "check" cluster { endpoints: "services" ejection { disabled: true } } }
resources { name: "grpc-check" cluster {
  endpoints: "services" protocol: PROTOCOL_HTTP2 ejection { disabled: true } } }

resources { name: "jwt" filter { id: "jwt" config: '{"secretCredential": "s"}'
  credentials { name: "s" value: "no input has a token signed with this" } } }
resources { name: "id" filter { id: "request_id" config: '{"trustClient": true}' } }
resources { name: "limit" filter { id: "body_limit" config: '{"maxBytes": 64}' } }
resources { name: "relocate" filter { id: "relocate"
  config: '{"stripPrefix": "/filters", "redirects": true, "cookiePath": true}' } }
resources { name: "pages" filter { id: "error_pages"
  config: '{"pages": [{"statuses": ["500-599"], "body": "sorry"}]}' } }
resources { name: "compress" filter { id: "compression" config: '{"level": 1, "minBytes": 4}' } }
resources { name: "check" filter { id: "forward_auth" cluster: "check"
  config: '{"protocol": "http", "maxBodyBytes": 64}' } }
resources { name: "grpc-check" filter { id: "forward_auth" cluster: "grpc-check"
  config: '{"protocol": "grpc"}' } }

resources { name: "r" route {
  attachments { listener: "l" }
  rules { backends { cluster: "h1" weight: 1 } }
  rules { matches { path_prefix: "/h2" } backends { cluster: "h2" weight: 1 } }
  rules { matches { path_prefix: "$2" } filters: "jwt" backends { cluster: "h1" weight: 1 } }
  rules {
    matches { path_prefix: "/retry" }
    retry { attempts: 2 statuses: 503 backoff { nanos: 1 } }
    backends { cluster: "h1" weight: 1 }
  }
  rules {
    matches { path_prefix: "/h2/retry" }
    retry { attempts: 2 statuses: 503 backoff { nanos: 1 } }
    backends { cluster: "h2" weight: 1 }
  }
  rules {
    matches { path_prefix: "/actions" }
    actions {
      cors { allow_origins: "https://*.test" allow_methods: "*" allow_headers: "*" allow_credentials: true }
      rewrite { hostname: "b.test" path { prefix: "/rewritten" } }
      request_headers { remove: "accept" add { name: "a" value: "b" } }
      response_headers { set { name: "c" value: "d" } }
      mirrors { cluster: "h2" }
    }
    affinity { cookie: "session" }
    backends { cluster: "h1" weight: 1 }
  }
  rules {
    matches { path_prefix: "/moved" }
    matches { query { name: "moved" exact: "a b" } }
    actions { redirect { scheme: "https" } }
  }
  rules {
    matches { path_prefix: "/filters" }
    filters: ["id", "limit", "relocate", "pages", "compress"]
    backends { cluster: "h1" weight: 1 }
  }
  rules {
    matches { path_prefix: "/h2/filters" }
    filters: ["id", "limit", "pages", "compress"]
    backends { cluster: "h2" weight: 1 }
  }
  rules { matches { path_prefix: "/check" } filters: "check" backends { cluster: "h1" weight: 1 } }
  rules { matches { path_prefix: "/grpc-check" } filters: "grpc-check" backends { cluster: "h1" weight: 1 } }
} })";

io::Fd ListenOnLoopback() {
  return io::Listen(*io::Address::ParseIp("127.0.0.1"), io::Transport::kTcp, io::Sharing::kAlone)
      .value();
}

// After the pass, as the control thread would.
filter::Runtime::Retire DropLater(io::EventLoop& loop) {
  return
      [&loop](std::shared_ptr<const void> object) { loop.Post([object = std::move(object)] {}); };
}

}  // namespace

class Gateway::Socket final : public exchange::ListenSocket {
 public:
  explicit Socket(const routing::Table& table) : table_(table) {}

  [[nodiscard]] const routing::Port* port() const override { return &table_.begin()->second; }
  [[nodiscard]] uint16_t port_number() const override { return 80; }
  [[nodiscard]] bool offers_http3() const override { return false; }
  void OnConnectionClosed() override {}

 private:
  const routing::Table& table_;
};

Gateway::Gateway()
    : backends_(ListenOnLoopback()),
      services_(ListenOnLoopback()),
      filters_(control_.upstream, control_.directory, DropLater(*control_.loop)),
      overload_(*control_.loop, budget_, control_.upstream.stats(), 0,
                [](absl::FunctionRef<bool()> /*wanted*/) {}),
      exchange_{.upstream = control_.upstream,
                .filters = filters_,
                .overload = overload_,
                .pins = exchange::Pins(DropLater(*control_.loop)),
                .access_log = {*control_.loop, control_.log}} {
  CHECK(google::protobuf::TextFormat::ParseFromString(
      absl::Substitute(kSnapshot, io::LocalAddress(backends_).port(),
                       io::LocalAddress(services_).port(), kPrivatePath),
      &snapshot_));
  Swap();
  for (const auto& [id, why] : control_.compiler.failures())
    CHECK(false) << id.second << ": " << why;
}

io::Fd Gateway::Connect() {
  std::array<int, 2> ends = {};
  PCHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  // So that a client which does not read is soon felt.
  const int buffer_size = 4096;
  setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &buffer_size, sizeof buffer_size);
  auto* const connection = new proxy::Inbound(exchange_, std::make_shared<Socket>(control_.table));
  connections_.PushBack(*connection);
  connection->Start(io::Fd(ends[0]), *io::Address::ParseIp(kClientIp));
  return io::Fd(ends[1]);
}

void Gateway::Turn() {
  io::EventLoop& loop = *control_.loop;
  loop.Post([&loop] { loop.Stop(); });
  loop.Run();
}

void Gateway::Drain() {
  connections_.ForEach([](proxy::Inbound& connection) { connection.Drain(); });
}

void Gateway::Swap() {
  exchange_.pins.Secure();
  control_.Apply(snapshot_);
  filters_.Apply(control_.filters.TakeChanges());
}

bool Gateway::idle() {
  return connections_.empty() && control_.upstream.stats().requests_in_flight.value() == 0 &&
         exchange_.mirrors_in_flight == 0;
}

}  // namespace cuttle::fuzz
