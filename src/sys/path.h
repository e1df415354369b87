// Paths as text, for any process. Nothing here looks at a disk, so a result says nothing of where
// an untrusted path leads: resolve.h does that. Paths have no trailing slash.
#pragma once

#include <string>
#include <string_view>

namespace jail::sys {

/// `path` if it is absolute, else `path` beneath `base`.
std::string join_path(std::string_view base, std::string_view path);
/// An absolute path without ".", ".." and repeated slashes.
std::string normalize(std::string_view path);
std::string parent_of(std::string_view path);
std::string name_of(std::string_view path);
/// True if `path` is `top` or lies beneath it.
bool is_within(std::string_view path, std::string_view top);
/// The part of `path` beneath `top`; "" for `top` itself. Requires is_within().
std::string relative_to(std::string_view path, std::string_view top);
/// `path` with its leading `from` replaced by `to`. Requires is_within(path, from).
std::string rebase(std::string_view path, std::string_view from, std::string_view to);
/// `path` with `home` shortened to "~".
std::string abbreviate(std::string_view path, std::string_view home);

}  // namespace jail::sys
