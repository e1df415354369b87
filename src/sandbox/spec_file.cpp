#include "sandbox/spec_file.h"

#include <sys/mman.h>

#include <boost/pfr/core.hpp>
#include <cstring>

#include "sys/files.h"

namespace jail::sandbox {
namespace {

constexpr const char* kName = "the plan";

template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept Sequence = requires(T value) {
  value.resize(0);
};

template <class T>
void put(std::string& bytes, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Optional<T>) {
    put(bytes, value.has_value());
    if (value) put(bytes, *value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    put(bytes, value.size());
    bytes += value;
  } else if constexpr (Sequence<T>) {
    put(bytes, value.size());
    for (const auto& item : value) put(bytes, item);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { put(bytes, field); });
  }
}

std::string_view take_bytes(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) throw sys::Error("the plan was cut short on its way to init");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <class T>
T take(std::string_view& bytes) {
  T value{};
  if constexpr (std::is_scalar_v<T>) {
    std::memcpy(&value, take_bytes(bytes, sizeof value).data(), sizeof value);
  } else if constexpr (Optional<T>) {
    if (take<bool>(bytes)) value = take<typename T::value_type>(bytes);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = take_bytes(bytes, take<size_t>(bytes));
  } else if constexpr (Sequence<T>) {
    value.resize(take<size_t>(bytes));
    for (auto& item : value) item = take<typename T::value_type>(bytes);
  } else {
    boost::pfr::for_each_field(value,
                               [&]<class Field>(Field& field) { field = take<Field>(bytes); });
  }
  return value;
}

}  // namespace

sys::Fd write_spec(const plan::LaunchSpec& spec) {
  std::string bytes;
  put(bytes, spec);
  sys::Fd file = sys::own(::memfd_create("plan", MFD_CLOEXEC), "make a file in memory");
  sys::write_all(file.get(), bytes, kName);
  sys::check(::lseek(file.get(), 0, SEEK_SET), "rewind", kName);
  return file;
}

plan::LaunchSpec read_spec(int file) {
  const std::string bytes = sys::read_all(file, kName, SIZE_MAX);
  std::string_view rest = bytes;
  return take<plan::LaunchSpec>(rest);
}

}  // namespace jail::sandbox
