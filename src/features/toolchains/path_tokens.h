// Finds the tokens that some registries take in the path of their URL, as in
// https://dl.example.com/TOKEN/acme/simple, and has them brokered. It runs in the process that
// makes the plan, on the user's own files and variables.
#pragma once

#include "features/toolchains/registry_logins.h"

namespace jail::toolchains {

class PathTokens {
 public:
  /// `token_after` is as for without_credentials(), which takes such a token out by itself.
  PathTokens(LoginKeeper& keeper, std::string token_after)
      : keeper_(keeper), token_after_(std::move(token_after)) {}

  /// `text` with a placeholder for the token of each URL in it.
  std::string replace(std::string text, const policy::Origin& origin);

 private:
  LoginKeeper& keeper_;
  std::string token_after_;
  std::map<std::string, std::string> placeholders_;  ///< By URL.
};

}  // namespace jail::toolchains
