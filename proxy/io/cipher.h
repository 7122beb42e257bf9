#pragma once

#include <cstdint>
#include <string_view>

#include "proxy/io/buffer.h"

namespace cuttle::io {

// TLS as a Connection sees it: bytes in, bytes out, and no socket.
// proxy/tls implements it.
class Cipher {
 public:
  enum class State : uint8_t { kHandshaking, kEstablished, kEnded, kFailed };

  virtual ~Cipher() = default;

  // Takes all of `received`. Appends what it decrypts to `plain`, and what it must answer to
  // `wire`. A client's first call, with nothing received, produces its hello.
  virtual State Decrypt(std::string_view received, Buffer& plain, Buffer& wire) = 0;

  [[nodiscard]] virtual bool Encrypt(std::string_view plain, Buffer& wire) = 0;

  // Says that nothing more will be sent.
  virtual void End(Buffer& wire) = 0;
};

}  // namespace cuttle::io
