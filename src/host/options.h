// Finds options on another program's command line. The process that makes the plan runs it, on what
// the user typed.
#pragma once

#include "sys/text.h"

namespace jail::host {

struct FoundOption {
  std::string name;
  std::string value;
  size_t index = 0;    ///< Of its first word.
  sys::Strings words;  ///< As it was typed.
};

/// Each use of one of `names` after the first word and before "--": as `--name VALUE`,
/// `--name=VALUE`, `-n VALUE` or `-nVALUE`. A flag has a value only after "=".
std::vector<FoundOption> find_options(const sys::Strings& argv, const sys::Strings& names,
                                      bool is_flag = false);

}  // namespace jail::host
