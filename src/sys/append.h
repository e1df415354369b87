// C++23's append_range, for vectors. Any process may use it; it does not look at the elements.
#pragma once

#include <vector>

namespace jail::sys {

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace jail::sys
