// What `jail why` inside a jail and the supervisor say to each other: one question, and one reply.
// The command can send any question, so the supervisor trusts none.
#pragma once

#include <string>
#include <variant>

#include "features/explain/why.h"
#include "sys/error.h"

namespace jail::explain {

constexpr const char* kWhySocket = "/run/jail/why.sock";
constexpr size_t kMaxQuestionSize = 8192;

struct PathQuestion {
  std::string path;  ///< Absolute, with its links resolved.
  bool writing;
};
struct HostQuestion {
  std::string word;  ///< HOST[:PORT] or a URL.
  std::string method;
};

using WhyQuestion = std::variant<PathQuestion, HostQuestion>;
using WhyReply = std::variant<Answer, sys::Error>;

}  // namespace jail::explain
