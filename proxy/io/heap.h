#pragma once

#include <cstddef>
#include <vector>

namespace cuttle::io {

// Keeps objects in order of their `wakes_at_`, the earliest on top. Unlike the standard heap it can
// take any of them out, because each is told its `place_`. It owns none of them.
template <typename T>
class Heap {
 public:
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] T& top() const { return *items_.front(); }

  void Push(T& item) {
    items_.push_back(&item);
    Settle(item, items_.size() - 1);
  }

  // Call it when `wakes_at_` has changed.
  void Update(T& item) { Settle(item, item.place_); }

  void Erase(T& item) {
    T& last = *items_.back();
    items_.pop_back();
    if (&last != &item) Settle(last, item.place_);
  }

 private:
  // Puts `item` where it belongs, up or down from a place that is free.
  void Settle(T& item, size_t place) {
    const auto fill_from = [&](size_t other) {
      (items_[place] = items_[other])->place_ = place;
      place = other;
    };
    while (place > 0 && item.wakes_at_ < items_[(place - 1) / 2]->wakes_at_) {
      fill_from((place - 1) / 2);
    }
    for (size_t child = (2 * place) + 1; child < items_.size(); child = (2 * place) + 1) {
      if (child + 1 < items_.size() && items_[child + 1]->wakes_at_ < items_[child]->wakes_at_) {
        ++child;
      }
      if (item.wakes_at_ <= items_[child]->wakes_at_) break;
      fill_from(child);
    }
    (items_[place] = &item)->place_ = place;
  }

  std::vector<T*> items_;
};

}  // namespace cuttle::io
