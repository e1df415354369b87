#include "features/containers/settings.h"

#include "features/credentials/image_logins.h"
#include "policy/policy.h"
#include "sys/path.h"

namespace jail::containers {
namespace {

std::string folder_in_project(const policy::Value& value) {
  const std::string& written = value.string();
  const std::string path = sys::normalize("/" + written).substr(1);
  if (path.empty() || written.find_first_of("/~$") == 0 ||
      sys::contains(sys::split(written, '/'), ".."))
    value.origin.fail("containers.write takes folders within the project",
                      R"(name one from the project's root: write = ["data"])");
  return path;
}

void enable(const policy::Value& value, policy::Policy& policy) {
  put(policy.sections.edit<Containers>().enabled, value, policy::flag);
  policy.sections.edit<credentials::ImageLoginUse>().pulls = value.boolean();
}

}  // namespace

std::span<const policy::Key> keys() {
  namespace types = policy::types;
  static constexpr policy::Key kKeys[] = {
      {
          .path = "containers.enabled",
          .type = &types::kBoolean,
          .description = "Give the command a container engine of its own, for the docker client. "
                         "The profile `docker` sets it.",
          .tightens = policy::if_false,
          .bound = policy::kChecked,
          .merge = enable,
      },
      {
          .path = "containers.write",
          .type = &types::kListOf<types::kPath>,
          .description = "Folders of the project that containers may write. The changes there, "
                         "including the command's, reach your files when the run ends.",
          .tightens = policy::never,
          .bound = policy::kChoice,
          .merge =
              [](const policy::Value& v, policy::Policy& p) {
                add(p.sections.edit<Containers>().write, v, folder_in_project);
              },
      },
      {
          .path = "containers.push",
          .type = &types::kBoolean,
          .description = "Use your logins at image registries for pushes too, not only for pulls.",
          .tightens = policy::if_false,
          .bound = policy::kChecked,
          .merge =
              [](const policy::Value& v, policy::Policy& p) {
                p.sections.edit<credentials::ImageLoginUse>().pushes = v.boolean();
              },
      },
  };
  return kKeys;
}

}  // namespace jail::containers
