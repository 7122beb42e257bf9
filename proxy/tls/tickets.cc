#include "proxy/tls/tickets.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <optional>

#include "absl/log/check.h"

namespace cuttle::tls {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kKeyLifetime = std::chrono::hours(6);

struct Key {
  static Key Generate() {
    Key key{.made = Clock::now()};
    CHECK(RAND_bytes(key.name.data(), key.name.size()) == 1 &&
          RAND_bytes(key.cipher.data(), key.cipher.size()) == 1 &&
          RAND_bytes(key.mac.data(), key.mac.size()) == 1);
    return key;
  }

  std::array<uint8_t, 16> name;
  std::array<uint8_t, 32> cipher;
  std::array<uint8_t, 32> mac;
  Clock::time_point made;
};

// The key to seal with if `name` is null, and otherwise the key of that name.
std::optional<Key> FindKey(const uint8_t* name) {
  static std::mutex mutex;
  static std::array<Key, 2> keys = {Key::Generate(), Key::Generate()};
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex);
  if (now - keys[0].made > kKeyLifetime) keys = {Key::Generate(), keys[0]};
  if (name == nullptr) return keys[0];
  for (const Key& key : keys) {
    if (std::equal(key.name.begin(), key.name.end(), name) && now - key.made < 2 * kKeyLifetime) {
      return key;
    }
  }
  return std::nullopt;
}

int SetUpTicket(SSL* /*ssl*/, uint8_t* name, uint8_t* iv, EVP_CIPHER_CTX* cipher, HMAC_CTX* mac,
                int sealing) {
  constexpr int kError = -1;
  constexpr int kFullHandshake = 0;
  constexpr int kSealed = 1;
  // A TLS 1.3 client uses a ticket once, so it needs another.
  constexpr int kOpenedAndRenew = 2;

  const std::optional<Key> key = FindKey(sealing != 0 ? nullptr : name);
  if (!key) return kFullHandshake;
  const EVP_CIPHER* const aes = EVP_aes_256_cbc();
  if (sealing != 0) {
    std::ranges::copy(key->name, name);
    if (RAND_bytes(iv, EVP_CIPHER_iv_length(aes)) != 1) return kError;
  }
  if (EVP_CipherInit_ex(cipher, aes, nullptr, key->cipher.data(), iv, sealing) != 1 ||
      HMAC_Init_ex(mac, key->mac.data(), key->mac.size(), EVP_sha256(), nullptr) != 1) {
    return kError;
  }
  return sealing != 0 ? kSealed : kOpenedAndRenew;
}

}  // namespace

void UseSharedTicketKeys(SSL_CTX* context) {
  SSL_CTX_set_tlsext_ticket_key_cb(context, SetUpTicket);
}

}  // namespace cuttle::tls
