// CPython's own tests of files and processes, with their temporary files in the project.

#include "support/catch.h"
#include "support/scene.h"
#include "support/seeds.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

TEST_CASE("none of CPython's tests of files fails only in a jail") {
  const Scene s;
  s.write("suite.py", s.read(sys::format("{}/tests/mocks/cpython_suite.py", kSourceDir)));
  const Strings suite = {"/usr/bin/python3", "suite.py"};
  const Result jailed =
      s.jail(Strings{"--snapshot"} + suite +
             Strings{"test.test_os", "test.test_posix", "test.test_shutil", "test.test_tempfile",
                     "test.test_pathlib", "test.test_fileio", "test.test_mmap", "test.test_fcntl"});
  INFO(jailed.err);
  REQUIRE(jailed.code == 0);
  Strings failed = sys::split(jailed.out, '\n');
  CHECK(std::stoi(failed.at(0)) > 1000);
  failed.erase(failed.begin());
  // It needs another user's id.
  std::erase(failed, "test.test_os.ChownFileTests.test_chown_without_permission");

  const Result bare = s.host(suite + failed);
  REQUIRE(bare);
  const Strings failed_bare = sys::split(bare.out, '\n');
  std::erase_if(failed, [&](const std::string& name) { return sys::contains(failed_bare, name); });
  CHECK(failed == kNoFindings);
}

}  // namespace
}  // namespace jail::test::THIS_FILE
