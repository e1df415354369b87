// A program that the build runs. It prints the default seccomp filter as C++, so that no run has to
// compile it. It reads no input.
#include <cstdio>

#include "sandbox/seccomp.h"
#include "sys/files.h"
#include "sys/format.h"

int main() try {
  using namespace jail;
  std::string source =
      "#include \"sandbox/seccomp.h\"\n\n"
      "std::span<const sock_filter> jail::sandbox::default_filter() {\n"
      "  static constexpr sock_filter kFilter[] = {\n";
  for (const auto& step : sandbox::compile_filter(policy::default_syscall_rules())) {
    source += sys::format("      {{{}, {}, {}, {}U}},\n", step.code, step.jt, step.jf, step.k);
  }
  sys::write_all(STDOUT_FILENO, source + "  };\n  return kFilter;\n}\n", "the filter");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
