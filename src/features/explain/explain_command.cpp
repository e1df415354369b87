// `jail explain`: makes the plan that a run with the same options would have, and prints it as text
// or JSON. It starts no jail. The plan can hold file names that a command chose, so the tables are
// escaped.
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/run_options.h"
#include "features/explain/commands.h"
#include "host/org_files.h"
#include "plan/explanation.h"
#include "plan/redactor.h"
#include "sys/command_line.h"
#include "sys/format.h"

namespace jail::explain {
namespace {

cli::Json or_null(const std::string& text) { return text.empty() ? cli::Json() : cli::Json(text); }

void print_as_json(const plan::Plan& plan) {
  cli::Json document = {
      {"command", plan::Redactor(plan).command(plan.spec.argv)},
      {"program", plan.spec.program},
      {"profiles", plan.policy.profiles},
      {"project", or_null(plan.paths.project())},
      {"directory", plan.spec.directory},
      {"home", or_null(plan.facts.home_store)},
      {"isolation_level", plan.backend->name()},
      {"clashing_ports", plan.total.network.clashing_ports()},
  };
  const plan::Explanation explanation(plan);
  for (const auto& section : explanation.sections()) {
    cli::Json& list = document[std::string(section.heading.key)] = cli::Json::array();
    for (const auto& row : section.rows) {
      list.push_back({{section.heading.kind_key, row.kind},
                      {section.heading.subject_key, row.subject},
                      {"origin", row.origin}});
    }
  }
  cli::print_json(document);
}

void print_as_text(const plan::Plan& plan) {
  const host::User& user = plan.user;
  const std::string& store = plan.facts.home_store;
  std::string text =
      "Run\n" + cli::table({
                    {"command", sys::command_line(plan::Redactor(plan).command(plan.spec.argv))},
                    {"profiles", sys::join(plan.policy.profiles, ", ")},
                    {"project", plan.project ? user.show(plan.paths.project()) : "none"},
                    {"home", store.empty() ? "private, thrown away at exit"
                                           : "private, kept in " + user.show(store)},
                });
  const plan::Explanation explanation(plan);
  for (const auto& section : explanation.sections()) {
    std::vector<sys::Strings> rows;
    for (const auto& row : section.rows) {
      // Guard patterns that come from one line of a profile share a row, as far as they fit.
      const bool continues = !rows.empty() && rows.back()[0] == row.kind &&
                             row.kind.ends_with("guard") &&
                             rows.back()[2] == user.show(row.origin) &&
                             rows.back()[1].size() + row.subject.size() < 46;
      if (continues) rows.back()[1] += " " + row.subject;
      if (!continues) rows.push_back({row.kind, user.show(row.subject), user.show(row.origin)});
    }
    if (rows.empty() && section.heading.key == "network") rows.push_back({"no host is allowed"});
    if (!rows.empty()) text += sys::format("\n{}\n{}", section.heading.title, cli::table(rows));
  }
  sys::Strings ports;
  for (const uint16_t port : plan.total.network.clashing_ports())
    ports.push_back(std::to_string(port));
  if (!ports.empty() && plan.backend->can().own_network) {
    text += sys::format(
        "\njail listens inside on port {} for these hosts, so a server there may have to bind "
        "127.0.0.1.\n",
        sys::join(ports, ", "));
  }
  cli::print(text);
}

}  // namespace

void add_policy_option(cli::Parser& parser) {
  parser.option("--policy", "FILE", "Answer as if this were the org policy",
                [](const std::string& file) {
                  if (file.empty()) throw sys::Error("--policy: the path is empty", "name a file");
                  host::try_org_policy(file);
                });
}

int explain_command(const cli::Call& call) {
  plan::Request request;
  bool json = false;
  cli::Parser parser(
      "explain [OPTION...] [COMMAND [ARG...]]",
      "Shows what a run would get, and which line grants each thing. Starts no jail.");
  cli::add_run_options(parser, request);
  add_policy_option(parser);
  parser.flag("--json", "Print JSON", json);
  request.argv = parser.parse_leading(call.words);
  // People type `jail explain claude --json`. No command is run, so a trailing --json can only be
  // meant for jail.
  if (request.argv.size() == 2 && request.argv.back() == "--json") {
    request.argv.pop_back();
    json = true;
  }
  const auto planned = plan::make_plan(std::move(request));
  const plan::Plan& plan = *planned;
  json ? print_as_json(plan) : print_as_text(plan);
  return 0;
}

}  // namespace jail::explain
