#include "features/changes/draft/scratch_repository.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "features/changes/undo/disk.h"
#include "git/index_reader.h"
#include "git/jailed_git.h"
#include "git/refs.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

/// The other files in `objects` are temporary, or describe the packs of the draft alone.
bool holds_objects(const std::string& folder, const std::string& name) {
  if (folder != "pack") return git::is_object_id(folder + name);
  return name.starts_with("pack-") &&
         (name.ends_with(".pack") || name.ends_with(".idx") || name.ends_with(".rev") ||
          name.ends_with(".mtimes") || name.ends_with(".promisor"));
}

}  // namespace

void put_item(const Archive& archive, const std::string& path, const Item& item) {
  const std::string parent = sys::parent_of(path);
  if (const Item above = undo::look_at(parent); !above.exists()) {
    // As git does, it gives a new folder the mode of the one above, for a shared repository.
    const Item top = undo::look_at(sys::parent_of(parent));
    put_item(archive, parent, {.type = Item::Type::folder, .mode = top.exists() ? top.mode : 0755});
  }
  undo::Loans loans;
  const sys::Fd content = item.is_file() ? archive.objects().open(item, loans) : sys::Fd();
  if (item.is_file() && !content) return;  // A running command has deleted it.
  const sys::Fd folder = undo::open_path(parent, O_PATH | O_DIRECTORY);
  loans.leave(path, undo::make_item(sys::check(folder.get(), "write", path), sys::name_of(path),
                                    item, content.get(), archive.owner()));
}

ScratchRepository::ScratchRepository(const Draft& draft, std::string common_dir)
    : draft_(draft),
      common_dir_(std::move(common_dir)),
      config_(draft.archive().user(), draft.archive().project().repository, false) {}

ScratchRepository::~ScratchRepository() {
  try {
    if (!folder_.empty())
      sys::remove_tree(sys::open_directory(sys::parent_of(folder_)).get(), sys::name_of(folder_));
  } catch (const sys::Error&) {  // NOLINT(bugprone-empty-catch): `git gc` removes the rest.
  }
}

void ScratchRepository::write(const std::string& name, std::string_view text) {
  const Archive& archive = draft_.archive();
  put_item(archive, sys::join_path(folder(), name),
           {.type = Item::Type::file,
            .mode = 0644,
            .size = text.size(),
            .id = archive.objects().add(text)});
}

const std::string& ScratchRepository::folder() {
  if (!folder_.empty()) return folder_;
  folder_ = common_dir_ + "/objects/tmp_objdir-jail-" + sys::random_hex(4);
  for (const char* name : {"/refs", "/tree"})
    put_item(draft_.archive(), folder_ + name, {.type = Item::Type::folder, .mode = 0755});
  constexpr size_t kSha256Bytes = 32;
  write("HEAD", "ref: refs/heads/main\n");
  write("config", git::id_bytes_in(common_dir_) == kSha256Bytes
                      ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
                      : "");
  write("objects/info/alternates", "../..\n");
  if (const auto shallow = sys::read_file_at(AT_FDCWD, common_dir_ + "/shallow"))
    write("shallow", *shallow);
  copy_objects(draft_.place_of(common_dir_ + "/objects"), folder_ + "/objects");
  config_.read_user_files();
  config_.read(common_dir_ + "/config");
  return folder_;
}

void ScratchRepository::copy_objects(const std::string& from, const std::string& to) const {
  for (const auto& group : sys::list_directory(AT_FDCWD, from)) {
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, from + "/" + group.name)) {
      const std::string inner = "/" + group.name + "/" + name;
      if (type != DT_REG || !holds_objects(group.name, name) ||
          undo::look_at(common_dir_ + "/objects" + inner).exists())
        continue;
      put_item(draft_.archive(), to + inner,
               {.type = Item::Type::file, .mode = 0444, .source = from + inner});
    }
  }
}

void ScratchRepository::publish_objects() const {
  copy_objects(draft_.place_of(common_dir_ + "/objects"), common_dir_ + "/objects");
  if (!folder_.empty()) copy_objects(folder_ + "/objects", common_dir_ + "/objects");
}

std::optional<std::string> ScratchRepository::try_git(const sys::Strings& arguments,
                                                      std::string_view input) {
  sys::Strings words = {"-C", folder() + "/tree", "--git-dir=..", "--work-tree=."};
  sys::append(words, config_.identity_options());
  if (const std::string autocrlf = config_.value("core.autocrlf"); !autocrlf.empty())
    words.insert(words.end(), {"-c", "core.autocrlf=" + autocrlf});
  sys::append(words, arguments);
  return git::JailedGit(common_dir_, git::JailedGit::Access::write, words).finish(input);
}

std::string ScratchRepository::git(const sys::Strings& arguments, std::string_view input) {
  if (auto output = try_git(arguments, input)) return std::move(*output);
  throw sys::Error(
      sys::format("git {} failed on the draft's commits in {}", arguments.at(0), common_dir_),
      "check them: jail --draft --name " + draft_.state().label.name + " git fsck");
}

std::string ScratchRepository::make_object(const sys::Strings& arguments, std::string_view input) {
  std::string id(sys::trim(git(arguments, input)));
  if (!git::is_object_id(id)) throw sys::Error("git " + arguments.at(0) + " printed no object id");
  return id;
}

std::string ScratchRepository::merge_base(const std::string& first, const std::string& second) {
  const std::string id(sys::trim(try_git({"merge-base", first, second}).value_or("")));
  return git::is_object_id(id) ? id : "";
}

void ScratchRepository::put(const std::string& name, const Item& item) {
  put_item(draft_.archive(), folder() + "/tree/" + name, item);
}

// Only the user's own files may name the list, as a command can write the repository's.
std::string ScratchRepository::read_users_list(const char* key, const char* usual_name) const {
  const host::User& user = draft_.archive().user();
  git::ConfigReader own(user, draft_.archive().project().repository, false);
  own.read_user_files();
  std::string list = own.value(key);
  if (list.starts_with("~/")) list.replace(0, 1, user.home.real);
  if (list.empty()) list = sys::parent_of(user.config) + "/git/" + usual_name;
  return sys::read_file(list).value_or("");
}

void ScratchRepository::exclude(const std::string& pattern) {
  write("info/exclude",
        sys::format("{}\n{}\n{}\n", read_users_list("core.excludesfile", "ignore"),
                    sys::read_file_at(AT_FDCWD, common_dir_ + "/info/exclude").value_or(""),
                    pattern));
}

std::map<std::string, std::string> ScratchRepository::filters_of(const std::string& names) {
  write("attributes", read_users_list("core.attributesfile", "attributes"));
  write("info/attributes",
        sys::read_file_at(AT_FDCWD, common_dir_ + "/info/attributes").value_or(""));
  const sys::Strings fields = sys::split(
      git({"-c", "core.attributesFile=../attributes", "check-attr", "-z", "--stdin", "filter"},
          names),
      '\0');
  std::map<std::string, std::string> filters;
  for (size_t i = 0; i + 2 < fields.size(); i += 3) {
    const std::string& value = fields[i + 2];
    if (value != "unspecified" && value != "unset" && value != "set") filters[fields[i]] = value;
  }
  return filters;
}

}  // namespace jail::changes::draft
