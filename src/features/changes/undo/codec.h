// The stored binary form of folder listings and undo records. A type lists its members once, in
// `fields(codec)`. It runs in the supervisor and in subcommands outside the jail, on files that
// jail wrote itself but that may be damaged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace jail::changes::undo {

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

class Encoder {
 public:
  /// With a `file`, a long list is written there piece by piece, and flush() writes the rest.
  explicit Encoder(std::string_view kind, int file = -1);

  void operator()(auto&... members) { (put(members), ...); }
  const std::string& bytes() const { return bytes_; }
  void flush();
  /// The newest version of this kind of file.
  int version() const { return version_; }

 private:
  static constexpr size_t kPieceSize = size_t{256} << 10;

  void put_number(uint64_t number);
  void put(Number auto number) { put_number(static_cast<uint64_t>(number)); }
  void put(const std::string& text);
  template <class T>
  void put(std::vector<T>& list) {
    put_number(list.size());
    for (T& element : list) {
      put(element);
      if (file_ >= 0 && bytes_.size() >= kPieceSize) flush();
    }
  }
  template <class T>
  requires requires(T& whole, Encoder& codec) { whole.fields(codec); }
  void put(T& whole) { whole.fields(*this); }

  int file_;
  int version_;
  std::string bytes_;
};

/// Throws sys::Error for bytes that are damaged or of a later format.
class Decoder {
 public:
  /// `name` is for messages.
  Decoder(std::string_view kind, std::string_view bytes, std::string name);

  void operator()(auto&... members) { (take(members), ...); }
  int version() const { return version_; }

 private:
  [[noreturn]] void fail() const;
  uint64_t take_number();
  size_t take_count();
  template <Number T>
  void take(T& number) {
    number = static_cast<T>(take_number());
  }
  void take(std::string& text);
  template <class T>
  void take(std::vector<T>& list) {
    list.clear();
    size_t left = take_count();
    // The count may be damaged, so the bytes that are left bound what is reserved.
    list.reserve(std::min(left, rest_.size() / 16));
    for (; left > 0; --left) take(list.emplace_back());
  }
  template <class T>
  requires requires(T& whole, Decoder& codec) { whole.fields(codec); }
  void take(T& whole) { whole.fields(*this); }

  std::string_view rest_;
  std::string name_;
  int version_ = 0;
};

}  // namespace jail::changes::undo
