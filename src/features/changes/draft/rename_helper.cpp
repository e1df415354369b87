#include "features/changes/draft/rename_helper.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <climits>
#include <cstdio>

#include "sandbox/overlay.h"
#include "sys/files.h"

namespace jail::changes::draft {
namespace {

class RenameHelper : public supervisor::RunningFeature {
 public:
  RenameHelper(const supervisor::RunContext& context, int root)
      : spec_(context.plan.spec),
        root_(sys::open_at(root, ".", O_PATH)),
        subscription_(context.calls.subscribe(
            [this](const sandbox::Notification& call) { return prepare(call); })) {}

 private:
  /// The call itself then goes on, with the caller's own rights.
  int prepare(const sandbox::Notification& call) const try {
#ifdef SYS_rename
    if (call.number() == SYS_rename) prepare(call, AT_FDCWD, 0);
#endif
    if (call.number() == SYS_renameat || call.number() == SYS_renameat2)
      prepare(call, static_cast<int>(call.argument(0)), 1);
    if (call.number() == SYS_renameat2 && (call.argument(4) & RENAME_EXCHANGE) != 0)
      prepare(call, static_cast<int>(call.argument(2)), 3);
    return 0;
  } catch (const sys::Error& error) {
    return error.code() != 0 ? error.code() : EXDEV;
  }

  void prepare(const sandbox::Notification& call, int dir, size_t argument) const {
    const std::string path = call.text(call.argument(argument), PATH_MAX).value_or("");
    if (!path.empty())
      sandbox::make_renamable(spec_, root_.get(),
                              path.starts_with('/') ? path : call.path_of(dir) + "/" + path);
  }

  const plan::LaunchSpec& spec_;
  sys::Fd root_;
  sandbox::SeccompListener::Subscription subscription_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> help_with_renames(
    const supervisor::RunContext& context) {
  return std::make_unique<RenameHelper>(context, context.jail.root());
}

}  // namespace jail::changes::draft
