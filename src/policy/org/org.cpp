#include "policy/org/org.h"

#include "policy/entries.h"
#include "policy/key_table.h"
#include "policy/org/bounds.h"

namespace jail::policy {
namespace {

using Type = Value::Type;

void add_bound(Org& org, const std::string& key, Value value) {
  org.bounds.push_back({key, std::move(value)});
  check_bound(org.bounds.back());
}

void read_key(const Value& member, const Key& key, Org& org) {
  const std::string dotted(key.path);
  if (key.type->shape == Shape::scalar) {
    std::erase_if(org.bounds, [&](const Item& earlier) { return earlier.key == dotted; });
    return add_bound(org, dotted, member);
  }
  if (member.type == Type::boolean) {
    if (member.boolean()) add_bound(org, dotted, {Type::boolean, "true", {}, "*", member.origin});
  } else if (key.type->or_single && member.type == Type::string) {
    add_bound(org, dotted, member);
  } else if (key.type->shape == Shape::map && member.type == Type::list) {
    for (const auto& name : member.list())
      add_bound(org, dotted, {Type::boolean, "true", {}, name.string(), name.origin});
  } else {
    for (const auto& entry : key.type->shape == Shape::list ? member.list() : member.table()) {
      if (key.type->shape == Shape::list && entry.type == Type::boolean) entry.string();
      add_bound(org, dotted, entry);
    }
  }
}

void read_ceiling(const Value& table, const std::string& prefix, Org& org) {
  for (const auto& member : table.table()) {
    const std::string dotted = prefix + member.key;
    if (dotted == "mode") continue;
    if (dotted == "projects") {
      if (!org.projects) org.projects.emplace();
      if (member.list().empty())
        member.origin.fail("projects is empty", "list at least one folder");
      for (const auto& folder : member.list()) {
        if (path(folder).find_first_of("/~$") != 0)
          folder.origin.fail("this folder is relative", "start it with / or ~/");
        org.projects->push_back({folder.text, folder.origin});
      }
    } else if (dotted == "extends" || dotted == "command.names") {
      member.key_origin.fail(dotted + " grants nothing, so it cannot be bounded",
                             "to apply profiles, list them in profiles, above [ceiling]");
    } else if (const Key* key = find_key(dotted)) {
      read_key(member, *key, org);
    } else if (is_section(dotted)) {
      read_ceiling(member, dotted + ".", org);
    } else if (dotted == "profiles") {
      member.key_origin.fail("profiles is not part of the ceiling", "move it above [ceiling]");
    } else {
      sys::Strings known = known_keys();
      known.insert(known.end(), {"projects", "mode"});
      reject_key(member.key_origin, dotted, known);
    }
  }
}

OrgProfile org_profile(const Value& entry) {
  if (entry.type != Type::table) return {{entry.string(), entry.origin}};
  entry.expect_keys({"name", "commands"});
  const Value& name = entry.require("name");
  const Value& commands = entry.require("commands");
  if (commands.list().empty())
    commands.origin.fail("commands is empty", "list the commands that get this profile");
  OrgProfile profile{{name.string(), name.origin}};
  for (const auto& command : commands.list()) profile.commands.push_back(command_name(command));
  return profile;
}

}  // namespace

bool is_log_destination(const Item& bound) {
  return bound.key == "audit.syslog" || bound.key.starts_with("audit.otlp");
}

void Org::read(const std::string& text, const std::string& file) {
  const Value document = parse_toml(text, file);
  if (const Value* schema = document.find("schema")) check_schema(*schema);
  for (const auto& member : document.table()) {
    if (member.key != "schema" && member.key != "description" && find_key(member.key) == nullptr &&
        is_section(member.key)) {
      member.key_origin.fail(member.key + " cannot stand at the top of a policy",
                             "put it under [ceiling], or in a profile that the policy names");
    }
  }
  document.expect_keys({"schema", "description", "profiles", "ceiling"});
  files.push_back(file);
  if (const Value* names = document.find("profiles")) {
    for (const auto& entry : names->list()) profiles.push_back(org_profile(entry));
  }
  if (const Value* table = document.find("ceiling")) {
    constexpr std::string_view kModes[] = {"enforce", "report"};
    const Value* mode = table->find("mode");
    Org& owner = mode != nullptr && choice(*mode, kModes) == 1 ? reported.emplace_back() : *this;
    if (!owner.ceiling) owner.ceiling = table->key_origin;
    read_ceiling(*table, "", owner);
  }
}

}  // namespace jail::policy
