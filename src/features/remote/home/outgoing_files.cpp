#include "features/remote/home/outgoing_files.h"

#include <fcntl.h>

#include <set>

#include "git/config_files.h"
#include "git/keys.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

using changes::undo::Item;

class OutgoingWalk {
 public:
  OutgoingWalk(const plan::Plan& plan, RemoteRun& run, OutgoingFiles& out)
      : plan_(plan), run_(run), out_(out) {
    for (const auto& path : plan.facts.hidden) hidden_.insert(path.value.real);
    if (plan.project->repository) configs_ = git::config_files(*plan.project->repository);
  }

  /// `inside` is where a jail shows `top`.
  void add_top(const std::string& top, const std::string& inside, bool is_project) {
    const auto holds_it = [&](const std::string& other) { return sys::is_within(top, other); };
    if (std::ranges::any_of(out_.tops, holds_it) || std::ranges::any_of(hidden_, holds_it)) return;
    out_.tops.push_back(top);
    is_project_ = is_project;
    for (const auto& [file, origin] : plan_.total.files) {
      if (sys::is_within(file.path, inside))
        filtered_[sys::rebase(file.path, inside, top)] = file.content;
    }
    const sys::Fd parent = changes::undo::open_path(sys::parent_of(top), O_PATH | O_DIRECTORY);
    visit(parent.get(), top);
  }

 private:
  void place(const std::string& path, const std::string& content, uint32_t mode) {
    out_.tree.placed.push_back({path, content, mode});
    out_.tree.stamps[path] =
        sys::format("{}{:o} {}", S_ISDIR(mode) ? 'd' : 'f', mode, sys::sha256_hex(content));
  }

  /// The content of one of git's pointer files, with its absolute paths moved into the copy.
  static std::optional<std::string> repointed(int folder, const std::string& path) {
    const auto text =
        is_git_pointer(path) ? sys::read_file_at(folder, sys::name_of(path)) : std::nullopt;
    if (!text) return {};
    std::string result;
    for (std::string& line : sys::split(*text, '\n')) {
      const size_t start = line.starts_with("gitdir: ") ? 8 : 0;
      if (line[start] == '/')
        line =
            line.substr(0, start) + std::string(kRootMark) + sys::resolve(line.substr(start)).real;
      result += line + "\n";
    }
    return result;
  }

  /// If `path` must be sent with other content or none, adds that to the tree and returns true.
  bool substitute(int folder, const std::string& path, const Item& item) {
    if (const auto masked = plan_.facts.masked.find(path); masked != plan_.facts.masked.end()) {
      place(path, masked->second.text, item.mode);
      run_.copies.push_back(
          {path, masked->second.text, SentCopy::Kind::masked, masked->second.syntax});
      run_.hidden.push_back(path);
    } else if (hidden_.contains(path)) {
      // An empty file is sent and hidden there in turn, so that git does not report a deletion.
      place(path, "", item.is_folder() ? S_IFDIR : 0600);
      run_.hidden.push_back(path);
      run_.protected_paths.push_back(path);
    } else if (item.is_file() && (configs_.contains(path) || path.ends_with("/.git/config"))) {
      const std::string text = git::config_without_credentials(
          sys::read_file_at(folder, sys::name_of(path)).value_or(""));
      place(path, text, item.mode);
      run_.copies.push_back({path, text, SentCopy::Kind::git_config});
    } else {
      if (!item.is_file()) return false;
      const auto text = filtered_.contains(path) ? filtered_[path] : repointed(folder, path);
      if (!text) return false;
      place(path, *text, item.mode);
      run_.protected_paths.push_back(path);
    }
    out_.unsent.push_back(path);
    return true;
  }

  void place_without_rsync(int folder, const std::string& path, const Item& item) {
    PlacedFile file{path, item.id, item.is_folder() ? uint32_t{S_IFDIR} : uint32_t{S_IFLNK}};
    if (item.is_file()) {
      const sys::Fd content = sys::open_at(folder, sys::name_of(path), O_RDONLY | O_NONBLOCK);
      file = {path, sys::read_all(content.get(), path, SIZE_MAX), item.mode};
    }
    out_.tree.placed.push_back(std::move(file));
  }

  void visit(int folder, const std::string& path) {
    const std::string name = sys::name_of(path);
    const Item item = changes::undo::look_at(folder, name);
    if (!item.exists() || substitute(folder, path, item)) return;
    const int rights = item.is_folder() ? R_OK | X_OK : R_OK;
    if (item.type != Item::Type::link &&
        (item.type == Item::Type::pipe || ::faccessat(folder, name.c_str(), rights, 0) != 0)) {
      run_.protected_paths.push_back(path);
      return;
    }
    // A file that has only just changed could change again within the same clock tick. Its stamp
    // includes the session, so that the next run sends it again.
    out_.tree.stamps[path] = item.is_folder()
                                 ? sys::format("d{:o}", item.mode)
                                 : sys::format("{}{:o} {} {} {} {}{}", item.is_file() ? 'f' : 'l',
                                               item.mode, item.inode, item.size, item.mtime,
                                               item.ctime, item.settled ? "" : " " + plan_.session);
    if (item.type == Item::Type::link && sys::is_within(item.id, plan_.paths.project()))
      out_.tree.placed.push_back({path, std::string(kRootMark) + item.id, S_IFLNK});
    else if (path.size() > kMaxRsyncPath)
      place_without_rsync(folder, path, item);
    if (is_project_) run_.files.push_back({path, item});
    if (!item.is_folder()) return;
    const sys::Fd inner = sys::try_open(folder, name, O_RDONLY | O_DIRECTORY);
    if (!inner) return;
    for (const auto& entry : sys::read_directory(inner.get())) {
      // A work tree may lie within its repository, and has been listed then.
      if (const std::string next = path + "/" + entry.name; !sys::contains(out_.tops, next))
        visit(inner.get(), next);
    }
  }

  const plan::Plan& plan_;
  RemoteRun& run_;
  OutgoingFiles& out_;
  std::set<std::string> hidden_;
  std::set<std::string> configs_;
  std::map<std::string, std::optional<std::string>> filtered_;
  bool is_project_ = false;
};

}  // namespace

OutgoingFiles::OutgoingFiles(const plan::Plan& plan, RemoteRun& run) {
  OutgoingWalk walk(plan, run, *this);
  for (const auto& root : changes::undo::roots_of(*plan.project)) walk.add_top(root, root, true);
  for (const auto& path : plan.facts.read_only) run.protected_paths.push_back(path.value.real);
  for (const host::Grant& grant : plan.facts.grants) {
    if (grant.origin.source == "objects/info/alternates")
      walk.add_top(grant.path.real, grant.path.real, false);
  }
  for (const auto& [written, origin] : plan.total.home.show) {
    const std::string real = shown[written] = plan.paths.host_copy(written).real;
    const auto shows_it = [&](const host::Grant& grant) { return grant.path.real == real; };
    const std::string inside = sys::normalize(plan.user.expand(written, ""));
    // A file with a secret has no grant, but a filtered copy.
    const auto replaces_it = [&](const auto& file) { return file.value.path == inside; };
    if (std::ranges::any_of(plan.facts.grants, shows_it) ||
        std::ranges::any_of(plan.total.files, replaces_it))
      walk.add_top(real, inside, false);
  }
}

std::string OutgoingFiles::names_of(const Stale& stale) const {
  if (stale.flags.size() != tree.stamps.size()) ipc::throw_malformed("it lists other files");
  const std::set<std::string> withheld(unsent.begin(), unsent.end());
  std::string names;
  auto flag = stale.flags.begin();
  for (const auto& [path, stamp] : tree.stamps) {
    if (*flag++ != 0 && path.size() <= kMaxRsyncPath && !withheld.contains(path))
      names.append(path, 1).push_back('\0');
  }
  return names;
}

std::string OutgoingFiles::digest() const {
  return sys::sha256_hex(ipc::encode(tree.stamps).bytes);
}

}  // namespace jail::remote
