#include "host/listings.h"

#include <fcntl.h>

#include <ctime>

#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {

TEST_CASE("a remembered listing gives way when the folder changes, whatever its mtime") {
  const Scene s;
  s.prepare("mkdir folder && touch folder/a && touch -r folder stamp");
  const std::string folder = s.project + "/folder";
  const auto names = [&] {
    Strings found;
    for (const auto& entry : host::list_folder(folder, *sys::stat_at(AT_FDCWD, folder)))
      found.push_back(entry.name);
    return found;
  };
  // Only a folder that has been left alone for a while is remembered.
  const time_t made = sys::stat_at(AT_FDCWD, folder)->st_ctim.tv_sec;
  REQUIRE(eventually([&] { return std::time(nullptr) > made + 2; }));
  CHECK(names() == Strings{"a"});
  CHECK(names() == Strings{"a"});
  s.prepare("mv folder/a folder/b && touch -r stamp folder");
  CHECK(names() == Strings{"b"});
}

}  // namespace jail::test::THIS_FILE
