#include "plan/contribution.h"

#include "plan/launch_spec.h"
#include "sys/append.h"
#include "sys/path.h"

namespace jail::plan {

void Contribution::add(Contribution later) {
  env.set.insert(env.set.begin(), later.default_variables.begin(), later.default_variables.end());
  Rules::add(later);
  if (!later.argv.empty()) argv = std::move(later.argv);
  sys::append(withheld_variables, later.withheld_variables);
  sys::append(grants, later.grants);
  sys::append(hidden_files, later.hidden_files);
  sys::append(files, later.files);
  sys::append(git_config, later.git_config);
  sys::append(notified_calls, later.notified_calls);
  monitors_writes |= later.monitors_writes;
  if (later.tmpfs_size != 0) tmpfs_size = later.tmpfs_size;
  sys::append(secrets, later.secrets);
  sys::append(set_up, later.set_up);
  findings.merge(std::move(later.findings));
}

void Contribution::add_shim(const std::string& name, std::string script, const std::string& path,
                            const policy::Origin& origin) {
  const std::string folder = sys::parent_of(kOwnBinary);
  files.push_back({{sys::join_path(folder, name), std::move(script)}, origin});
  if (path.starts_with(folder + ":")) return;
  env.set.push_back({{"PATH", folder + ":" + (path.empty() ? "/usr/bin:/bin" : path)}, origin});
}

}  // namespace jail::plan
