#include "features/changes/draft/rename_helper.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <climits>
#include <cstdio>

#include "features/changes/undo/disk.h"
#include "sandbox/overlay.h"
#include "sys/files.h"
#include "sys/path.h"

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
  /// Returns an errno for the call, or 0 to let it go on with the caller's own rights.
  int prepare(const sandbox::Notification& call) const try {
#ifdef SYS_link
    if (call.number() == SYS_link && is_lower_object(call, AT_FDCWD, 0)) return EXDEV;
#endif
    if (call.number() == SYS_linkat && is_lower_object(call, static_cast<int>(call.argument(0)), 1))
      return EXDEV;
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

  /// True for a git object in the overlay's lower layer. link(2) would copy it up under a new inode
  /// number, which `git clone` takes for an attack; after EXDEV, git makes a copy. Other files can
  /// still be linked, as `ln` has no such fallback.
  bool is_lower_object(const sandbox::Notification& call, int dir, size_t argument) const {
    const std::string text = call.text(call.argument(argument), PATH_MAX).value_or("");
    if (text.find("/objects/") == std::string::npos) return false;
    const std::string path =
        sys::normalize(text.starts_with('/') ? text : call.path_of(dir) + "/" + text);
    const plan::Mount* mount = plan::enclosing(spec_.mounts, path);
    return mount != nullptr && mount->layer.is_overlay && undo::look_at(path).is_file() &&
           undo::look_at(path.substr(0, path.rfind("/objects/")) + "/HEAD").is_file();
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
