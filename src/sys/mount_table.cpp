#include "sys/mount_table.h"

#include "sys/codec.h"
#include "sys/files.h"
#include "sys/text.h"

namespace jail::sys {

std::vector<MountEntry> read_mount_table(int mountinfo) {
  check(::lseek(mountinfo, 0, SEEK_SET), "read the list of mounts");
  std::vector<MountEntry> table;
  for (const auto& line : split(read_all(mountinfo, "the mounts", SIZE_MAX), '\n')) {
    Strings fields = split(line, ' ');
    std::string& target = fields.at(4);
    for (const auto& [escape, plain] :
         {std::pair("\\040", " "), {"\\011", "\t"}, {"\\012", "\n"}, {"\\134", "\\"}})
      target = replace_all(std::move(target), escape, plain);
    table.push_back({fields[2], fields[3], target});
  }
  return table;
}

}  // namespace jail::sys
