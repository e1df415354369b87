#include "features/system_layer/settings.h"

#include "features/system_layer/packages.h"
#include "policy/entries.h"
#include "sys/format.h"

namespace jail::system_layer {
namespace {

using In = const policy::Value&;

std::string package_in(In value) {
  if (!is_package(value.string())) {
    value.origin.fail(sys::format("\"{}\" is not the name of a package", value.text),
                      "write NAME, NAME=VERSION or NAME:ARCHITECTURE, one to an entry");
  }
  return value.string();
}

constexpr policy::Key kKeys[] = {
    {
        .path = "system.apt",
        .type = &policy::types::kBoolean,
        .description = "sudo works inside, and changes a private layer over the system. The "
                       "package sources in apt's configuration are allowed.",
        .tightens = policy::if_false,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<SystemSettings>().apt, v, policy::flag);
            },
    },
    {
        .path = "system.packages",
        .type = &policy::types::kListOf<policy::types::kName>,
        .description = "apt installs these on the private layer before the command starts, unless "
                       "they are there. The package sources are allowed, as with `system.apt`.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<SystemSettings>().packages, v, package_in);
            },
    },
    {
        .path = "system.root",
        .type = &policy::types::kPath,
        .description = "A folder or a tar archive with a prepared system, which the jail gets in "
                       "place of your machine's /usr, /etc and /opt.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<SystemSettings>().root, v, policy::path);
            },
    },
};

constexpr policy::Option kOptions[] = {
    {"--root", "DIR|TAR", "system.root", "Run on this prepared system, in place of your machine's"},
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }
std::span<const policy::Option> options() { return kOptions; }

}  // namespace jail::system_layer
