// The encoding of every message between jail's processes. Both ends are the same binary, so it has
// no version and is never stored. Any process may decode, and the bytes may be hostile: decoding
// checks their form, and leaves their meaning (a path, a number's range) to the receiver.
//
// A message is built from bool, integers, scoped enums with values below 64, durations,
// std::string, std::vector, std::map, std::pair, std::optional, std::variant, sys::Fd, plain
// structs of these, and classes for which Wire is specialized. Give a struct only fields that
// have a default constructor: Boost.PFR takes minutes to count the fields of any other.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <boost/pfr/core.hpp>

#include "sys/error.h"
#include "sys/fd.h"

namespace jail::ipc {

/// Specialize this for a class that has an invariant. `pack` turns it into something that can be
/// encoded, and `unpack` turns that back, or throws sys::Error if it is not valid.
template <class T>
struct Wire;

template <class Count, class Period>
struct Wire<std::chrono::duration<Count, Period>> {
  static Count pack(std::chrono::duration<Count, Period> time) { return time.count(); }
  static auto unpack(Count count) { return std::chrono::duration<Count, Period>(count); }
};

template <>
struct Wire<sys::Error> {
  struct Fields {
    std::string what;
    std::string fix;
    int code;
  };
  static Fields pack(const sys::Error& error) { return {error.what(), error.fix(), error.code()}; }
  static sys::Error unpack(const Fields& sent) {
    return sys::Error(sent.what, sent.fix, sent.code);
  }
};

/// An encoded message. The descriptors still belong to the message that was encoded.
struct Encoded {
  std::string bytes;
  std::vector<int> descriptors;
};

/// A message that has yet to be decoded.
struct Received {
  std::string bytes;
  std::vector<sys::Fd> descriptors;
  /// This process had no room for some of the descriptors. Their fields are decoded as empty.
  bool lost_descriptors = false;
};

[[noreturn]] void throw_malformed(std::string_view problem);

namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
concept HasWire = requires(const T& value) {
  Wire<T>::pack(value);
};

/// The compiler spells a value that no enumerator has as a number, with or without a cast.
template <auto Value>
constexpr bool has_name() {
  const std::string_view text = __PRETTY_FUNCTION__;
  const char before_digits = text[text.find_last_not_of("0123456789]")];
  return before_digits != ')' && before_digits != ' ';
}

template <class Enum, size_t... Values>
constexpr uint64_t named_values(std::index_sequence<Values...> /*values*/) {
  return ((uint64_t{has_name<static_cast<Enum>(Values)>()} << Values) | ...);
}

template <class Enum>
bool is_enumerator(uint64_t value) {
  constexpr uint64_t kNamed = named_values<Enum>(std::make_index_sequence<64>());
  return value < 64 && (kNamed >> value & 1) != 0;
}

template <class T>
void put(Encoded& out, const T& value) {  // NOLINT(misc-no-recursion): a type may hold itself.
  if constexpr (HasWire<T>) {
    put(out, Wire<T>::pack(value));
  } else if constexpr (std::is_integral_v<T>) {
    out.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_enum_v<T>) {
    if (!is_enumerator<T>(static_cast<uint64_t>(value))) throw_malformed("an enum is out of range");
    put(out, static_cast<uint8_t>(value));
  } else if constexpr (std::is_same_v<T, sys::Fd>) {
    put(out, static_cast<bool>(value));
    if (value) out.descriptors.push_back(value.get());
  } else if constexpr (std::is_same_v<T, std::string>) {
    put(out, uint64_t{value.size()});
    out.bytes += value;
  } else if constexpr (kIs<T, std::vector> || kIs<T, std::map>) {
    put(out, uint64_t{value.size()});
    for (const auto& item : value) put(out, item);
  } else if constexpr (kIs<T, std::pair>) {
    put(out, value.first);
    put(out, value.second);
  } else if constexpr (kIs<T, std::optional>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (kIs<T, std::variant>) {
    put(out, static_cast<uint8_t>(value.index()));
    std::visit([&](const auto& alternative) { put(out, alternative); }, value);
  } else if constexpr (!std::is_empty_v<T>) {
    boost::pfr::for_each_field(value, [&](const auto& field) { put(out, field); });
  }
}

/// Takes values from the front of a message. Every item of a list uses up input, so the memory that
/// a message can claim is in proportion to its size.
class Decoder {
 public:
  explicit Decoder(Received& message) : message_(message), rest_(message.bytes) {}

  // NOLINTBEGIN(misc-no-recursion): a type may hold a list of itself, to a depth of kMaxDepth.
  template <class T>
  T take() {
    if constexpr (HasWire<T>) {
      return Wire<T>::unpack(take<decltype(Wire<T>::pack(std::declval<const T&>()))>());
    } else if constexpr (std::is_same_v<T, bool>) {
      return take_index(2) == 1;
    } else if constexpr (std::is_integral_v<T>) {
      T value = 0;
      std::memcpy(&value, take_bytes(sizeof value).data(), sizeof value);
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      const auto value = take<uint8_t>();
      if (!is_enumerator<T>(value)) throw_malformed("an enum is out of range");
      return static_cast<T>(value);
    } else if constexpr (std::is_same_v<T, sys::Fd>) {
      return take<bool>() ? take_descriptor() : sys::Fd();
    } else if constexpr (std::is_same_v<T, std::string>) {
      return std::string(take_bytes(take<uint64_t>()));
    } else if constexpr (kIs<T, std::vector> || kIs<T, std::map>) {
      return take_list<T>();
    } else if constexpr (kIs<T, std::pair>) {
      auto first = take<std::remove_const_t<typename T::first_type>>();
      return T(std::move(first), take<typename T::second_type>());
    } else if constexpr (kIs<T, std::optional>) {
      return take<bool>() ? T(take<typename T::value_type>()) : T();
    } else if constexpr (kIs<T, std::variant>) {
      return take_alternative<T>(take_index(std::variant_size_v<T>));
    } else if constexpr (std::is_empty_v<T>) {
      return T{};
    } else {
      return take_fields<T>(std::make_index_sequence<boost::pfr::tuple_size_v<T>>());
    }
  }

  /// Throws if bytes or descriptors are left over.
  void finish() const;

 private:
  static constexpr unsigned kMaxDepth = 64;

  template <class T>
  T take_list() {
    static_assert(!std::is_empty_v<typename T::value_type>, "its items would use up no input");
    if (++depth_ > kMaxDepth) throw_malformed("it is nested too deeply");
    T list;
    for (auto count = take<uint64_t>(); count > 0; --count) {
      if constexpr (kIs<T, std::map>) {
        if (!list.insert(take<typename T::value_type>()).second) throw_malformed("a key repeats");
      } else {
        list.push_back(take<typename T::value_type>());
      }
    }
    --depth_;
    return list;
  }

  template <class T, size_t Index = 0>
  T take_alternative(size_t index) {
    if constexpr (Index + 1 < std::variant_size_v<T>) {
      if (index != Index) return take_alternative<T, Index + 1>(index);
    }
    return T(std::in_place_index<Index>, take<std::variant_alternative_t<Index, T>>());
  }

  template <class T, size_t... Index>
  T take_fields(std::index_sequence<Index...> /*fields*/) {
    return T{take<boost::pfr::tuple_element_t<Index, T>>()...};  // Braces fix the order.
  }
  // NOLINTEND(misc-no-recursion)

  std::string_view take_bytes(uint64_t count);
  size_t take_index(size_t choices);
  sys::Fd take_descriptor();

  Received& message_;
  std::string_view rest_;
  size_t descriptors_taken_ = 0;
  unsigned depth_ = 0;
};

}  // namespace detail

template <class T>
Encoded encode(const T& message) {
  Encoded out;
  detail::put(out, message);
  return out;
}

/// Throws sys::Error unless `message` is exactly one T. Its descriptors are then all closed.
template <class T>
T decode(Received message) {
  detail::Decoder decoder(message);
  T value = decoder.take<T>();
  decoder.finish();
  return value;
}

/// For a message that is to carry a descriptor which the sender keeps. Throws sys::Error.
sys::Fd duplicate(int fd);

/// Joins lambdas, one for each message of a table, for std::visit.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace jail::ipc
