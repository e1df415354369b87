#include "sandbox/landlock_only/init.h"

#include <sys/prctl.h>

#include "sandbox/job.h"
#include "sandbox/landlock_only/rules.h"
#include "sys/files.h"

namespace jail::sandbox {
namespace {

void leave_parent() {
  sys::check(::setsid(), "leave the parent's session");
  sys::check(::prctl(PR_SET_PDEATHSIG, SIGKILL), "tie init to its parent");
}

sys::Fd set_up_landlock_only(const plan::LaunchSpec& spec, const Inheritance& inherited,
                             const InitChannel& control, monitor::Process& monitor) {
  leave_parent();
  Landlock landlock(true);
  allow_redirected_files(inherited, landlock);
  allow_grants(spec, landlock);
  hand_over(control, Handle::ephemeral_home, sys::open_directory(spec.home));
  hand_over(control, Handle::run_folder, sys::open_directory(spec.run_folder));
  sys::Fd terminal = open_terminal(inherited, control);
  if (terminal) landlock.allow(terminal.get(), Landlock::Use::device);

  drop_capabilities(spec);
  landlock.enforce();
  if (spec.monitors_writes) {
    monitor = {spec, inherited, control, monitor::Process::Place::parent, terminal.get()};
    leave_parent();
    control.send(report::Born{::getpid()});
  }
  sys::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the jail's orphans");
  take_terminal(terminal, inherited);
  sys::check(::chdir(spec.directory.c_str()), "enter", spec.directory);
  return terminal;
}

}  // namespace

void run_landlock_only_init(const plan::LaunchSpec& spec, const Inheritance& inherited,
                            const InitChannel& control, const SocketChannel::Peer& sockets) {
  // This must outlive the report of a failure: its destruction ends the monitor, which is init's
  // parent, and that kills init.
  monitor::Process monitor;
  try {
    sys::Fd terminal = set_up_landlock_only(spec, inherited, control, monitor);
    const int status = serve(spec, inherited, std::move(terminal), control, sockets, monitor,
                             install_landlock_only_filter);
    // Without a pid namespace, it is the reaper that kills the remaining processes.
    control.send(report::Exited{status});
    ::_exit(0);
  } catch (const std::exception& error) {
    report_failure(control, error);
    ::_exit(1);
  }
}

}  // namespace jail::sandbox
