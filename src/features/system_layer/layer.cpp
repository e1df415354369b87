#include "features/system_layer/layer.h"

#include <fcntl.h>

#include "features/system_layer/host_files.h"
#include "features/system_layer/settings.h"
#include "host/state.h"
#include "plan/system.h"
#include "sandbox/in_root.h"
#include "sys/executable.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/mounts.h"
#include "terminal/messages.h"

namespace jail::system_layer {
namespace {

void check_base(const plan::PartialPlan& plan, const Layout& layout) {
  const SystemSettings& settings = plan.settings<SystemSettings>();
  if (!layout.is_on_host() && layout.part_of("/usr") == nullptr &&
      layout.part_of("/bin") == nullptr) {
    settings.root.origin.fail(settings.root.value + " holds no system: it has no usr and no bin",
                              "for an image, use `docker export` and not `docker save`");
  }
  if (settings.installs() && !has_apt(layout)) {
    settings.origin().fail(
        layout.is_on_host() ? "this machine has no apt" : settings.root.value + " has no apt",
        "give --root a Debian or Ubuntu system, such as `mmdebstrap stable root.tar` makes");
  }
}

}  // namespace

void add_findings(const plan::PartialPlan& plan, const Layout& layout, sys::TypedMap& findings) {
  findings.edit<Layout>() = layout;
  plan::System& system = findings.edit<plan::System>() = {
      .links = layout.links, .origin = plan.settings<SystemSettings>().origin()};
  for (const Part& part : layout.parts) system.folders.push_back(part.path);
}

Layer::Layer(const plan::PartialPlan& plan) : layout_(lay_out(plan)) {
  try {
    start_holder(plan);
  } catch (const sys::Error& error) {
    throw with_layer_fix(error);
  }
}

Layer::~Layer() {
  ::futimens(generation_.layer.get(), nullptr);  // For `jail clean`, it was in use until now.
  try {
    release_generation(generation());
  } catch (const sys::Error& error) {
    terminal::print_notice(error);
  }
}

void Layer::start_holder(const plan::PartialPlan& plan) {
  bool is_silent = plan.is_quiet();
  const auto on_slow = [&] {
    if (!std::exchange(is_silent, true))
      terminal::print_notice(terminal::Tone::notice, "preparing the system layer");
  };
  if (!layout_.archive.empty()) {
    leases_.push_back(lease_unpacked(plan, layout_, on_slow));
    layout_ = lay_out(plan);
  }
  check_base(plan, layout_);
  if (const std::string shared = shared_folder(plan.user);
      !sys::stat_at(AT_FDCWD, shared + "/" + kEmptyFile)) {
    const sys::Fd folder = host::open_state(plan.user, shared);
    sys::make_directories_at(folder.get(), kEmptyFolder);
    sys::replace_file(folder.get(), kEmptyFile, "", 0644);
  }

  socket_ = sys::format("{}/runs/{}", layout_.generation(), plan.session);
  HolderOrder order{layout_.generation(), socket_};
  for (const Part& part : layout_.parts) {
    sys::Strings& lower = order.mounts.emplace_back().lower;
    order.mounts.back().name = plan::flat_name(part.path);
    if (part.kind == Part::Kind::own) continue;
    lower = {leases_.emplace_back(lease_skeleton(plan.user, layout_, part, on_slow)).path};
    if (part.kind == Part::Kind::overlay) lower.push_back(layout_.beneath(part.path));
  }
  generation_ = lease_generation(plan.user, layout_);

  auto [ours, theirs] = HolderChannel::pair();
  holder_ = std::move(ours);
  sys::spawn({.argv = {"jail", kHolderSubcommand}, .streams = {theirs.fd(), -1, -1}});
  holder_.send(order);
}

void Layer::confirm(const plan::PartialPlan& plan, plan::Contribution& own) {
  add_findings(plan, layout_, own.findings);
  own.findings.edit<plan::System>().socket = socket_;
}

void Layer::check_essentials(int root) const {
  const sys::Fd base = sys::open_directory(layout_.base);
  const std::string loader = sys::files_loaded_by(layout_.beneath("/usr/bin/dpkg")).interpreter;
  const auto has = [](int top, const std::string& path) {
    const sys::Fd file = sandbox::open_in(top, path, RESOLVE_NO_MAGICLINKS);
    return file && (sys::stat_of(file.get()).st_size > 0 || sys::is_mount_root(file.get()));
  };
  for (const auto& path : sys::Strings{loader, "/bin/sh", "/usr/bin/dpkg", "/usr/bin/apt-get",
                                       "/var/lib/dpkg/status"}) {
    if (!has(root, path) && has(base.get(), path))
      throw with_layer_fix(sys::Error(sys::format("the system layer is broken: {} is gone", path)));
  }
}

plan::Additions Layer::prepare(const std::shared_ptr<const plan::Plan>& plan) {
  if (plan->facts.host_ids != plan->user.account.ids) {
    plan->settings<SystemSettings>().origin().fail(
        "root cannot have a system layer in a project of another user's",
        "run jail as the project's owner");
  }
  try {
    const auto answer = holder_.receive();
    if (!answer) throw sys::Error("the process that holds the system layer has ended");
    if (const auto* failure = std::get_if<sys::Error>(&*answer)) throw *failure;
  } catch (const sys::Error& error) {
    throw with_layer_fix(error);
  }
  return {};
}

}  // namespace jail::system_layer
