#include "support/net_lab.h"

#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::network {
namespace {

std::string mock(const char* name) { return sys::format("{}/tests/mocks/{}", kSourceDir, name); }

// A test that prints a traceback has not tested what it meant to.
Result without_traceback(Result result) {
  if (result.err.find("Traceback") != std::string::npos) throw sys::Error(result.out + result.err);
  return result;
}

}  // namespace

NetLab::NetLab() {
  prepare(R"(
    mkdir ~/servers
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a.test \
      -addext subjectAltName=DNS:a.test,DNS:b.test -keyout ~/servers/key.pem -out cert.pem
    cp cert.pem ~/servers)");
  servers_.emplace(command({"python3", mock("net_servers.py"), path("~/servers")}));
  servers_->read_line();
}

Command NetLab::confined(const std::string& rules, const Strings& command) const {
  return jailed(Strings{"-p", write("~/rules.toml", "[network]\n" + rules), "--"} + command);
}

Result NetLab::inside(const std::string& rules, const Strings& command) const {
  return without_traceback(run(confined(rules, command)));
}

Result NetLab::outside(const Strings& command) const { return without_traceback(host(command)); }

void NetLab::start_tinyproxy() {
  const std::string settings = sys::format(
      "Listen 127.0.0.1\nPort 3128\nBasicAuth staff s3cret\nConnectPort 443\n"
      "LogLevel Info\nLogFile \"{}\"\n",
      path("~/tinyproxy.log"));
  tinyproxy_.emplace(command({"tinyproxy", "-d", "-c", write("~/tinyproxy.conf", settings)}));
  if (!eventually([&] { return count(tinyproxy_log(), "Accepting connections") > 0; })) {
    throw sys::Error("tinyproxy did not start: " + tinyproxy_log());
  }
}

Strings shell(const std::string& script) { return {"sh", "-c", script}; }

Strings python(const std::string& code) {
  return {"python3", "-c", sys::read_file(mock("net_client.py")).value_or("") + code};
}

std::string allowing(const std::string& hosts) {
  return sys::format("allow = ['{}']\nallow_private = ['*']\n",
                     sys::join(sys::split(hosts, ' '), "', '"));
}

pid_t proxy_of(pid_t supervisor) {
  for (const pid_t pid : processes_with("__proxy")) {
    const auto status = sys::read_file("/proc/" + std::to_string(pid) + "/status").value_or("");
    if (status.find("\nPPid:\t" + std::to_string(supervisor) + "\n") != std::string::npos)
      return pid;
  }
  return 0;
}

size_t count(const std::string& text, const std::string& part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != std::string::npos;
       at = text.find(part, at + part.size())) {
    ++found;
  }
  return found;
}

}  // namespace jail::test::network
