#pragma once

#include <array>
#include <csignal>
#include <span>
#include <vector>

namespace jail::sandbox {

/// What the command inherits from jail's caller, noted before jail changes any of it.
struct Inheritance {
  enum class Stream { same, terminal, closed };

  std::array<Stream, 3> streams{};
  sigset_t blocked{};
  bool ignores_children = false;
  /// jail's own arguments and variables, where the kernel put them.
  std::span<char*> arguments;
  char** variables = nullptr;

  /// Call first thing. Also fills closed standard descriptors, so that no file takes their place.
  static Inheritance capture();

  /// For a process that stays beside the command: either may hold a secret.
  void wipe_arguments_and_variables() const;

  bool has_terminal() const;
  /// Throws if a standard descriptor would be a way out of the jail.
  void check() const;
  /// Puts it all back, in the process that becomes the command.
  void restore() const;
  /// A pipe can be opened again, as /dev/stdout, only by its owner. For root.
  static void give_pipes_to(uid_t uid, gid_t gid);
  /// Once the jail has them: the other end of a pipe must see it close when the command closes it.
  void release_streams() const;
};

/// Points `fd` at /dev/null.
void replace_with_null(int fd);

/// A copy of a pipe or a listener would keep it open after its owner has closed it.
void close_all_but(std::vector<int> kept);

}  // namespace jail::sandbox
