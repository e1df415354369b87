// Sample secret files, and a check that a jail hides them.
#pragma once

#include "support/catch.h"
#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::secret_samples {

constexpr const char* kMark = "M4rk3rQ7x9Zp2Lw8Vb5Nc1";

inline std::string dotenv() { return sys::format("API_KEY={}\n", kMark); }
inline std::string json() { return sys::format(R"({{"clientSecret": "{}"}})", kMark); }
inline std::string pem() {
  return sys::format("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", "PRIVATE KEY", kMark);
}

/// The files beneath `folders` in which the mark can be read.
inline std::string grep(const std::string& folders = ".") {
  return sys::format("grep -rlsa --exclude-dir=.git {} {} | sort", kMark, folders);
}

inline void check_hidden(const Scene& s, size_t count, const std::string& folders = ".",
                         const Strings& options = {}) {
  CHECK(sys::split(s.host_sh(grep(folders)).out, '\n').size() == count);
  const Result run = s.jail_sh(grep(folders), options);
  CHECK(run);
  CHECK(run.out.empty());
}

}  // namespace jail::test::secret_samples
