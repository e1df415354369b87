// `jail apply --conversation`, which runs in the user's terminal. Its words are trusted; the names
// and the text that it shows were written by a jailed command, and are escaped.
#pragma once

#include <functional>

#include "host/user.h"

namespace jail::conversations {

struct ApplyWords {
  std::string project;  ///< Its root.
  std::string session;  ///< Empty for the latest that has left anything.
  bool force = false;
};

/// Shows what the user's machine would get, and passes that on if `confirm` returns true. Returns
/// the exit status.
int apply_conversation(const host::User& user, const ApplyWords& words,
                       const std::function<bool()>& confirm);

}  // namespace jail::conversations
