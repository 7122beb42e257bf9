#pragma once

#include <quiche.h>

#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "proxy/http/field_section.h"
#include "proxy/io/buffer.h"

// Field sections, through quiche's QPACK. Neither direction has a dynamic table.
namespace cuttle::h3 {

// Of a section as it is sent, and as RFC 9114, section 4.2.2 counts it. No head that is within
// http::kMaxHeadBytes comes near it.
inline constexpr size_t kMaxSectionBytes = 2 * http::kMaxHeadBytes;

// A request's head or trailers. Nothing if `block` is not QPACK.
std::optional<http::FieldSection> DecodeFields(std::string_view block);

// A HEADERS frame in the making. It borrows its text.
class FieldEncoder {
 public:
  void Add(std::string_view name, std::string_view value);
  void AppendFrame(io::Buffer& output) const;

  [[nodiscard]] bool empty() const { return fields_.empty(); }

 private:
  absl::InlinedVector<quiche_h3_header, 32> fields_;
  size_t room_ = 2;
};

}  // namespace cuttle::h3
