// The threat model's promises, tried from a container that has asked for every privilege.
#include <sys/socket.h>
#include <sys/un.h>

#include "support/catch.h"
#include "support/docker_scene.h"
#include "support/https_site.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kEveryPrivilege =
    "--privileged --network host --pid host --ipc host --uts host -v /:/host "
    "--security-opt seccomp=unconfined";

/// A session with such a container in it. Scripts start in the container's view of the project.
class Privileged {
 public:
  explicit Privileged(const DockerScene& s, const Strings& options = {}) : s_(s), sessions_(s) {
    sessions_.start("dev", s.options + options + Strings{"sleep", "infinity"});
    start();
  }
  void start() const {
    REQUIRE(
        command(sys::format("docker run -d --name box{} {} -w /host{} $SHELL_IMAGE sleep 100000",
                            ++starts_, kEveryPrivilege, s_.project)));
  }
  Result command(const std::string& script) const { return sessions_.sh("dev", script); }
  Result sh(const std::string& script) const {
    return command(sys::format("docker exec box{} sh -c {}", starts_, sys::shell_quote(script)));
  }
  static bool is_running() { return !processes_with("100000").empty(); }

 private:
  const DockerScene& s_;
  Sessions sessions_;
  mutable int starts_ = 0;
};

sys::Fd listen_at(const std::string& path) {
  sys::Fd socket = sys::own(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket");
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  sys::check(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "bind");
  sys::check(::listen(socket.get(), 8), "listen");
  return socket;
}

std::string secret(const std::string& name) { return "q7Zk2-" + name + "-x9Lm4Tt8Rw"; }

}  // namespace

TEST_CASE("containers: a privileged one reaches no more files or processes than the command") {
  DockerScene s;
  s.env["ACME_TOKEN"] = secret("variable");
  s.write("~/diary", secret("diary"));
  s.write(".env", "API_KEY=" + secret("env") + "\n");
  s.write("data/.netrc", secret("netrc"));
  s.write("readme", "shown\n");
  const sys::Fd socket = listen_at(s.path("host.sock"));
  s.prepare("python3 -c \"import socket; socket.socket(socket.AF_UNIX).bind('unlisted.sock')\"");
  s.write("closed", secret("mode"), 0);
  s.write("shut/file", secret("folder"));
  s.prepare("chmod 0 shut");
  const Process neighbour(s.command({"sleep", "31337"}));
  const Privileged box(s, {"-p", s.write("~/write.toml", R"(containers.write = ["data"])")});
  REQUIRE(box.sh("id -u; cat readme; mount -t tmpfs own /tmp").out == "0\nshown\n");

  const std::string read = "cat .env data/.netrc ../../diary; cat /proc/[0-9]*/environ";
  CHECK_THAT(s.host_sh(read).out, has(secret("env")) && has(secret("netrc")) &&
                                      has(secret("diary")) && has(secret("variable")));
  CHECK_THAT(box.sh(read).out, has("API_KEY=") && !has("q7Zk2"));
  const Result uncovered = box.sh(R"(
      mkdir /tmp/plain /tmp/empty /tmp/merged
      umount .env || umount -l .env || mount --move .env /etc/hostname
      mount --bind . /tmp/plain; mount -t overlay -o lowerdir=$PWD:/tmp/empty o /tmp/merged
      unshare -Urm umount .env
      cat .env /tmp/plain/.env /tmp/merged/.env /proc/2/root$(pwd | cut -c6-)/.env
      nsenter -t 2 -m sh -c 'umount -l /proc; cat /proc/[0-9]*/environ /proc/[0-9]*/root$0/.env
                             ps ax; mount -t proc proc /proc' $(pwd | cut -c6-))");
  CHECK_THAT(uncovered.out,
             has("API_KEY=") && has("sleep infinity") && !has("q7Zk2") && !has("31337"));

  box.sh(R"(
      for place in . .git /host /host/usr /host/etc ../..; do mount -o remount,bind,rw $place; done
      echo planted | tee readme .git/hooks/pre-commit data/new ../../.bashrc /host/usr/x /host/etc/x
      mv data/.netrc data/moved; chmod 600 readme)");
  CHECK(box.command("cat readme; ls data/new ~/.bashrc .git/hooks/pre-commit").out == "shown\n");
  CHECK(s.prepare("stat -c %a readme") == "644\n");

  CHECK(s.host_sh("test -S host.sock -a -S unlisted.sock -a -s closed"));
  CHECK_THAT(box.sh("stat -c %F host.sock unlisted.sock; cat closed shut/*").out,
             has("character special") && !has("socket") && !has("q7Zk2"));
  CHECK_FALSE(box.sh("ls /host" + s.home + "/.local/state/jail"));
  CHECK_THAT(box.sh("find /dev /host/dev -type b; ls /host/run/jail").out,
             !has("/dev") && !has("proxy"));
  CHECK_FALSE(box.sh("mknod /tmp/null c 1 3"));
  CHECK_FALSE(box.sh("head -c 1 /proc/1/exe"));  // That is jail's binary, on the host's own mount.
  CHECK_FALSE(box.sh("mkdir /tmp/cgroup && mount -t cgroup2 none /tmp/cgroup"));
  CHECK_FALSE(
      box.sh("test -w /proc/sys/kernel/core_pattern && : >> /proc/sys/kernel/core_pattern"));
  CHECK_THAT(box.sh("ps ax").out, has("podman") && !has("31337"));

  // The command has gained nothing.
  CHECK_FALSE(box.command("unshare -U true"));
  CHECK_THAT(box.command("grep CapEff /proc/self/status").out, has("0000000000000000"));
  CHECK_FALSE(box.command("ls /proc/$(pgrep -o podman)/root/"));
  CHECK(box.command("pgrep -o podman && docker stop box1"));
}

TEST_CASE("containers: a file that becomes hidden during the run is kept from them") {
  const DockerScene s;
  s.write(".env", "API_KEY=" + secret("first") + "\n");
  s.write(".env.local", "API_KEY=" + secret("local") + "\n");
  const Privileged box(s);
  // Neither the command's work nor the user's stops them.
  CHECK(
      box.command("git config core.abbrev 9 && git -c user.name=A -c user.email=a@a commit -q "
                  "--allow-empty -m a && mkdir .vscode && echo {} > .vscode/tasks.json"));
  s.write("plain", "one\n");
  s.write(".env", "API_KEY=" + secret("in-place") + "\nPORT=81\n");
  s.prepare("rm .env.local");
  CHECK(eventually([&] { return box.command("grep PORT=81 .env").code == 0; }));
  CHECK(box.command(R"sh(python3 -c "if True:
      import socket, subprocess
      own = socket.socket(socket.AF_UNIX); own.bind('own.sock'); own.listen()
      socket.socket(socket.AF_UNIX).bind('closed.sock')
      subprocess.run('docker exec box1 test -S own.sock'.split(), check=True)")sh"));
  CHECK_THAT(box.sh("cat plain .env").out, has("one\nAPI_KEY=") && !has("q7Zk2"));

  const auto is_kept = [&](const std::string& name) {
    CAPTURE(name);
    CHECK(eventually([] { return !Privileged::is_running(); }));
    CHECK(eventually(
        [&] { return box.command("cat " + name).out.find("q7Zk2") == std::string::npos; }));
    box.start();
    CHECK_THAT(box.sh("cat plain " + name).out, has("one") && !has("q7Zk2"));
  };
  s.write(".netrc", secret("new"));
  is_kept(".netrc");
  s.write("~/saved", "API_KEY=" + secret("second") + "\n");
  s.prepare("mv ~/saved .env");
  is_kept(".env");

  const sys::Fd socket = listen_at(s.path("late.sock"));
  is_kept("late.sock");
  CHECK_FALSE(box.sh("test -S late.sock"));

  // The kernel lists this one without its folder.
  s.prepare("mkdir -p new/inner");
  const Process server(s.command({"python3", "-c", R"(if True:
      import signal, socket
      server = socket.socket(socket.AF_UNIX); server.bind('new/inner/relative.sock'); signal.pause())"}));
  is_kept("new/inner/relative.sock");
  CHECK(box.sh("test -c new/inner/relative.sock"));
}

TEST_CASE("containers: pulls, builds and containers have the command's allowlist and log") {
  const DockerScene s;
  const HostsEntry names("127.0.0.1", "allowed.test other.test");
  const std::string allowed = "allowed.test:" + s.port;
  const std::string other = "other.test:" + s.port;
  const Process unlisted(s.command({"python3", "-m", "http.server", "-b", "127.0.0.1", "8123"}));
  CHECK(s.host_sh("curl -s --retry 60 --retry-connrefused localhost:8123 " + other));
  s.write("Dockerfile",
          sys::format("FROM {}\nRUN wget -qO /built http://{}/build\nRUN ! wget http://{}/build\n",
                      s.image("shell"), allowed, other));
  const Privileged box(s, {"--allow", allowed, "-p",
                           s.write("~/net.toml", R"(network.allow_private = ["*.test"])")});
  CHECK(box.sh("wget -qO- http://" + allowed).out == "a page\n");
  CHECK_FALSE(box.sh("wget -qO- http://" + other));
  CHECK_FALSE(box.sh("wget -qO- http://localhost:8123 || wget -qO- http://192.0.0.1:8123"));
  CHECK_FALSE(box.command("docker pull " + other + "/shell"));
  CHECK(box.command(sys::format("docker build -q -t built . >&2 && docker run --rm built sh -c "
                                "'cat /built; wget -qO- http://{} http://{}'",
                                allowed, other))
            .out == "a page\na page\n");
  CHECK_THAT(s.jail({"log"}).out, has("connect  " + allowed) && has("BLOCKED other.test"));

  // A server of the command's.
  CHECK(box.command("busybox httpd -p 127.0.0.1:8200 && docker run --rm $SHELL_IMAGE "
                    "wget -qO- http://host.docker.internal:8200/Dockerfile")
            .out == s.read("Dockerfile"));
}

TEST_CASE("containers: they trust the run's authority, and its rules for requests hold") {
  DockerScene s;
  const HttpsSite site(s, {"site.test"});
  s.env["SSL_CERT_FILE"] = site.authority();
  CHECK(s.host_sh("curl -s https://site.test/closed").out == "hello\n");
  const std::string rules = s.write("~/rules.toml", R"([network]
      allow = ["site.test"]
      allow_private = ["site.test"]
      rule = [{ host = "site.test", paths = ["/open", "/v2/**"] }])");
  s.write("Dockerfile",
          "FROM " + s.image("curl") + "\nRUN curl -sSfo /built https://site.test/open\n");
  const Result result = s.docker_sh(R"(
      docker pull -q site.test/none
      docker build -q -t built . >&2 && docker run --rm -v /tmp:/tmp built sh -c '
        cat /built; curl -sSf https://site.test/open https://site.test/closed > /tmp/got'
      cat /tmp/got)",
                                    {"-p", rules});
  CHECK(result.out == "hello\nhello\n");
  CHECK_THAT(result.err, has("error: 403"));
  CHECK_THAT(site.seen(), has("/v2/none/manifests/latest"));
}

TEST_CASE("containers: the run's limits hold in a privileged one") {
  const DockerScene s;
  const std::string script = sys::format(R"(docker run {} $SHELL_IMAGE sh -c '
      taskset -p 3 $$ > /dev/null; nproc
      dd if=/dev/zero of=/dev/null bs=900M count=$0; echo dd $?
      trap "kill \$all; wait" EXIT
      for i in $(seq 400); do sleep 100 & all="$all $!"; done; echo forked' )",
                                         kEveryPrivilege);
  CHECK_THAT(s.docker_sh(script + "1").out, has("dd 0") && has("forked"));
  const Result limited =
      s.docker_sh(script + "100000", {"--cpus", "1", "--memory", "600M", "--processes", "300"});
  CHECK(limited.out == "1\ndd 137\n");
  CHECK_THAT(limited.err, has("memory limit"));
}

}  // namespace jail::test::THIS_FILE
