#include "support/catch.h"
#include "support/pty.h"
#include "support/sessions.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {

TEST_CASE("attach repaints the screen with its modes, relays bytes, and undoes the modes") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start(
      "job",
      {"sh", "-c",
       "seq 40; stty raw -echo; printf '\\033[?1049h\\033[?2004h\\033[>1u\\033[2mframe'; cat"});
  sessions.await("job", "frame");
  const std::string key = GENERATE("\034", "\033[92;5u", "\033[92;69:1u", "\033[27;5;92~");
  Pty pty(s.jailed({"attach", "job"}), 30, 100);
  pty.expect("1\r\n2\r\n3\r\n");
  pty.expect("40");
  pty.expect("\033[?1049h\033[>1u");
  pty.expect("\033[0;2mframe");
  pty.expect("\033[?2004h");
  CHECK(sessions.entry("job")["terminal"]["columns"] == 100);
  const std::string odd = "\033]8;;http://a.test\033\\\033_Gx\033\\\033[200~\034\033[201~\xff.";
  pty.type(odd + "\033]52;c;aGk=\007end");
  pty.expect(odd + "end");
  pty.type(key);
  const Result end = pty.finish();
  CHECK(end);
  CHECK_THAT(end.out, has("\033[<1u\033[?1049l") && has("\033[?2004l") && has("detached"));
  CHECK_FALSE(pty.is_raw());
  CHECK(sessions.entry("job")["state"] == "running");
}

TEST_CASE("several viewers attach; one that is read-only neither types nor resizes") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job",
                 {"sh", "-c", "echo up; read x; echo \"got $x at $(stty size)\"; read x; exit 3"});
  Pty driver(s.jailed({"attach", "job", "--detach-key", "C-q"}), 30, 100);
  driver.expect("up");
  Pty watcher(s.jailed({"attach", "job", "--read-only"}), 20, 60);
  watcher.expect("up");
  watcher.type("unwanted\r");
  driver.resize(33, 99);
  CHECK(eventually([&] { return sessions.entry("job")["terminal"]["rows"] == 33; }));
  driver.type("wanted\r");
  watcher.expect("got wanted at 33 99");
  driver.type("\r");
  CHECK(driver.finish().code == 3);
  CHECK(watcher.finish().code == 3);
  CHECK_THAT(s.jail({"attach", "job"}).err, has("needs a terminal"));
}

TEST_CASE("a stuck viewer never stalls the command, and catches up later") {
  const Scene s;
  const Sessions sessions(s);
  sessions.start("job",
                 {"sh", "-c", "read x; head -c 4000000 /dev/zero; echo; echo finished; read x"});
  Control stuck(sessions.entry("job")["socket"]);
  CHECK(stuck.call("attach")["result"]["viewer"] == 1);
  stuck.write("\r");
  sessions.await("job", "finished");
  CHECK(stuck.expect("finished").size() < 3'000'000);
}

TEST_CASE("a viewer is not taken for stuck because its picture is large") {
  const Scene s;
  const Sessions sessions(s);
  std::string row;
  for (int pair = 0; pair < 30; ++pair) row += "\033[38;2;100;100;100ma\033[38;2;200;200;200mb";
  s.write("row", row);
  sessions.start(
      "job",
      {"sh", "-c", "yes \"$(cat row)\" | head -n 1500; echo full; read x; echo finished; read x"});
  sessions.await("job", "full");
  Control slow(sessions.entry("job")["socket"]);
  CHECK(slow.call("attach")["result"]["viewer"] == 1);
  slow.write("\r");
  sessions.await("job", "finished");
  const std::string shown = slow.expect("finished");
  CHECK(shown.size() > 1'500'000);
  CHECK(shown.find('\030') == std::string::npos);
}

TEST_CASE("--attach is there from the first byte, and a foreground run can be joined") {
  const Scene s;
  const Sessions sessions(s);
  Pty quick(s.jailed({"--attach", "sh", "-c", "echo brief; exit 4"}));
  quick.expect("brief");
  CHECK(quick.finish().code == 4);

  Pty owner(s.jailed({"sh", "-c", "echo up; read x; echo got $x; read x"}));
  owner.expect("up");
  CHECK(processes_with("__screen").empty());
  Pty guest(s.jailed({"attach"}));
  guest.expect("up");
  guest.type("this\r");
  owner.expect("got this");
  guest.expect("got this");
  owner.type("\r");
  CHECK(owner.finish());
  CHECK(guest.finish());
}

}  // namespace jail::test::THIS_FILE
