#include "features/credentials/source.h"

#include <algorithm>

#include "features/credentials/aws.h"
#include "host/distrust.h"
#include "host/exec.h"
#include "host/search_path.h"
#include "host/settings.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

constexpr std::chrono::seconds kTimeToUnlock{120};  // For a password manager.

std::string read_file(const SecretSource& source, const host::HostPaths& paths) {
  const sys::Resolved file = paths.host_copy(source.file);
  if (const sys::Link* link =
          file.links.empty() ? nullptr : host::Distrust(paths).planted_link(file)) {
    throw sys::Error(sys::format("{} is a link that a jailed command could have made", link->path),
                     sys::format("if you mean {}, name that", file.real));
  }
  if (source.key.empty()) return sys::read_settings_file(file.real);
  const auto values = host::values_in_file(source.file, source.key, paths);
  return values.empty() ? "" : values.front().value;
}

/// Password managers put the secret on the first line, and notes below it.
std::string secret_in(const std::string& text, const Credential& credential,
                      const SecretSource& source, const host::HostPaths& paths) {
  const std::string_view whole = trim_saved_text(text);
  const std::string secret = credential.signs()
                                 ? aws_key_in(std::string(whole), paths.user())
                                 : std::string(sys::trim(whole.substr(0, whole.find('\n'))));
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; };
  if (std::ranges::any_of(secret, is_control)) {
    throw sys::Error(describe(source) + " holds a control character, which no header can carry",
                     "store the secret as one line of text");
  }
  return secret;
}

/// "" if the host has none, or if an optional credential's is refused.
std::string program_of(const SecretSource& source, const Credential& credential,
                       const host::HostPaths& paths) try {
  const auto program = host::HostProgram::find(source.command, paths);
  return program ? program->path() : "";
} catch (const sys::Error& error) {
  if (!credential.optional || error.code() != 0) throw;
  return "";
}

std::string output_of(const SecretSource& source, const host::HostPaths& paths,
                      const host::HostProgram::OutputOptions& options) {
  const auto program = host::HostProgram::find(source.command, paths);
  if (!program) throw sys::Error("is missing");
  return program->output(options);
}

/// For `env NAME=VALUE PROGRAM`, that program.
std::string program_name(const sys::Strings& command) {
  if (command.front() != "env") return command.front();
  const auto is_variable = [](const std::string& word) { return word.find('=') != word.npos; };
  const auto word = std::find_if_not(command.begin() + 1, command.end(), is_variable);
  return word == command.end() || word->starts_with('-') ? command.front() : *word;
}

}  // namespace

bool find_sources(Credential& credential, const host::HostPaths& paths) {
  for (SecretSource& source : credential.from) {
    if (!source.command.empty()) {
      source.found = program_of(source, credential, paths);
    } else {
      const std::string text =
          source.env.empty() ? read_file(source, paths) : paths.variable(source.env);
      source.found = secret_in(text, credential, source, paths);
    }
  }
  return std::ranges::any_of(credential.from, [](auto& source) { return !source.found.empty(); });
}

SecretReader::Reading SecretReader::read_first(const Credential& credential) {
  std::string problem;
  for (const SecretSource& source : credential.from) {
    if (source.found.empty()) continue;
    if (source.command.empty()) return {source.found, &source};
    const auto [entry, fresh] = outputs_.try_emplace(source.command);
    try {
      if (fresh) {
        entry->second = output_of(
            source, paths_,
            {.timeout = kTimeToUnlock, .interactive = true, .show_errors = !credential.optional});
      }
      std::string secret = secret_in(entry->second, credential, source, paths_);
      if (!secret.empty()) return {secret, &source};
      problem = describe(source) + " printed no secret";
    } catch (const sys::Error& error) {
      if (error.code() == EINTR) throw;
      problem = sys::format("{} {}", describe(source), error.what());
    }
  }
  if (credential.optional) return {};
  throw sys::Error(problem, "run that command outside the jail to see why");
}

std::string read_again(const Credential& credential, const SecretSource& source,
                       const host::HostPaths& paths, std::stop_token stop) {
  std::string text;
  try {
    text = source.command.empty()
               ? read_file(source, paths)
               : output_of(source, paths, {.timeout = kTimeToUnlock, .stop = std::move(stop)});
  } catch (const sys::Error& error) {
    throw sys::Error(sys::format("{}: {}", describe(source), error.what()), error.fix());
  }
  std::string secret = secret_in(text, credential, source, paths);
  if (secret.empty()) throw sys::Error(describe(source) + " gave no secret");
  return secret;
}

std::string_view trim_saved_text(std::string_view text) {
  return sys::trim(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

std::string describe(const SecretSource& source) {
  if (!source.lent.empty()) return "your own machine";
  if (!source.env.empty()) return "$" + source.env;
  // Its arguments could hold a secret.
  if (!source.command.empty()) return "the command " + program_name(source.command);
  return source.key.empty() ? source.file : sys::format("{} in {}", source.key, source.file);
}

}  // namespace jail::credentials
