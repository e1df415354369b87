#include "sys/open_by_parts.h"

#include <fcntl.h>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/files.h"

namespace jail::test::THIS_FILE {
namespace {

/// The inode that was opened, or the negated errno.
long outcome(const sys::Fd& fd) {
  return fd ? static_cast<long>(sys::stat_of(fd.get()).st_ino) : -errno;
}

TEST_CASE("opening a path by parts gives the file or the error that openat2 gives") {
  const Scene s;
  s.write("folder/file", "");
  s.link("to-folder", "folder");
  s.link("folder/to-file", "file");
  s.link("dangling", "nowhere");
  const sys::Fd dir = sys::open_directory(s.project);
  Strings paths = {"",         ".",           "folder",       "folder/",        "folder//./file",
                   "missing",  "missing/x",   "folder/file/", "folder/to-file", "to-folder",
                   "dangling", "folder/file", "to-folder/",   "to-folder/file", "../x"};
  for (const std::string& path : Strings(paths)) paths.push_back(s.project + "/" + path);
  paths.insert(paths.end(), {"/", "/proc/self/cwd"});
  for (const std::string& path : paths) {
    for (const int flags :
         {O_RDONLY, O_WRONLY, O_DIRECTORY, O_PATH, O_PATH | O_NOFOLLOW, O_PATH | O_DIRECTORY}) {
      CAPTURE(path, flags);
      const long expected = outcome(sys::try_open(dir.get(), path, flags));
      CHECK(outcome(sys::open_by_parts(dir.get(), path, flags, 0)) == expected);
    }
  }
  CHECK(outcome(sys::open_by_parts(dir.get(), "dangling", O_WRONLY | O_CREAT, 0600)) == -ELOOP);
  CHECK(sys::open_by_parts(dir.get(), "folder/new", O_WRONLY | O_CREAT, 0600));
  CHECK(s.exists("folder/new"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
