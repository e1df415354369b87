// Puts dummy secrets into an agent's settings, and finds them in a jail.
#pragma once

#include <map>

#include "support/scene.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::planted_secrets {

using Files = std::map<std::string, std::string>;

/// Every dummy secret has this in it.
constexpr const char* kMarker = "Zq7marker";
/// Prints each one that the home, the managed settings or the variables hold.
constexpr const char* kSearch =
    "{ grep -Rah Zq7[m]arker ~/.[a-z]* /etc/claude-code /etc/codex; env; } 2>/dev/null | "
    "grep -ao 'Zq7[m]arker[0-9A-Za-z]*' | sort -u";

/// Puts a distinct secret in the place of each @SHORT, which only its name gives away, of each
/// @LONG, which looks generated, and of each @TOKEN, which has a known prefix.
class Planter {
 public:
  std::string operator()(std::string text) {
    for (const std::string kind : {"@SHORT", "@LONG", "@TOKEN"}) {
      for (size_t at = text.find(kind); at != std::string::npos; at = text.find(kind)) {
        const std::string own = sys::format("{}{}", kMarker, ++count_);
        const std::string generated = own + "x" + sys::sha256_hex(own).substr(0, 24);
        text.replace(at, kind.size(),
                     kind == "@SHORT"  ? own
                     : kind == "@LONG" ? generated
                                       : "ghp" + ("_" + generated));
      }
    }
    return text;
  }
  void write(const Scene& s, const Files& files) {
    for (const auto& [path, content] : files) s.write(path, (*this)(content), 0755);
  }
  size_t count() const { return count_; }

 private:
  size_t count_ = 0;
};

inline size_t lines_in(const Result& run) { return sys::split(run.out, '\n').size(); }

}  // namespace jail::test::planted_secrets
