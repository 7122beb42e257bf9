#include "proxy/io/datagram.h"

#include <netinet/in.h>
#include <netinet/udp.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "proxy/io/socket_options.h"

namespace cuttle::io {
namespace {

// UDP_SEGMENT, of Linux 4.18, which the build's headers predate.
constexpr int kUdpSegment = 103;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(sizeof(in6_pktinfo)) + CMSG_SPACE(sizeof(int))> bytes = {};
};

msghdr Message(const SocketAddress& peer, iovec& data, Control& control) {
  return {.msg_name = const_cast<sockaddr*>(&peer.any),
          .msg_namelen = peer.size,
          .msg_iov = &data,
          .msg_iovlen = 1,
          .msg_control = control.bytes.data(),
          .msg_controllen = control.bytes.size()};
}

// Where the local address is in a message's packet information.
std::span<uint8_t> LocalIp(cmsghdr& header) {
  if (header.cmsg_level == IPPROTO_IP) {
    return {CMSG_DATA(&header) + offsetof(in_pktinfo, ipi_spec_dst), sizeof(in_addr)};
  }
  return {CMSG_DATA(&header) + offsetof(in6_pktinfo, ipi6_addr), sizeof(in6_addr)};
}

void ReadEnvelope(msghdr& message, Datagram& datagram) {
  datagram.path.peer.size = message.msg_namelen;
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr;
       header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_type == (header->cmsg_level == IPPROTO_IP ? IP_TTL : IPV6_HOPLIMIT)) {
      std::memcpy(&datagram.ttl, CMSG_DATA(header), sizeof datagram.ttl);
    } else {
      datagram.path.local = Address(LocalIp(*header), 0);
    }
  }
}

// With a `segment` of zero it is one datagram. Returns zero, or the errno.
int SendSegments(const Fd& socket, std::string_view data, uint16_t segment,
                 const ReturnPath& path) {
  iovec part = {const_cast<char*>(data.data()), data.size()};
  Control control;
  msghdr message = Message(path.peer, part, control);
  const bool v4 = path.peer.any.sa_family == AF_INET;
  const size_t size = v4 ? sizeof(in_pktinfo) : sizeof(in6_pktinfo);
  cmsghdr& source = *CMSG_FIRSTHDR(&message);
  source.cmsg_len = CMSG_LEN(size);
  source.cmsg_level = v4 ? int{IPPROTO_IP} : int{IPPROTO_IPV6};
  source.cmsg_type = v4 ? IP_PKTINFO : IPV6_PKTINFO;
  const std::span<uint8_t> ip = LocalIp(source);
  std::memcpy(ip.data(), path.local.bytes().end() - ip.size(), ip.size());
  if (segment != 0) {
    cmsghdr& segments = *CMSG_NXTHDR(&message, &source);
    segments.cmsg_len = CMSG_LEN(sizeof segment);
    segments.cmsg_level = SOL_UDP;
    segments.cmsg_type = kUdpSegment;
    std::memcpy(CMSG_DATA(&segments), &segment, sizeof segment);
  }
  message.msg_controllen = CMSG_SPACE(size) + (segment != 0 ? CMSG_SPACE(sizeof segment) : 0);
  return sendmsg(socket.get(), &message, 0) < 0 ? errno : 0;
}

}  // namespace

std::optional<Datagram> ReceiveDatagram(const Fd& socket, std::span<char> buffer) {
  Datagram datagram;
  iovec data = {buffer.data(), buffer.size()};
  Control control;
  msghdr message = Message(datagram.path.peer, data, control);
  const ssize_t size = recvmsg(socket.get(), &message, 0);
  if (size < 0) return std::nullopt;
  ReadEnvelope(message, datagram);
  datagram.data = std::string_view(buffer.data(), size);
  return datagram;
}

size_t ReceiveDatagrams(const Fd& socket, std::span<char> buffer,
                        std::span<Datagram, kDatagramsPerCall> datagrams) {
  const size_t room = buffer.size() / kDatagramsPerCall;
  std::array<iovec, kDatagramsPerCall> parts;
  std::array<Control, kDatagramsPerCall> controls;
  std::array<mmsghdr, kDatagramsPerCall> messages;
  for (size_t i = 0; i < kDatagramsPerCall; ++i) {
    parts[i] = {&buffer[i * room], room};
    messages[i] = {Message(datagrams[i].path.peer, parts[i], controls[i])};
  }
  const int count = recvmmsg(socket.get(), messages.data(), messages.size(), 0, nullptr);
  for (int i = 0; i < count; ++i) {
    ReadEnvelope(messages[i].msg_hdr, datagrams[i]);
    const bool whole = (messages[i].msg_hdr.msg_flags & MSG_TRUNC) == 0;
    datagrams[i].data = std::string_view(&buffer[i * room], whole ? messages[i].msg_len : 0);
  }
  return count < 0 ? 0 : count;
}

void SendDatagram(const Fd& socket, std::string_view data, const ReturnPath& path) {
  SendSegments(socket, data, 0, path);
}

void SendDatagrams(const Fd& socket, std::string_view data, size_t size, const ReturnPath& path) {
  if (data.size() > size) {
    // The device may lack checksum offload, or the first may be a probe that is too long for it.
    const int error = SendSegments(socket, data, size, path);
    if (error == 0 || error == EAGAIN || error == ENOBUFS) return;
  }
  for (size_t at = 0; at < data.size(); at += size)
    SendDatagram(socket, data.substr(at, size), path);
}

// An IPv6 socket sends IPv4 datagrams too.
void SetDontFragment(const Fd& socket, bool on) {
  SetOption(socket, IPPROTO_IP, IP_MTU_DISCOVER, on ? IP_PMTUDISC_PROBE : IP_PMTUDISC_WANT);
  SetOption(socket, IPPROTO_IPV6, IPV6_MTU_DISCOVER, on ? IPV6_PMTUDISC_PROBE : IPV6_PMTUDISC_WANT);
}

Fd OpenPath(const ReturnPath& path, uint16_t port) {
  const bool v4 = path.peer.any.sa_family == AF_INET;
  Fd fd(socket(path.peer.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return fd;
  SetOption(fd, SOL_SOCKET, SO_REUSEPORT, 1);
  SocketAddress local = path.local.WithPort(port).ToSocketAddress();
  if (v4) {
    SetOption(fd, IPPROTO_IP, IP_PKTINFO, 1);
  } else {
    SetOption(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    SetOption(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
    // IPv4 stays in its mapped form, as in the path.
    local = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    local.v6.sin6_scope_id = path.peer.v6.sin6_scope_id;
    std::memcpy(&local.v6.sin6_addr, path.local.bytes().data(), sizeof(in6_addr));
  }
  const bool connected = bind(fd.get(), &local.any, local.size) == 0 &&
                         connect(fd.get(), &path.peer.any, path.peer.size) == 0;
  return connected ? std::move(fd) : Fd();
}

}  // namespace cuttle::io
