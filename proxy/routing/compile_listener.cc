#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proxy/routing/compile.h"

namespace cuttle::routing {
namespace {

Protocol ToProtocol(const v1::Listener& listener) {
  switch (listener.protocol()) {
    case v1::Listener::PROTOCOL_HTTP:
      return Protocol::kHttp;
    case v1::Listener::PROTOCOL_HTTPS:
      return Protocol::kHttps;
    case v1::Listener::PROTOCOL_TLS:
      return listener.has_tls() ? Protocol::kTlsTerminate : Protocol::kTlsPassthrough;
    case v1::Listener::PROTOCOL_TCP:
      return Protocol::kTcp;
    case v1::Listener::PROTOCOL_UDP:
      return Protocol::kUdp;
    default:
      return Protocol::kUnknown;
  }
}

absl::Status ReadNetworks(const google::protobuf::RepeatedPtrField<std::string>& cidrs,
                          io::Networks& networks) {
  for (const std::string& cidr : cidrs) {
    if (!networks.Add(cidr)) {
      return absl::InvalidArgumentError(absl::StrCat("'", cidr, "' is not an address or a CIDR"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::shared_ptr<ListenerConfig> CompileListenerConfig(const v1::Listener& listener,
                                                      absl::Status& problem) {
  const Protocol protocol = ToProtocol(listener);
  if (listener.protocol() == v1::Listener::PROTOCOL_UNSPECIFIED || listener.port() == 0 ||
      listener.port() > UINT16_MAX) {
    problem = absl::InvalidArgumentError("it needs a protocol and a port from 1 to 65535");
    return nullptr;
  }
  auto config = std::make_shared<ListenerConfig>();
  config->clients = std::make_shared<v1::ClientSettings>(listener.clients());
  config->protocol = protocol;
  config->label = telemetry::Label::Of(listener.source());
  const bool udp = protocol == Protocol::kUdp;
  if (!udp && protocol != Protocol::kTcp)
    config->hostname = absl::AsciiStrToLower(listener.hostname());

  const io::Transport transport = udp ? io::Transport::kUdp : io::Transport::kTcp;
  if (listener.addresses().empty())
    config->sockets = {{io::Address().WithPort(listener.port()), transport}};
  for (const std::string& text : listener.addresses()) {
    const std::optional<io::Address> address = io::Address::ParseIp(text, listener.port());
    if (!address) {
      problem = absl::InvalidArgumentError(absl::StrCat("'", text, "' is not an IP address"));
      return nullptr;
    }
    config->sockets.push_back({*address, transport});
  }

  const v1::ClientSettings& clients = listener.clients();
  problem.Update(ReadNetworks(clients.proxy_protocol_from(), config->proxy_protocol_from));
  problem.Update(ReadNetworks(clients.forwarded_headers_from(), config->forwarded_headers_from));
  config->failed = !problem.ok() || protocol == Protocol::kUnknown;
  config->timeouts.head = io::DurationOr(clients.head_timeout(), config->timeouts.head);
  config->timeouts.idle = io::DurationOr(clients.idle_timeout(),
                                         udp ? std::chrono::seconds(60) : config->timeouts.idle);
  config->has_filters = listener.has_filters();
  config->single_label = listener.single_label() && config->hostname.starts_with("*.");
  const v1::ListenerTls& tls = listener.tls();
  config->host_must_match_sni = tls.host_must_match_sni();
  config->lends_connections = tls.shares_connections() && protocol == Protocol::kHttps;
  config->borrows_connections = config->lends_connections && !tls.host_must_match_sni() &&
                                tls.client_auth() == v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED;
  // QUIC needs TLS 1.3.
  config->http3 = clients.http3() && protocol == Protocol::kHttps && !tls.only_1_2();
  if (clients.max_udp_sessions() != 0) config->max_udp_sessions = clients.max_udp_sessions();
  return config;
}

}  // namespace cuttle::routing
