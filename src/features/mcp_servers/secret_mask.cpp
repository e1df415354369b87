#include "features/mcp_servers/secret_mask.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/agent_settings/filter.h"
#include "sys/codec.h"

namespace jail::mcp_servers {

SecretMask::SecretMask(const sys::Strings& secrets) {
  for (std::string spelling : secrets) {
    if (!agent_settings::is_distinctive(spelling)) continue;
    // As it is, in a message's string, and in JSON that such a string holds.
    for (int depth = 0; depth < 3; ++depth) {
      if (!sys::contains(spellings_, spelling)) spellings_.push_back(spelling);
      const std::string quoted =
          host::Json(spelling).dump(-1, ' ', false, host::Json::error_handler_t::replace);
      spelling = quoted.substr(1, quoted.size() - 2);
    }
  }
  std::ranges::stable_sort(spellings_, std::greater(), &std::string::size);
}

std::string SecretMask::apply(std::string text) const {
  for (const auto& spelling : spellings_)
    text = sys::replace_all(std::move(text), spelling, agent_settings::kLeftOutMark);
  return text;
}

std::string SecretMask::pass(std::string_view bytes) {
  std::string text = apply(std::exchange(kept_, "").append(bytes));
  if (bytes.empty()) return text;
  size_t kept = 0;
  for (const std::string_view spelling : spellings_) {
    for (size_t size = std::min(spelling.size() - 1, text.size()); size > kept; --size) {
      if (text.ends_with(spelling.substr(0, size))) kept = size;
    }
  }
  kept_ = text.substr(text.size() - kept);
  text.resize(text.size() - kept);
  return text;
}

}  // namespace jail::mcp_servers
