#include "features/shims/startup_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "sys/error.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::shims {
namespace {

constexpr std::string_view kLineEnd = " # jail shims\n";

struct StartupFile {
  std::string path;
  bool is_made = false;  ///< It is made if its folder exists. The others have to exist.
};

std::vector<StartupFile> startup_files(const host::User& user) {
  if (user.account.ids.uid == 0) {
    return {{"/etc/profile.d/zz-jail-shims.sh", true},
            {"/etc/bash.bashrc"},
            {"/etc/zsh/zshrc"},
            {"/etc/zshrc"},
            {"/etc/fish/conf.d/zz-jail-shims.fish", true}};
  }
  const auto in_home = [&](const char* name) { return sys::join_path(user.home.real, name); };
  const std::string zshrc = user.expand("$ZDOTDIR/.zshrc", "");
  const std::string shell = sys::name_of(sys::value_of(user.environment, "SHELL"));
  return {{in_home(".profile"), true},
          {in_home(".bash_profile")},
          {in_home(".bashrc"), shell == "bash"},
          {zshrc.empty() ? in_home(".zshrc") : zshrc, shell == "zsh"},
          {sys::parent_of(user.config) + "/fish/config.fish", true}};
}

std::string without_our_lines(std::string text) {
  for (size_t end; (end = text.find(kLineEnd)) != std::string::npos;) {
    const size_t start = text.rfind('\n', end) + 1;
    text.erase(start, end + kLineEnd.size() - start);
  }
  return text;
}

/// Keeps the file's mode, and a symlink to it, as from a repository of dotfiles.
void rewrite(const std::string& path, const std::string& text) {
  const std::string real = sys::resolve(path).real;
  const auto before = sys::stat_at(AT_FDCWD, real);
  const sys::Fd folder = sys::open_directory(sys::parent_of(real));
  const std::string name = sys::name_of(real);
  sys::replace_file(folder.get(), name, text);
  sys::check(::fchmodat(folder.get(), name.c_str(), before ? before->st_mode & ALLPERMS : 0644, 0),
             "chmod", real);
}

}  // namespace

sys::Strings add_to_path(const host::User& user, const std::string& folder) {
  sys::Strings changed;
  for (const auto& [path, is_made] : startup_files(user)) {
    const auto before = sys::read_file(path);
    if (!before && !(is_made && sys::resolve(sys::parent_of(path)).is_directory())) continue;
    // The line goes last, behind whatever version managers put first on PATH.
    std::string text = without_our_lines(before.value_or(""));
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    const std::string quoted = sys::shell_quote(folder);
    text += path.ends_with(".fish") ? sys::format("set --export --global PATH {} $PATH", quoted)
                                    : sys::format("export PATH={}:\"$PATH\"", quoted);
    text += kLineEnd;
    if (text == before) continue;
    rewrite(path, text);
    changed.push_back(path);
  }
  return changed;
}

sys::Strings remove_from_path(const host::User& user) {
  sys::Strings changed;
  for (const auto& [path, is_made] : startup_files(user)) {
    const std::string before = sys::read_file(path).value_or("");
    const std::string text = without_our_lines(before);
    if (text == before) continue;
    if (text.empty() && is_made && sys::resolve(path).real == path) {
      sys::check(::unlink(path.c_str()), "remove", path);
    } else {
      rewrite(path, text);
    }
    changed.push_back(path);
  }
  return changed;
}

}  // namespace jail::shims
