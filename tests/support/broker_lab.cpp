#include "support/broker_lab.h"

#include <filesystem>

#include "support/certificates.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test {

MockService::MockService(Scene& scene, const Strings& hosts, const std::string& tool_command)
    : folder_(scene.mkdir(scene.root + "/service")), names_("127.0.0.1", sys::join(hosts, " ")) {
  make_certificates(scene, folder_, Strings{"localhost"} + hosts);
  for (const char* name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"}) {
    scene.env[name] = folder_ + "/ca.pem";
  }
  scene.write("~/.config/jail/config.toml", "network.allow_private = ['*']\n");
  const std::string mock = sys::format("{}/tests/mocks/broker_service.py", kSourceDir);
  server_.emplace(scene.command({"/usr/bin/python3", "-B", mock, folder_, tool_command}));
  server_->read_line();
}

std::string MockService::seen() const { return sys::read_file(folder_ + "/seen").value_or(""); }

std::string MockService::last() const {
  const Strings lines = sys::split(seen(), '\n');
  return lines.empty() ? "" : lines.back();
}

void MockService::forget() const { std::filesystem::resize_file(folder_ + "/seen", 0); }

BrokerLab::BrokerLab() : service(*this, {"a.test", "b.test", "sub.a.test"}) {
  env["TOKEN"] = kSecret;
}

Strings BrokerLab::with(const std::string& profile) const {
  return {"--allow", "a.test",     "--allow", "b.test",
          "--allow", "sub.a.test", "-p",      write("~/broker.toml", profile)};
}

Result BrokerLab::inside(const std::string& script, const std::string& profile) const {
  return jail_sh(script, with(profile));
}

std::string search_for(const std::string& text) {
  return sys::format(R"sh(
      echo {} | base64 -d > /tmp/wanted.$$
      if [ "$JAIL_SESSION" ]; then top=/; else top=~; fi
      env | grep -qFf /tmp/wanted.$$ && echo FOUND in the environment
      {{
        ls /proc/[0-9]*/environ /proc/[0-9]*/cmdline
        find $top \( -path /proc -o -path /sys -o -path /dev -o -path /usr -o -path /opt \
            -o -path '*/build/*' -o -path {} -o -path /run/jail/bin -o -name 'wanted.*' \) -prune -o -type f -print
      }} 2>/dev/null | tr '\n' '\0' | xargs -0 grep -lsFf /tmp/wanted.$$ | sed 's/^/FOUND in /'
      rm /tmp/wanted.$$
      echo searched)sh",
                     sys::to_base64(text), kSourceDir);
}

}  // namespace jail::test
