#include "features/changes/draft/large_files.h"

#include <dirent.h>
#include <fcntl.h>

#include "features/changes/draft/scratch_repository.h"
#include "features/changes/undo/disk.h"
#include "git/refs.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::changes::draft {
namespace {

// From git-lfs's docs/spec.md.
constexpr const char* kPointerStart = "version https://git-lfs.github.com/spec/v1\n";
constexpr uint64_t kPointerSizeLimit = 1024;

void add_large_file(const Archive& archive, const std::string& common_dir, const std::string& id,
                    Item content) {
  const std::string path =
      sys::format("{}/lfs/objects/{}/{}/{}", common_dir, id.substr(0, 2), id.substr(2, 2), id);
  content.mode = 0644;
  if (!undo::look_at(path).exists()) put_item(archive, path, content);
}

}  // namespace

Item store_large_file(const Archive& archive, const std::string& common_dir, Item file) {
  const undo::Objects& objects = archive.objects();
  undo::Loans loans;
  const sys::Fd content = objects.open(file, loans);
  if (!content) return file;  // A running command has deleted it.
  objects.add(content.get(), file);
  if (file.size == 0 ||
      (file.size < kPointerSizeLimit && objects.read(file.id).starts_with(kPointerStart)))
    return file;
  add_large_file(archive, common_dir, file.id, file);
  const std::string pointer =
      sys::format("{}oid sha256:{}\nsize {}\n", kPointerStart, file.id, file.size);
  return {.type = Item::Type::file,
          .mode = file.mode,
          .size = pointer.size(),
          .id = objects.add(pointer)};
}

void publish_large_files(const Draft& draft, const std::string& common_dir) {
  const std::string top = draft.place_of(common_dir + "/lfs/objects");
  for (const auto& outer : sys::list_directory(AT_FDCWD, top)) {
    for (const auto& inner : sys::list_directory(AT_FDCWD, top + "/" + outer.name)) {
      const std::string folder = sys::format("{}/{}/{}/", top, outer.name, inner.name);
      for (const auto& [name, type] : sys::list_directory(AT_FDCWD, folder)) {
        if (type == DT_REG && git::is_object_id(name))
          add_large_file(draft.archive(), common_dir, name,
                         {.type = Item::Type::file, .source = folder + name});
      }
    }
  }
}

}  // namespace jail::changes::draft
