// Makes one of the command's writes for it, in the write monitor. Where the supervisor has an
// interest in the path, it is asked first. The call's arguments are not trusted.
#pragma once

#include <functional>

#include "sandbox/monitor/calls.h"
#include "sandbox/monitor/inbox.h"
#include "sandbox/seccomp_reply.h"

namespace jail::sandbox::monitor {

/// A Place, with what the monitor knows of it.
struct Target : Place {
  std::string path;  ///< As full_path().
  Area area;

  bool is_outside() const { return area.kind == Area::Kind::outside; }
  bool is_watched() const { return area.kind == Area::Kind::watched; }
};

/// Its methods end a call that fails by throwing sys::Error with the errno.
class Writer {
 public:
  Writer(const Caller& caller, const Call& call, const Reply& reply, Areas& areas, Inbox& inbox)
      : caller_(caller), call_(call), reply_(reply), areas_(areas), inbox_(inbox) {}

  /// Makes the call and answers it.
  void run();
  /// The same for a bind(2) in a watched folder; otherwise false. It never lets the call continue,
  /// since the caller could by then have changed the address to a port.
  bool bind_if_watched();

 private:
  /// A system call that returns -1 and sets errno if it fails.
  using SystemCall = std::function<long()>;

  /// Thrown if a file has appeared or gone since its path was resolved.
  struct PathChanged {};
  /// Thrown if a call is wrong in two ways. Kernels differ in which of them they report.
  struct KernelRefuses {};

  // writer.cpp
  /// Calls `write`, which resolves its paths, again for as long as they change.
  static void until_settled(const std::function<void()>& write);
  void change_name();
  Target find(const PathAt& path) const;
  Target classify(Place place) const;
  /// Lets the kernel run the call as the caller's own. Landlock then refuses it, unless it opens a
  /// device, a file in /proc or a redirected stream.
  void leave_to_kernel(const Target& target) const;
  /// Takes on the caller's umask, and returns what it leaves of `mode`.
  uint32_t apply_umask(uint32_t mode) const;
  /// Asks the supervisor if it has an interest, or if `always`.
  Verdict consult(Question& question, const Target& target, const Target* source, bool always);
  /// Makes the call unless the verdict is to finish, and reports it if that is wanted.
  long carry_out(const Question& question, const Verdict& verdict, const Target& target,
                 const SystemCall& system_call);

  // open.cpp
  void open();
  void open_temporary(const Target& folder);
  sys::Fd open_regular(const Target& target, uint32_t flags);
  void truncate(sys::Fd file) const;
  void hand_over(sys::Fd file, uint32_t mode) const;

  // names.cpp
  void make(const Target& target, Write write, const SystemCall& system_call,
            const Target* source = nullptr);
  void make_folder(const Target& target, uint32_t mode);
  void make_node(const Target& target);
  void bind(const Target& target);
  void link(const Target& source, const Target& target);
  void remove(const Target& target, Write::Kind kind);
  void rename(const Target& source, const Target& target, uint32_t flags, int depth);
  /// The same name, as it is now.
  Target look_again(const Target& target) const;
  void rename_piecewise(const Target& source, const Target& target, int depth);

  // modes.cpp
  void change_mode(const Target& target);

  const Caller& caller_;
  const Call& call_;
  const Reply& reply_;
  Areas& areas_;
  Inbox& inbox_;
  bool was_asked_ = false;
};

/// Fails as the kernel would if the caller lacks these rights, such as W_OK, on `name` in `folder`.
void require_access(int folder, const std::string& name, int rights);
/// Refuses the setuid and setgid bits, since the host may run a file that the command has made.
void refuse_setuid(uint32_t mode);

}  // namespace jail::sandbox::monitor
