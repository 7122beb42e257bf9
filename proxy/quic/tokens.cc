#include "proxy/quic/tokens.h"

#include <openssl/aes.h>
#include <openssl/hmac.h>
#include <openssl/mem.h>
#include <openssl/rand.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <initializer_list>

#include "absl/log/check.h"

namespace cuttle::quic {
namespace {

using Bytes = std::span<const uint8_t>;
using Tag = std::array<uint8_t, 16>;
using MacKey = std::array<uint8_t, 32>;

constexpr io::Duration kRetryTokenLife = std::chrono::seconds(10);

struct Keys {
  static const Keys& Get() {
    static const Keys keys = [] {
      Keys made;
      std::array<uint8_t, 16> id_key;
      FillRandomly(id_key);
      AES_set_encrypt_key(id_key.data(), 128, &made.encode);
      AES_set_decrypt_key(id_key.data(), 128, &made.decode);
      FillRandomly(made.reset);
      FillRandomly(made.retry);
      return made;
    }();
    return keys;
  }

  AES_KEY encode;
  AES_KEY decode;
  MacKey reset;
  MacKey retry;
};

struct PlainId {
  uint64_t number_and_worker;
  uint32_t sequence;
  // Another's ID decrypts to anything else.
  uint32_t zero;
};

template <typename T>
Bytes BytesOf(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

Tag TagOf(const MacKey& key, std::initializer_list<Bytes> parts) {
  bssl::ScopedHMAC_CTX context;
  CHECK(HMAC_Init_ex(context.get(), key.data(), key.size(), EVP_sha256(), nullptr));
  for (const Bytes part : parts) {
    const auto size = static_cast<uint8_t>(part.size());
    HMAC_Update(context.get(), &size, 1);
    HMAC_Update(context.get(), part.data(), part.size());
  }
  std::array<uint8_t, EVP_MAX_MD_SIZE> mac;
  CHECK(HMAC_Final(context.get(), mac.data(), nullptr));
  Tag tag;
  std::copy_n(mac.begin(), tag.size(), tag.begin());
  return tag;
}

Tag RetryTag(const io::Address& client, Bytes id, Bytes claims) {
  return TagOf(Keys::Get().retry, {client.bytes(), BytesOf(client.port()), id, claims});
}

}  // namespace

ConnectionId EncodeId(Destination destination, uint32_t sequence) {
  auto id = std::bit_cast<ConnectionId>(
      PlainId{destination.number << 16 | destination.worker, sequence, 0});
  AES_encrypt(id.data(), id.data(), &Keys::Get().encode);
  return id;
}

std::optional<Destination> DecodeId(Bytes id) {
  ConnectionId block;
  if (id.size() != block.size()) return std::nullopt;
  AES_decrypt(id.data(), block.data(), &Keys::Get().decode);
  const auto plain = std::bit_cast<PlainId>(block);
  if (plain.zero != 0) return std::nullopt;
  return Destination{static_cast<uint16_t>(plain.number_and_worker), plain.number_and_worker >> 16};
}

ResetToken ResetTokenFor(Bytes id) { return TagOf(Keys::Get().reset, {id}); }

// A token is a tag, and then what that vouches for: an expiry, and the original ID.
std::vector<uint8_t> MakeRetryToken(const io::Address& client, Bytes id, Bytes original_id,
                                    io::Time now) {
  const io::Time expiry = now + kRetryTokenLife;
  std::vector<uint8_t> token(sizeof(Tag) + sizeof expiry + original_id.size());
  const std::span claims = std::span(token).subspan(sizeof(Tag));
  std::ranges::copy(original_id, std::ranges::copy(BytesOf(expiry), claims.begin()).out);
  std::ranges::copy(RetryTag(client, id, claims), token.begin());
  return token;
}

std::optional<Bytes> CheckRetryToken(Bytes token, const io::Address& client, Bytes id,
                                     io::Time now) {
  io::Time::rep expiry = 0;
  if (token.size() <= sizeof(Tag) + sizeof expiry) return std::nullopt;
  const Bytes claims = token.subspan(sizeof(Tag));
  std::memcpy(&expiry, claims.data(), sizeof expiry);
  if (now > io::Time(io::Duration(expiry)) ||
      CRYPTO_memcmp(RetryTag(client, id, claims).data(), token.data(), sizeof(Tag)) != 0) {
    return std::nullopt;
  }
  return claims.subspan(sizeof expiry);
}

void FillRandomly(std::span<uint8_t> bytes) { RAND_bytes(bytes.data(), bytes.size()); }

}  // namespace cuttle::quic
