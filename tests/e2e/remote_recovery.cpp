// A run with --on whose machine is another than it seems, is gone, or asks for too much.
#include "support/broker_lab.h"
#include "support/catch.h"
#include "support/far_machine.h"
#include "support/org_policy.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

struct RecoveryLab : Scene {
  RecoveryLab() { prepare("git init -q"); }
  void start(const std::string& name, const std::string& script) {
    sessions.start(name, FarMachine::on() + Strings{"sh", "-c", "echo up; " + script});
    sessions.await(name, "up");
  }
  bool becomes(const std::string& name, const std::string& state) const {
    return eventually([&] { return sessions.entry(name)["state"] == state; });
  }

  FarMachine far{*this};
  Sessions sessions{*this};
};

TEST_CASE_METHOD(RecoveryLab,
                 "remote: a ceiling judges the user, host and port that ssh will use") {
  prepare(
      "printf 'Host moved.acme.test\\nHostName other.test\\nHost odd.acme.test\\nPort 2222\\n"
      "Host a.ci.test\\nUser ci\\n' >>" +
      far.folder + "/ssh_config");
  // It reads its configuration, and connects to nothing.
  write(root + "/bin/ssh",
        "#!/bin/sh\n[ $1 = -G ] || exit 255\nexec /usr/bin/ssh -F " + far.folder +
            "/ssh_config \"$@\"\n",
        0755);
  const OrgPolicy policy(
      "[ceiling]\nremote.on = ['ssh://*.acme.test', 'ssh://build*', 'ssh://ci@*.ci.test:*',"
      " 'ssh://192.0.2.*', 'ssh://[2001:db8::1]']\n");
  for (const std::string& address :
       Strings{"me@A.Acme.TEST.:22", "build1", "a.ci.test:2222", "192.0.2.2", "[2001:db8::1]"}) {
    INFO(address);
    CHECK_THAT(jail({"--on", "ssh://" + address, "true"}).err, has("cannot reach"));
  }
  for (const std::string& address :
       Strings{"build@other.test", "ci@root@a.ci.test", "b.ci.test", "a.acme.test:2222",
               "odd.acme.test", "192.0.2.2.other.test"}) {
    INFO(address);
    CHECK_THAT(jail({"--on", "ssh://" + address, "true"}).err, has("beyond your organisation's"));
  }
  CHECK_THAT(jail({"--on", "ssh://moved.acme.test", "true"}).err,
             has("your ssh configuration") && has("@other.test:22") && has("beyond"));
}

TEST_CASE_METHOD(RecoveryLab, "remote: another machine of the same name does not lose the result") {
  start("n", "read a; echo $a >file");
  // From now on, the name leads to a machine with another state folder while `wrong` exists.
  const std::string wrong = write(far.folder + "/wrong", "");
  prepare("rm " + far.bin + "/jail");
  write(far.bin + "/jail",
        sys::format("#!/bin/sh\n[ -e {0} ] && export XDG_STATE_HOME={0}-state && echo $2 >>{0}\n"
                    "exec {1} \"$@\"\n",
                    wrong, kJail),
        0755);
  far.cut();
  far.mend();
  CHECK(becomes("n", "dead"));
  CHECK_THAT(read(wrong), has("link\nspeaks\nlink\n"));
  CHECK_THAT(jail({"reconnect", "n"}).err, has("the run is not on") && has("several machines"));
  prepare("rm " + wrong);
  CHECK(jail({"reconnect", "n"}));
  far.cut();
  CHECK(becomes("n", "disconnected"));
  CHECK_THAT(jail({"stop", "n"}).err, has("not connected"));
  far.mend();

  // As a machine sees it that shares the home folder: the run has neither a lock nor a status.
  const std::string run = far.state() + "/runs/" + sessions.entry("n")["id"].get<std::string>();
  prepare(sys::format("mv {0} {0}-real; mkdir {0}; cp {0}-real/about {0}; printf node2 >{0}/node",
                      run));
  CHECK_THAT(jail({"reconnect", "n"}).err, has("the run is on node2"));
  prepare(sys::format("rm -r {0}; mv {0}-real {0}", run));
  CHECK(jail({"reconnect", "n"}));
  CHECK(jail({"send", "n", "kept", "--enter"}));
  CHECK(jail({"wait", "n"}));
  CHECK(jail({"apply", "n", "--yes"}));
  CHECK(read("file") == "kept\n");
}

TEST_CASE_METHOD(RecoveryLab, "remote: a run on a machine that is gone can be given up") {
  const std::string gate = mkdir(far.folder + "/gate");
  sessions.start("n", FarMachine::on() +
                          Strings{"--read", gate, "sh", "-c",
                                  "echo up; until [ -e " + gate + "/open ]; do sleep 0.2; done"});
  sessions.await("n", "up");
  CHECK_THAT(jail({"reconnect", "--abandon", "--yes"}).err, has("is connected"));
  far.cut();
  CHECK(becomes("n", "disconnected"));
  // Its process at home must end by itself, since this would not kill it for an hour.
  CHECK_THAT(jail({"stop", "n", "--grace", "1h"}).err, has("jail reconnect --abandon n"));
  CHECK_THAT(jail({"discard", "n"}).err, has("jail reconnect --abandon"));
  CHECK_THAT(jail({"reconnect"}).err, has("cannot reach") && has("--abandon n"));
  CHECK_THAT(jail({"reconnect", "--abandon"}).err, has("add --yes"));
  CHECK(jail({"reconnect", "--abandon", "--yes"}));
  CHECK_THAT(jail({"reconnect"}).err, has("no run of this project waits"));
  CHECK(jail({"sessions"}).out.empty());
  write(gate + "/open", "");
  CHECK(eventually(
      [&] { return static_cast<bool>(host_sh("ls " + far.state() + "/runs/*.ended")); }));
}

TEST_CASE_METHOD(RecoveryLab, "remote: paths beyond PATH_MAX come home, and long ones are sent") {
  const std::string descend =
      "d=$(printf %0200d 0); for i in $(seq 13); do mkdir -p $d; cd -P $d; done; ";
  const auto there = [&](const std::string& script) {
    const Result result = jail(FarMachine::on() + Strings{"bash", "-c", script});
    INFO(result.err);
    CHECK(result);
    CHECK(jail({"apply", "--yes"}));
    return result.out;
  };
  const auto here = [&](const std::string& script) { return host({"bash", "-c", script}).out; };
  there("echo top >top; " + descend + "echo one >a; echo two >b; ln -s a link");
  CHECK(here("cat top; " + descend + "cat link b") == "top\none\ntwo\n");
  CHECK(there(descend + "cat link; rm b; echo more >>a") == "one\n");
  CHECK(there(descend + "ls; cat a; touch c") == "a\nlink\none\nmore\n");
  CHECK(here(descend + "ls; cat a") == "a\nc\nlink\none\nmore\n");
  there("echo last >top; " + descend + descend + "echo deep >a; ln -s a link; mkdir empty");
  CHECK(here("cat top; " + descend + descend + "ls; cat link") == "last\na\nempty\nlink\ndeep\n");
  CHECK(there("cat top") == "last\n");
  prepare("rm -r 0*");
}

TEST_CASE_METHOD(RecoveryLab, "remote: a result leaves out what lies too deep, and says so") {
  write("deep.py",
        "import os\nfor level in range(300):\n"
        "    if level in (0, 200): open('file', 'w').write('kept')\n"
        "    os.mkdir('d'); os.chdir('d')\n");
  for (const char* level : {"full", "landlock"}) {
    INFO(level);
    const Result result =
        jail(FarMachine::on() + Strings{"--isolation", level, "python3", "deep.py"});
    CHECK(result);
    CHECK_THAT(result.err, has("not in the draft: what lies more than 256 folders deep"));
    CHECK(jail({"apply", "--yes"}));
    CHECK(prepare("find . -name file | xargs cat; find d -mindepth 256; rm -r d file") ==
          "keptkept");
  }
}

TEST_CASE_METHOD(BrokerLab,
                 "remote: the other machine cannot have a secret's command run at will") {
  FarMachine far(*this);
  far.share_https();
  const std::string count = root + "/count";
  const std::string source = write(
      root + "/bin/key", "#!/bin/sh\necho >>" + count + "\necho real-key-from-a-command\n", 0755);
  const auto set_refresh = [&](const std::string& period) {
    write("~/.config/jail/profiles/mine.toml",
          "[[credential]]\nenv = 'KEY'\nhosts = ['a.test']\nfrom = { command = ['" + source +
              "'] }\nrefresh = '" + period + "'\n");
  };
  set_refresh("1s");
  Process first(jailed(FarMachine::on() + with("") + Strings{"-p", "mine", "sh", "-c", R"(
      echo up; read end
      for i in 1 2 3 4 5; do
        sleep 1.1; curl -so /dev/null -H "Authorization: Bearer $KEY" https://a.test/echo
      done)"}));
  REQUIRE(first.read_line() == "up");
  first.signal(SIGKILL);
  first.finish();
  // The other machine goes on asking each second.
  set_refresh("1h");
  write(count, "");
  const auto began = std::chrono::steady_clock::now();
  CHECK(jail({"reconnect"}));
  const auto pauses = (std::chrono::steady_clock::now() - began) / std::chrono::seconds(10);
  CHECK(std::ssize(read(count)) >= 1);
  CHECK(std::ssize(read(count)) <= 2 + pauses);
  CHECK_THAT(service.seen(), has("real-key-from-a-command"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
