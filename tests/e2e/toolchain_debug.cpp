#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

void compile(const Scene& s, const std::string& flags, const std::string& source) {
  s.write("main.cpp", source);
  REQUIRE(s.jail_sh("g++ -g main.cpp -o main " + flags));
}

}  // namespace

TEST_CASE("headless Chromium renders a page from a server inside, with no flag for its sandbox") {
  const Scene s;
  s.write("index.html", "<body><script>document.body.append('six sevens: ' + 6 * 7)</script>");
  const Result result = s.jail_sh(R"(
    python3 -m http.server -b 127.0.0.1 8000 2>/dev/null >&2 &
    curl -so /dev/null --retry 30 --retry-connrefused localhost:8000
    chromium --headless --disable-background-networking --disable-component-update \
      --screenshot=page.png --dump-dom http://localhost:8000/)");
  CHECK(result);
  CHECK_THAT(result.out, has("six sevens: 42"));
  CHECK(s.read("page.png").starts_with("\x89PNG"));
}

TEST_CASE("gdb and strace work with the debug profile, and only with it") {
  const Scene s;
  compile(s, "", "void f(int n) {}\nint main() { f(6 * 7); }");
  const Strings gdb = {"gdb", "-batch", "-ex", "break f", "-ex", "run", "./main"};
  const Strings strace = {"strace", "-f", "sh", "-c", "cat main.cpp; true"};
  CHECK_THAT(s.host(gdb).out, has("f (n=42)"));
  CHECK_THAT(s.jail(gdb).out, !has("f (n=42)"));
  CHECK_THAT(s.jail(Strings{"-p", "debug"} + gdb).out, has("f (n=42)"));
  CHECK_THAT(s.host(strace).err, has("\"main.cpp\", O_RDONLY"));
  CHECK_THAT(s.jail(strace).err, has("Operation not permitted"));
  CHECK_THAT(s.jail(Strings{"-p", "debug"} + strace).err, has("\"main.cpp\", O_RDONLY"));
}

TEST_CASE("the debug profile reaches neither jail's init nor a process outside") {
  const Scene s;
  // Any process may attach to this one, whatever Yama is set to.
  compile(s, "", R"(#include <sys/prctl.h>
    #include <unistd.h>
    int main() { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); write(1, "\n", 1); sleep(900); })");
  Process outside(s.command({s.path("main")}));
  outside.read_line();
  const Strings attach = {"gdb", "-batch", "-ex", "detach", "-p"};
  const std::string pid = std::to_string(outside.pid());
  CHECK_THAT(s.host(attach + Strings{pid}).out, has("detached"));
  const Strings debug = Strings{"-p", "debug"} + attach;
  CHECK_THAT(s.jail(debug + Strings{pid}).err, has("No such process"));
  CHECK_THAT(s.jail(debug + Strings{"1"}).err, has("Operation not permitted"));
}

TEST_CASE("ASan and UBSan report by default, and LeakSanitizer with the debug profile") {
  const Scene s;
  compile(s, "-fsanitize=address,undefined", R"(int main(int count, char**) {
    for (int i = 0; i < 9; ++i) new int;
    if (count == 1) return 0;
    volatile int shifted = 1 << (count * 20);
    return (new int[1])[count];
  })");
  CHECK_THAT(s.jail({"./main", "overflow"}).err,
             has("heap-buffer-overflow") && has("runtime error"));
  CHECK_THAT(s.host({"./main"}).err, has("detected memory leaks"));
  CHECK_THAT(s.jail({"./main"}).err, has("LeakSanitizer has encountered a fatal error"));
  CHECK_THAT(s.jail({"-p", "debug", "./main"}).err,
             has("detected memory leaks") && has("main.cpp:2"));
}

}  // namespace jail::test::THIS_FILE
