// Parsers for the values of profile keys. Each throws sys::Error with the value's file and line,
// and a fix. The supervisor runs this while it loads profiles, which may come from an untrusted
// project.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "policy/policy.h"
#include "policy/value_type.h"

namespace jail::policy {

void check_schema(const Value& value);
std::string command_name(const Value& value);

ProjectMode project_mode(const Value& value);
std::string path(const Value& value);
/// "~/" and a relative path without ".", ".." or repeated slashes.
std::string home_path(const Value& value);
std::string path_pattern(const Value& value);
std::string project_pattern(const Value& value);

Relocation relocation(const Value& value);

HostPattern host_pattern(const Value& value);
uint16_t port(const Value& value);
PublishedPort published_port(const Value& value);
Setting setting(const Value& value);

std::string variable_name(const Value& value);
std::string variable_pattern(const Value& value);
Variable variable(const Value& value);

/// The members `name` and `command` of a table that describes a program to run.
std::string name_in(const Value& entry);
sys::Strings command_in(const Value& entry);
/// The text of a scalar of any type. Throws if it contains a NUL character.
const std::string& without_nul(const Value& value);
/// The position of the value among `choices`.
size_t choice(const Value& value, std::span<const std::string_view> choices);
/// Throws if the table has a key that is not among `members`.
void expect_members(const Value& table, std::span<const Member> members);
std::string allowed_syscall(const Value& value);
std::string denied_syscall(const Value& value);

}  // namespace jail::policy
