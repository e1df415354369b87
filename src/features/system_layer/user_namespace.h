// Makes a user namespace in which the caller is root and no other id exists. The holder and sudo's
// helper call it. It has no input.
#pragma once

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>

#include "sys/files.h"
#include "sys/format.h"

namespace jail::system_layer {

/// `self` is the caller's folder in /proc.
inline void become_root_of_new_namespace(int self) {
  const std::pair<const char*, std::string> files[] = {
      {"setgroups", "deny"},
      {"uid_map", sys::format("0 {} 1", ::geteuid())},
      {"gid_map", sys::format("0 {} 1", ::getegid())}};
  sys::check(::unshare(CLONE_NEWUSER), "make a user namespace");
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise the host's root owns the three files.
  for (const auto& [name, text] : files)
    sys::write_all(sys::open_at(self, name, O_WRONLY).get(), text, name);
  sys::check(::prctl(PR_SET_DUMPABLE, 0), "close the helper's memory");
}

}  // namespace jail::system_layer
