#include "proxy/http/h3/qpack.h"

#include "absl/log/check.h"
#include "common/crates/crates.h"
#include "proxy/http/h3/frames.h"

namespace cuttle::h3 {
namespace {

// Rust takes no null pointer, which an empty view may have.
const uint8_t* BytesOf(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.empty() ? "" : text.data());
}

void AddField(const quiche_h3_header* header, void* to) {
  auto& section = *static_cast<http::FieldSection*>(to);
  if (section.malformed || section.too_large) return;
  const std::string_view name(reinterpret_cast<const char*>(header->name), header->name_len);
  const std::string_view value(reinterpret_cast<const char*>(header->value), header->value_len);
  const http::Field field = name.starts_with(':') ? http::Field::kOther : http::Classify(name);
  section.malformed = !section.FitsRequest(name, value, field);
  // quiche does not say which fields the client kept out of its table.
  const bool sensitive = field == http::Field::kAuthorization || field == http::Field::kCookie;
  if (!section.malformed) section.Add(name, value, field, sensitive);
}

}  // namespace

std::optional<http::FieldSection> DecodeFields(std::string_view block) {
  http::FieldSection section{std::make_unique<http::Request>()};
  const CuttleQpackResult result =
      cuttle_qpack_decode(BytesOf(block), block.size(), kMaxSectionBytes, AddField, &section);
  if (result == CuttleQpackResult::kMalformed) return std::nullopt;
  if (result == CuttleQpackResult::kTooLarge) section.too_large = true;
  return section;
}

void FieldEncoder::Add(std::string_view name, std::string_view value) {
  fields_.push_back({BytesOf(name), name.size(), BytesOf(value), value.size()});
  // Huffman's code is used only where it is shorter. The rest is for two lengths.
  room_ += name.size() + value.size() + 16;
}

void FieldEncoder::AppendFrame(io::Buffer& output) const {
  char* const out = output.Reserve(kFrameHeaderSize + room_);
  const size_t size = cuttle_qpack_encode(
      fields_.data(), fields_.size(), reinterpret_cast<uint8_t*>(out + kFrameHeaderSize), room_);
  CHECK_GT(size, 0U);
  WriteFrameHeader(out, FrameType::kHeaders, size);
  output.Commit(kFrameHeaderSize + size);
}

}  // namespace cuttle::h3
