// The rules for pushes, as the supervisor hands them to the proxy, and what they say of one ref.
// The rules are trusted. The names that they are matched against come from the command.
#pragma once

#include <string>
#include <vector>

#include "net/proxy_protocol.h"
#include "policy/request.h"

namespace jail::pushes {

constexpr const char* kExtensionName = "pushes";

/// One [[git.push]] table, without its host.
struct PushRule {
  sys::Strings repositories;  ///< Empty for all, as is `refs`.
  sys::Strings refs;
  sys::Strings except;
  sys::Strings options;
  bool force = false;
  bool deletes = false;
  bool asks = false;

  /// For people: "refs/heads/agent/** of acme/*, forced too".
  std::string str() const;
};

/// The rules of one file for one forge. A push has to pass each set that covers its host.
struct RuleSet {
  std::string origin;       ///< The file and line of the first rule.
  policy::Scope hosts;      ///< All of the forge's hosts.
  policy::Scope git_hosts;  ///< Those that serve repositories.
  std::vector<PushRule> rules;
  std::vector<policy::Scope> writes;  ///< The API writes that change no ref.
  sys::Strings mutations;             ///< The GraphQL mutations that change no ref.
};

/// What a push wants to do to one ref. `repository` is in lower case, without ".git".
struct RefChange {
  const std::string& repository;
  const std::string& ref;
  const sys::Strings& options;
  bool deletes;
};

struct Ruling {
  std::string refusal;       ///< Empty if the ref may be pushed.
  std::string force_barred;  ///< The origin of a set that allows only a fast-forward, or "".
  bool asks = false;
};

Ruling judge(const std::vector<const RuleSet*>& sets, const RefChange& change);

}  // namespace jail::pushes
