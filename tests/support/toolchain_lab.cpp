#include "support/toolchain_lab.h"

#include "support/catch.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::test {

Mirror::Mirror(const Scene& scene, const std::string& host, const std::string& secret)
    : name_("127.0.0.1", host),
      folder_(scene.mkdir(scene.root + "/" + host)),
      server_(scene.command({"/usr/bin/python3",
                             sys::join_path(kSourceDir, "tests/mocks/toolchain_registry.py"),
                             folder_, host, secret})),
      url_(server_.read_line()) {}

std::string Mirror::authority() const { return url_.substr(url_.rfind('/') + 1); }

std::string Mirror::url_with_password() const { return "http://me:SECRET@" + authority(); }

std::string Mirror::take_requests() const {
  const std::string log = folder_ + "/requests";
  std::string requests = sys::read_file(log).value_or("");
  ::unlink(log.c_str());
  return requests;
}

void put_on_path(Scene& scene, const std::string& folder) {
  scene.env["PATH"] = scene.path(folder) + ":" + scene.env["PATH"];
}

std::string install_echo(const Scene& scene, const std::string& name) {
  return scene.write(name, sys::read_file("/bin/echo").value_or(""), 0755);
}

void check_hidden(const Scene& scene, const std::string& name, const Strings& options) {
  CAPTURE(name);
  const std::string script = sys::format("cat {}; echo ran", sys::shell_quote(scene.path(name)));
  CHECK_THAT(scene.host_sh(script).out, has("SECRET"));
  const Result inside = scene.jail_sh(script, options);
  CHECK_THAT(inside.out, has("ran") && !has("SECRET"));
}

std::string conda_tool(const std::string& name) {
  std::string program = sys::format("{}/tools/bin/{}", kBuildDir, name);
  INFO(name << " is missing; put micromamba on PATH and run scripts/test, which installs it");
  REQUIRE(::access(program.c_str(), X_OK) == 0);
  return program;
}

}  // namespace jail::test
