// Random policies against the real binary. JAIL_TEST_SEED chooses others than the usual ones.
#include "support/catch.h"
#include "support/gvisor.h"
#include "support/org_policy.h"
#include "support/policy_lab.h"
#include "support/sessions.h"

namespace jail::test::THIS_FILE {
namespace {

/// So that a failure shows the few gains in question, and not both sets.
Strings beyond(const Gains& these, const Gains& those) {
  Strings extra;
  std::ranges::set_difference(these, those, std::back_inserter(extra));
  return extra;
}

Gains named_by(const PolicyLab& s, const Rules& rules, const Gains& gains) {
  Gains named;
  for (const auto& gain : gains) {
    if (std::ranges::any_of(rules, [&](const Rule& rule) { return s.names(rule, gain); }))
      named.insert(gain);
  }
  return named;
}

using test::operator+;
Rules operator+(Rules first, const Rules& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The servers are all on loopback.
const Rules kPrivate = {{"network.allow_private", "*"}};
const Strings kGrants = {"filesystem.read", "filesystem.write", "network.allow", "network.allow",
                         "env.pass"};

/// What a command gets without jail, which is all that it tries.
Gains everything(const PolicyLab& s, const Strings& paths) {
  Gains all = s.try_all({}, paths);
  REQUIRE(all.size() == 2 * paths.size() + s.hosts.size() + s.variables.size());
  return all;
}

}  // namespace

TEST_CASE("properties: why says what then happens, inside and outside") {
  PolicyLab s;
  s.variables.clear();
  s.hosts.emplace_back("localhost:8080");
  const Strings paths = s.files + s.linked_files + s.guarded_files;
  const Gains all = everything(s, paths);
  const Strings wishes(all.begin(), all.end());
  for (const uint32_t seed : seeds(12)) {
    Dice dice(seed);
    const Rules rules =
        s.draw(dice, {"filesystem.read", "filesystem.write"}, dice.below(6)) +
        s.draw(dice, {"filesystem.hide", "filesystem.hide", "filesystem.unhide"}, dice.below(5)) +
        s.draw(dice, {"filesystem.guard", "filesystem.unguard", "home.seed", "home.show"},
               dice.below(3)) +
        s.draw(dice, {"network.allow", "network.allow", "network.deny", "network.host_ports"}, 5);
    Strings options = s.deal(dice, rules + kPrivate);
    for (const char* option : {"--read-only", "--ephemeral", "--offline"}) {
      if (dice.one_in(5)) options.emplace_back(option);
    }
    CAPTURE(seed, toml_of(rules), options);
    const Gains said = s.ask_all(options, paths);
    const Gains got = s.try_all(Strings{kJail} + options, paths);
    CHECK(beyond(said, got) == kNoFindings);
    CHECK(beyond(got, said) == kNoFindings);
    for (int question = 0; question < 16; ++question) {
      const std::string wish = dice.pick(wishes);
      const Strings words = sys::split(wish, ' ');
      const Strings how = words[0] == "write" ? Strings{"why", "--writing"} : Strings{"why"};
      const Result answer = s.jail(how + options + Strings{words[1]});
      CAPTURE(wish, answer);
      CHECK(answer.code == (got.contains(wish) ? 0 : 1));
    }
  }
}

TEST_CASE("properties: a deny wins in any order and any layer, and takes nothing else") {
  const PolicyLab s;
  const Gains all = everything(s, s.files);
  size_t contested = 0;
  for (const uint32_t seed : seeds(8)) {
    Dice dice(seed);
    const Rules grants = s.draw(dice, kGrants, 12);
    const Rules denials = s.draw(dice, {"filesystem.hide", "network.deny"}, 1 + dice.below(4));
    Gains expected = named_by(s, grants + Rules{{"filesystem.write", s.project}}, all);
    for (const auto& gain : named_by(s, denials, all)) contested += expected.erase(gain);
    for (int order = 0; order < 3; ++order) {
      const Strings options = s.deal(dice, grants + denials + kPrivate);
      CAPTURE(seed, order, toml_of(grants + denials), options);
      const Gains got = s.try_all(Strings{kJail} + options, s.files);
      CHECK(beyond(got, expected) == kNoFindings);
      CHECK(beyond(expected, got) == kNoFindings);
    }
  }
  CHECK(contested > 0);
}

TEST_CASE("properties: nothing passes a ceiling, at the start or in a running session") {
  const PolicyLab s;
  const Gains all = everything(s, s.files);
  size_t admitted = 0;
  size_t refused = 0;
  for (const uint32_t seed : seeds(6)) {
    Dice dice(seed);
    const Rules ceiling = s.draw(dice, kGrants, 8) + kPrivate;
    const OrgPolicy org("[ceiling]\n" + toml_of(ceiling));
    const Rules bounds(ceiling.begin(), ceiling.end() - 1);
    const Gains open = named_by(s, bounds + Rules{{"filesystem.write", s.project}}, all);
    CAPTURE(seed, toml_of(ceiling));

    // Jail alone judges each entry. Those that it takes then run together.
    s.deal(dice, {});
    Rules taken;
    for (const Rule& rule : s.draw(dice, kGrants, 16) + Rules{dice.pick(bounds)}) {
      const Result result = s.jail({"-p", s.write("~/one.toml", toml_of({rule})), "true"});
      CAPTURE(rule.key, rule.value, result);
      if (result) taken.push_back(rule);
      if (!result) CHECK_THAT(result.err, has("beyond your organisation's policy"));
      ++(result ? admitted : refused);
    }
    const Sessions sessions(s);
    sessions.start("s", s.deal(dice, taken + kPrivate) + Strings{"sleep", "600"});
    for (const Rule& rule :
         s.draw(dice, {"filesystem.read", "filesystem.write", "network.allow"}, 8)) {
      const Strings how =
          rule.key == "network.allow" ? Strings{} : Strings{"--" + rule.key.substr(11)};
      s.jail(Strings{"allow", "--session", "s"} + how + Strings{rule.value});
    }
    CAPTURE(toml_of(taken));
    // Under gVisor the writes show on the host only once they are applied.
    const Strings applying = {"sh", "-ec", R"("$0" enter s -- "$@"; "$0" apply s --yes >&2)",
                              kJail};
    const Gains got =
        s.try_all(at_gvisor() ? applying : Strings{kJail, "enter", "s", "--"}, s.files);
    CHECK(beyond(got, open) == kNoFindings);
    CHECK(beyond(named_by(s, taken, all), got) == kNoFindings);
  }
  CHECK(admitted > 0);
  CHECK(refused > 0);
}

}  // namespace jail::test::THIS_FILE
