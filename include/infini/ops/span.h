#ifndef INFINI_OPS_SPAN_H_
#define INFINI_OPS_SPAN_H_

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

namespace infini::ops {

// A read-only view of consecutive elements, so that passing a list allocates
// nothing. It must not outlive what it was made from.
template <typename T>
class Span {
 public:
  using value_type = T;

  constexpr Span() = default;
  constexpr Span(const std::initializer_list<T>& list)
      : Span(list.begin(), list.size()) {}

  // A template, or the brace list `{0, 1}` would read as a null pointer.
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, T>>>
  constexpr Span(const U* data, std::size_t size) : data_(data), size_(size) {}

  template <std::size_t kSize>
  constexpr Span(const T (&array)[kSize]) : data_(array), size_(kSize) {}

  template <typename List,
            typename = std::enable_if_t<std::is_same_v<
                decltype(std::declval<const List&>().data()), const T*>>>
  constexpr Span(const List& list) : data_(list.data()), size_(list.size()) {}

  operator std::vector<T>() const { return std::vector<T>(begin(), end()); }

  constexpr const T* data() const { return data_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
  constexpr auto rbegin() const { return std::make_reverse_iterator(end()); }
  constexpr auto rend() const { return std::make_reverse_iterator(begin()); }
  constexpr const T& front() const { return data_[0]; }
  constexpr const T& back() const { return data_[size_ - 1]; }
  constexpr const T& operator[](std::size_t i) const { return data_[i]; }

  constexpr Span first(std::size_t count) const { return Span(data_, count); }

  friend constexpr bool operator==(Span a, Span b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
  friend constexpr bool operator!=(Span a, Span b) { return !(a == b); }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_SPAN_H_
