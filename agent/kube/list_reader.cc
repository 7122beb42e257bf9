#include "agent/kube/list_reader.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace cuttle::kube {
namespace {

// Within the list's braces and the brackets of `items`.
constexpr int kItemsDepth = 2;

absl::Status NotJson() { return absl::InternalError("the answer is not JSON"); }

bool OpensItems(std::string_view text) {
  for (const std::string_view token : {"[", ":", "\"items\""}) {
    text = absl::StripTrailingAsciiWhitespace(text);
    if (!absl::ConsumeSuffix(&text, token)) return false;
  }
  return true;
}

}  // namespace

std::string_view ListReader::TakeUntilShallow(std::string_view& text) {
  size_t size = 0;
  for (bool done = false; !done && size < text.size();) {
    const char c = text[size++];
    if (in_string_) {
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
    } else if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      done = ++depth_ <= kItemsDepth + 1;
    } else if (c == '}' || c == ']') {
      done = --depth_ <= kItemsDepth;
    }
  }
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

absl::Status ListReader::Add(std::string_view text) {
  while (!text.empty()) {
    const int before = depth_;
    const std::string_view piece = TakeUntilShallow(text);
    if (!in_items_) {
      rest_ += piece;
      in_items_ = before < depth_ && depth_ == kItemsDepth && OpensItems(rest_);
    } else if (before == kItemsDepth) {
      // Between two items. Only the bracket counts, if one has come.
      if (depth_ != before) (depth_ > before ? item_ : rest_) += piece.back();
      in_items_ = depth_ >= kItemsDepth;
    } else {
      item_ += piece;
      if (depth_ > kItemsDepth) continue;
      const absl::StatusOr<model::Node> item = model::ParseJson(item_);
      if (!item.ok()) return NotJson();
      on_item_(*item);
      item_.clear();
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<model::Node> ListReader::Finish() const {
  absl::StatusOr<model::Node> list = model::ParseJson(rest_);
  if (!list.ok()) return NotJson();
  return list;
}

}  // namespace cuttle::kube
