#pragma once

#include <quiche.h>

#include <cstddef>
#include <cstdint>

// What src/lib.rs adds to the C APIs of BoringSSL and quiche. No pointer may be null.
extern "C" {

// Whether `signature`, of 114 bytes, is that of `text` under `key`, of 57.
bool cuttle_ed448_verify(const uint8_t* key, const uint8_t* signature, const uint8_t* text,
                         size_t size);

// Writes a field section without QPACK's dynamic table, with the names in lower case. Returns its
// size, or zero if there is no room.
size_t cuttle_qpack_encode(const quiche_h3_header* fields, size_t count, uint8_t* out, size_t room);

enum class CuttleQpackResult : uint8_t { kDecoded, kTooLarge, kMalformed };

// Reads such a section, of up to `most` bytes as RFC 9114 counts them. If it is decoded, each field
// has been given to `add`.
CuttleQpackResult cuttle_qpack_decode(const uint8_t* block, size_t size, uint64_t most,
                                      void (*add)(const quiche_h3_header* field, void* to),
                                      void* to);

// The bytes that the crates have allocated on this thread, less those that they have freed on it.
ptrdiff_t cuttle_crates_allocated();
}
