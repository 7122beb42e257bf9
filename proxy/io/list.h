#pragma once

namespace cuttle::io {

template <typename T>
class List;

// Lets a T be in one List<T> at a time. It leaves the list when it is destroyed.
template <typename T>
class Linked {
 public:
  Linked(const Linked&) = delete;
  Linked& operator=(const Linked&) = delete;
  ~Linked() { Unlink(); }

  [[nodiscard]] bool linked() const { return next_ != this; }

  void Unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  friend T;
  friend class List<T>;

  Linked() = default;

  void LinkBefore(Linked* next) {
    previous_ = next->previous_;
    next_ = next;
    previous_->next_ = this;
    next->previous_ = this;
  }

  Linked* previous_ = this;
  Linked* next_ = this;
};

// An intrusive list: it owns nothing and never allocates. Pushing takes an item out of the list
// that it was in.
template <typename T>
class List {
 public:
  [[nodiscard]] bool empty() const { return !head_.linked(); }
  [[nodiscard]] T& front() const { return static_cast<T&>(*head_.next_); }
  [[nodiscard]] T& back() const { return static_cast<T&>(*head_.previous_); }

  void PushBack(Linked<T>& item) {
    item.Unlink();
    item.LinkBefore(&head_);
  }

  void PushFront(Linked<T>& item) {
    item.Unlink();
    item.LinkBefore(head_.next_);
  }

  T& PopFront() {
    T& item = front();
    head_.next_->Unlink();
    return item;
  }

  // `visit` may unlink the item that it is given, and no other.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (Linked<T>* item = head_.next_; item != &head_;) {
      Linked<T>* const next = item->next_;
      visit(static_cast<T&>(*item));
      item = next;
    }
  }

  template <typename Predicate>
  [[nodiscard]] bool AnyOf(Predicate predicate) const {
    for (const Linked<T>* item = head_.next_; item != &head_; item = item->next_) {
      if (predicate(static_cast<const T&>(*item))) return true;
    }
    return false;
  }

 private:
  Linked<T> head_;
};

}  // namespace cuttle::io
