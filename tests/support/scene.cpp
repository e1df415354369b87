#include "support/scene.h"

#include <fcntl.h>
#include <sched.h>

#include "support/gvisor.h"
#include "support/root_script.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::test {
namespace {

constexpr const char* kSystemPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";

}  // namespace

Scene::Scene()
    : root(sys::join_path(kScratchDir, sys::random_hex(4))),
      home(root + "/home"),
      project(home + "/src/app") {
  sys::make_directories(project, 0755);
  // scripts/test puts a Node there if the system's is too old for the agents.
  env = {{"HOME", home},       {"PATH", sys::format("{}/tools/bin:{}", kBuildDir, kSystemPath)},
         {"LANG", "C.UTF-8"},  {"TERM", "xterm-256color"},
         {"SHELL", "/bin/sh"}, {"NO_COLOR", "1"}};
}

Scene::~Scene() {
  const AsRoot powers;
  try {
    sys::remove_tree(sys::open_directory(kScratchDir).get(), sys::name_of(root));
  } catch (const sys::Error&) {
    return;  // The whole scratch folder goes at the end.
  }
}

std::string Scene::path(const std::string& name) const {
  return name.starts_with("~/") ? home + name.substr(1) : sys::join_path(project, name);
}

std::string Scene::write(const std::string& name, const std::string& content, mode_t mode) const {
  std::string file = path(name);
  mkdir(sys::parent_of(file));
  const sys::Fd fd = sys::own(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode),
                              "create", file);
  sys::write_all(fd.get(), content, file);
  return file;
}

std::string Scene::mkdir(const std::string& name) const {
  sys::make_directories(path(name), 0755);
  return path(name);
}

std::string Scene::link(const std::string& name, const std::string& target) const {
  mkdir(sys::parent_of(path(name)));
  sys::check(::symlink(target.c_str(), path(name).c_str()), "link", name);
  return path(name);
}

std::string Scene::read(const std::string& name) const {
  return sys::read_file(path(name)).value_or("");
}

bool Scene::exists(const std::string& name) const {
  struct stat info {};
  return ::lstat(path(name).c_str(), &info) == 0;
}

Command Scene::command(Strings argv) const {
  sys::Environment variables = env;
  // At each command, since a test may have replaced the configuration or PATH.
  if (at_gvisor()) variables["PATH"] = choose_gvisor(*this, variables["PATH"]);
  return {std::move(argv), std::move(variables), project};
}

Command Scene::jailed(const Strings& arguments) const {
  return command(Strings{kJail} + arguments);
}

Result Scene::host(const Strings& argv, const std::string& input) const {
  return run(command(argv), input);
}
Result Scene::jail(const Strings& arguments, const std::string& input) const {
  return run(jailed(arguments), input);
}
Result Scene::host_sh(const std::string& script) const { return host({"sh", "-c", script}); }

Result Scene::jail_sh(const std::string& script, Strings options) const {
  return jail(std::move(options) + Strings{"sh", "-c", script});
}

std::string Scene::prepare(const std::string& script) const {
  const Result result = host({"sh", "-ec", script});
  if (!result) throw sys::Error(sys::format("set-up failed: {}\n{}", script, result.err));
  return result.out;
}

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::function<void()> with_mounts(std::string script) {
  return [script = std::move(script)] {
    const AsRoot powers;
    sys::check(::unshare(CLONE_NEWNS), "make a mount namespace");
    as_machine_root(script);
    // The working directory may have been mounted over.
    sys::check(::chdir(sys::read_link(AT_FDCWD, "/proc/self/cwd").c_str()), "enter the directory");
  };
}

}  // namespace jail::test
