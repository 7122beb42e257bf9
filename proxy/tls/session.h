#pragma once

#include <string_view>

#include "proxy/io/cipher.h"
#include "proxy/tls/connection_info.h"

struct bio_st;

namespace cuttle::tls {

// One TCP connection's TLS. The library reads from and writes to memory, never to the socket.
class Session final : public io::Cipher, public ConnectionInfo {
 public:
  // Takes `ssl`.
  explicit Session(ssl_st* ssl);
  ~Session() override;

  State Decrypt(std::string_view received, io::Buffer& plain, io::Buffer& wire) override;
  bool Encrypt(std::string_view plain, io::Buffer& wire) override;
  void End(io::Buffer& wire) override;

 private:
  friend class ClientContext;

  static bio_st* NewBio(Session* session);
  State Failure(int result);

  // Set for the length of one call.
  std::string_view received_;
  io::Buffer* wire_ = nullptr;

  bool needs_http2_ = false;
  bool established_ = false;
  bool ended_ = false;
};

}  // namespace cuttle::tls
