#include "tests/fuzz/proxy/gateway.h"

#include <openssl/pem.h>
#include <sys/socket.h>

#include <array>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/substitute.h"
#include "google/protobuf/text_format.h"

namespace cuttle::fuzz {
namespace {

// Ejection is off, or one input would change the course of the next.
constexpr std::string_view kSnapshot = R"(
resources { name: "l" listener { port: 80 protocol: PROTOCOL_HTTP } }
resources { name: "q" listener {
  port: 443 protocol: PROTOCOL_HTTPS tls { certificates: "key" } clients { http3: true } } }
resources { name: "key" secret { certificates: "$3" private_key: "$3" } }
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
  attachments { listener: "q" }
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

// A certificate and its key, in one text.
std::string NewKeyPair() {
  const bssl::UniquePtr<EVP_PKEY> key(EVP_PKEY_generate_from_alg(EVP_pkey_ec_p256()));
  const bssl::UniquePtr<X509> certificate(X509_new());
  const bssl::UniquePtr<BIO> pem(BIO_new(BIO_s_mem()));
  CHECK(X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0) &&
        X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 1 << 24) &&
        X509_set_pubkey(certificate.get(), key.get()) &&
        X509_sign(certificate.get(), key.get(), EVP_sha256()) &&
        PEM_write_bio_X509(pem.get(), certificate.get()) &&
        PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr));
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(pem.get(), &data);
  return {data, size};
}

// After the pass, as the control thread would.
filter::Runtime::Retire DropLater(io::EventLoop& loop) {
  return
      [&loop](std::shared_ptr<const void> object) { loop.Post([object = std::move(object)] {}); };
}

}  // namespace

class Gateway::Socket final : public exchange::ListenSocket {
 public:
  Socket(const routing::Table& table, uint16_t port, io::Transport transport)
      : table_(table), key_{io::Address().WithPort(port), transport} {}

  [[nodiscard]] const routing::Port* port() const override { return &table_.at(key_); }
  [[nodiscard]] uint16_t port_number() const override { return key_.address.port(); }
  [[nodiscard]] bool offers_http3() const override { return false; }
  void OnConnectionClosed() override {}

 private:
  const routing::Table& table_;
  const routing::SocketKey key_;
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
                       io::LocalAddress(services_).port(), kPrivatePath,
                       absl::CEscape(NewKeyPair())),
      &snapshot_));
  io::Fd udp =
      io::Listen(*io::Address::ParseIp("127.0.0.1"), io::Transport::kUdp, io::Sharing::kAlone)
          .value();
  const io::Address address = io::LocalAddress(udp);
  quic_socket_.emplace(dispatcher_, address, std::move(udp),
                       static_cast<quic::Socket::Handler*>(this));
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
  auto* const connection = new proxy::Inbound(
      exchange_, std::make_shared<Socket>(control_.table, 80, io::Transport::kTcp));
  connections_.PushBack(*connection);
  connection->Start(io::Fd(ends[0]), *io::Address::ParseIp(kClientIp));
  return io::Fd(ends[1]);
}

void Gateway::OnInitial(const quic::Initial& initial) {
  auto* const connection = new proxy::QuicInbound(
      exchange_, dispatcher_, std::make_shared<Socket>(control_.table, 443, io::Transport::kUdp));
  quic_connections_.PushBack(*connection);
  connection->Start(initial);
}

void Gateway::CloseQuicConnections() {
  while (!quic_connections_.empty()) quic_connections_.front().Terminate();
}

void Gateway::Turn() {
  io::EventLoop& loop = *control_.loop;
  loop.Post([&loop] { loop.Stop(); });
  loop.Run();
}

void Gateway::Drain() {
  connections_.ForEach([](proxy::Inbound& connection) { connection.Drain(); });
  quic_connections_.ForEach([](proxy::QuicInbound& connection) { connection.Drain(); });
}

void Gateway::Swap() {
  exchange_.pins.Secure();
  control_.Apply(snapshot_);
  filters_.Apply(control_.filters.TakeChanges());
}

bool Gateway::idle() {
  return connections_.empty() && workers_.connections() == 0 &&
         control_.upstream.stats().requests_in_flight.value() == 0 &&
         exchange_.mirrors_in_flight == 0;
}

}  // namespace cuttle::fuzz
