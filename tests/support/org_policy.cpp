#include "support/org_policy.h"

#include "support/gvisor.h"
#include "support/root_script.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::test {
namespace {

/// A ceiling that names no level refuses gVisor.
std::string allowing_gvisor(std::string text) {
  if (text.find("isolation") != std::string::npos) return text;
  const std::string line = "isolation = 'gvisor'\n";
  const std::string table = "[ceiling]\n";
  if (const size_t at = text.find(table); at != std::string::npos)
    return text.insert(std::min(text.find("\n[", at), text.size()), "\n" + line);
  if (text.find("[ceiling.") != std::string::npos) return text + "\n" + table + line;
  const size_t key = text.find("ceiling.");
  return key == std::string::npos ? text : text.insert(key, "ceiling." + line);
}

}  // namespace

OrgPolicy::~OrgPolicy() {
  const AsRoot root;
  sys::remove_tree(sys::open_directory("/etc").get(), "jail");
}

void OrgPolicy::write(const std::string& name, const std::string& text) {
  const AsRoot root;
  const std::string folder = sys::parent_of("/etc/jail/" + name);
  sys::make_directories(folder, 0755);
  sys::replace_file(sys::open_directory(folder).get(), sys::name_of(name),
                    at_gvisor() ? allowing_gvisor(text) : text, 0644);
}

void OrgPolicy::change(const std::string& script) { as_machine_root(script, "/etc/jail"); }

}  // namespace jail::test
