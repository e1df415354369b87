#include "sys/files.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a tree is removed although it is deeper than there are descriptors") {
  const Scene s;
  s.write("tree/file", "");
  sys::Fd folder = sys::open_directory(s.path("tree"));
  for (int depth = 0; depth < 300; ++depth) folder = sys::make_directories_at(folder.get(), "d");
  ::chmod(sys::proc_path(folder.get()).c_str(), 0);
  folder.reset();
  rlimit usual{};
  REQUIRE(::getrlimit(RLIMIT_NOFILE, &usual) == 0);
  const rlimit few{100, usual.rlim_max};
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &few) == 0);
  CHECK_NOTHROW(sys::remove_tree(sys::open_directory(s.project).get(), "tree"));
  ::setrlimit(RLIMIT_NOFILE, &usual);
  CHECK_FALSE(s.exists("tree"));
}

}  // namespace jail::test::THIS_FILE
