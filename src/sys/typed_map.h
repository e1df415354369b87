// A container that holds at most one value of each type. It lets a feature keep its own data in a
// structure of the core's, which then needs no member that names the feature. It never leaves the
// process that filled it, and has no outside input.
#pragma once

#include <any>
#include <map>
#include <typeindex>

namespace jail::sys {

class TypedMap {
 public:
  /// The value of this type, or a default one if none was stored.
  template <class T>
  const T& get() const {
    static const T kDefault{};
    const auto found = values_.find(typeid(T));
    return found == values_.end() ? kDefault : std::any_cast<const T&>(found->second);
  }

  /// The value of this type, which is made first if none was stored.
  template <class T>
  T& edit() {
    std::any& value = values_[typeid(T)];
    return value.has_value() ? std::any_cast<T&>(value) : value.emplace<T>();
  }

  /// Takes the values of `later`, which replace any of the same type.
  void merge(TypedMap later) {
    later.values_.merge(values_);
    values_ = std::move(later.values_);
  }

 private:
  std::map<std::type_index, std::any> values_;
};

}  // namespace jail::sys
