#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "agent/model/document.h"

namespace cuttle::kube {

// Parses a list's JSON as it arrives, one item at a time. As one tree a list would take ten times
// the room of its text, and none of it could be used until the server had sent it all. No I/O.
class ListReader {
 public:
  using ItemHandler = absl::FunctionRef<void(const model::Node& item)>;

  explicit ListReader(ItemHandler on_item) : on_item_(on_item) {}

  // The text may be cut anywhere.
  absl::Status Add(std::string_view text);

  // The list without its items.
  [[nodiscard]] absl::StatusOr<model::Node> Finish() const;

  [[nodiscard]] size_t buffered() const { return rest_.size() + item_.size(); }

 private:
  // Takes text through the next bracket that is not inside an item, or else all of it.
  std::string_view TakeUntilShallow(std::string_view& text);

  ItemHandler on_item_;
  // All that is outside the brackets of `items`, and what has come of the current item.
  std::string rest_;
  std::string item_;
  int depth_ = 0;
  bool in_items_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace cuttle::kube
