#ifndef INFINI_OPS_DIMS_H_
#define INFINI_OPS_DIMS_H_

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "infini/ops/export.h"
#include "infini/ops/foreign.h"
#include "infini/ops/span.h"

namespace infini::ops {

inline constexpr std::size_t kMaxRank = 16;

namespace detail {

[[noreturn]] INFINI_OPS_API void ThrowRankTooHigh(std::size_t rank);

}  // namespace detail

// One number for each dimension of a tensor: a vector that lives on the stack.
template <typename T>
class Dims {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  Dims() {}  // NOLINT(modernize-use-equals-default): leaves storage untouched.
  explicit Dims(std::size_t size, T value = 0) { resize(size, value); }
  Dims(std::initializer_list<T> list) : Dims(list.begin(), list.end()) {}

  template <typename U, typename = std::enable_if_t<std::is_integral_v<U>>>
  Dims(std::initializer_list<U> list) : Dims(list.begin(), list.end()) {}

  template <typename List,
            typename = std::enable_if_t<std::is_integral_v<std::decay_t<
                decltype(*std::begin(std::declval<const List&>()))>>>>
  Dims(const List& list) : Dims(std::begin(list), std::end(list)) {}

  template <typename Iterator,
            typename = std::enable_if_t<!std::is_integral_v<Iterator>>>
  Dims(Iterator first, Iterator last) {
    SetSize(static_cast<std::size_t>(std::distance(first, last)));
    for (T& value : *this) value = static_cast<T>(*first++);
  }

  operator std::vector<T>() const { return std::vector<T>(begin(), end()); }
  template <typename Theirs,
            typename = std::enable_if_t<detail::kIsForeignShape<Theirs>>>
  operator Theirs() const {
    return Theirs(begin(), end());
  }

  T* data() { return values_; }
  const T* data() const { return values_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return values_; }
  const T* begin() const { return values_; }
  T* end() { return values_ + size_; }
  const T* end() const { return values_ + size_; }
  const T* cbegin() const { return begin(); }
  const T* cend() const { return end(); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }
  T& front() { return values_[0]; }
  const T& front() const { return values_[0]; }
  T& back() { return values_[size_ - 1]; }
  const T& back() const { return values_[size_ - 1]; }
  T& operator[](std::size_t i) { return values_[i]; }
  const T& operator[](std::size_t i) const { return values_[i]; }

  void reserve(std::size_t /*capacity*/) {}
  void clear() { size_ = 0; }
  void push_back(T value) { resize(size_ + 1, value); }
  void emplace_back(T value) { push_back(value); }
  template <typename First, typename Second>
  void assign(First first, Second second) {
    *this = Dims(first, second);
  }
  void pop_back() { --size_; }

  void resize(std::size_t size, T value = 0) {
    const std::size_t old_size = size_;
    SetSize(size);
    for (std::size_t i = old_size; i < size; ++i) values_[i] = value;
  }

  T* insert(const T* position, T value) {
    T* const place = begin() + (position - begin());
    SetSize(size_ + 1);
    for (T* slot = end() - 1; slot > place; --slot) *slot = slot[-1];
    *place = value;
    return place;
  }

  T* erase(const T* position) {
    T* const place = begin() + (position - begin());
    for (T* slot = place; slot + 1 < end(); ++slot) *slot = slot[1];
    --size_;
    return place;
  }

  // Templates, so that comparing with a `Span` finds only the span's operators.
  template <typename U>
  bool operator==(const Dims<U>& other) const {
    return Span<T>(*this) == Span<U>(other);
  }
  template <typename U>
  bool operator!=(const Dims<U>& other) const {
    return !(*this == other);
  }

 private:
  void SetSize(std::size_t size) {
    if (size > kMaxRank) detail::ThrowRankTooHigh(size);
    size_ = size;
  }

  std::size_t size_ = 0;
  T values_[kMaxRank];
};

}  // namespace infini::ops

#endif  // INFINI_OPS_DIMS_H_
