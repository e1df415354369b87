// The supervisor's handle on a jail whose init has namespaces and a root of its own. Messages from
// init are trusted as in sandbox/jail.h.
#pragma once

#include "sandbox/identity.h"
#include "sandbox/jail.h"
#include "sandbox/namespaces/live_mount.h"
#include "sandbox/namespaces/mask_mounts.h"

namespace jail::sandbox {

class NamespaceJail : public Jail {
 public:
  /// Clones init. A failure is thrown only by build(), as the profiles may choose another back end.
  explicit NamespaceJail(const Inheritance& inherited);
  /// Takes over the init of a jail that has not been built.
  NamespaceJail(NamespaceJail&& unbuilt) noexcept;
  ~NamespaceJail() override;

  void prepare(const plan::Plan& plan) override { more_ids_ = plan.found<SubordinateIds>(); }
  void build(const plan::LaunchSpec& spec) override;
  sys::Fd socket(int domain, int type, int protocol) override;
  void end() override;

  int root() const override { return handle(Handle::root).get(); }
  Usage usage(const plan::LaunchSpec& spec) const override { return {root(), spec, 0}; }
  sys::Strings masked_folders() const override { return masks().folders(); }
  void renew_masks() const override { masks().renew(mask_mutex()); }
  bool add_mask(int target, int shown, bool is_writable) const override {
    return masks().add(target, shown, is_writable);
  }
  void add_mount(const plan::Mount& mount, const sys::Strings& hidden) override {
    add_live_mount(mount, hidden, spec_->ids, handles());
  }

  void mount_file(const std::string& source, const std::string& path) const override {
    mount_live_file(source, path, handles());
  }
  void unmount_file(const std::string& path) const override { unmount_live_file(path, handles()); }

 private:
  sys::Fd receive_socket();
  MountHandles handles() const {
    return {handle(Handle::user_namespace).get(), handle(Handle::mount_namespace).get(), root(),
            handle(Handle::staging_dir).get()};
  }
  MaskMounts masks() const { return {*spec_, handles()}; }

  const Inheritance& inherited_;
  const plan::LaunchSpec* spec_ = nullptr;
  SubordinateIds more_ids_;
  std::optional<sys::Error> clone_failure_;
  /// The sockets of kFirstSockets, which init sends without a request.
  std::optional<std::vector<std::pair<SocketKind, sys::Fd>>> first_sockets_;
};

}  // namespace jail::sandbox
