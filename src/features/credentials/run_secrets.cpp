#include "features/credentials/run_secrets.h"

#include <algorithm>

#include "features/audit/log.h"
#include "features/credentials/lender.h"
#include "features/credentials/placeholders.h"
#include "features/credentials/source.h"
#include "host/distrust.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

using Reading = SecretReader::Reading;

/// The output of a credential's command is not known when the environment is built, so it cannot be
/// replaced there. Throws if a variable holds it.
void check_environment(const plan::Plan& plan, const std::string& value) {
  for (const auto& secret : sys::split(value, '\n')) {
    for (const auto& [variable, origin] : plan.spec.environment) {
      if (secret.size() < kMinMaskedSize || variable.value.find(secret) == std::string::npos)
        continue;
      throw sys::Error(
          sys::format("its secret is also in ${}, which {} lets in", variable.name, origin.str()),
          "leave that variable out, or make it the credential's source");
    }
  }
}

Reading first_reading(const plan::Plan& plan, const policy::Sourced<Credential>& entry,
                      SecretReader& reader) try {
  Reading reading = reader.read_first(entry.value);
  const auto holds = [&](const auto& source) { return source.found == reading.value; };
  if (std::ranges::none_of(entry.value.from, holds)) check_environment(plan, reading.value);
  return reading;
} catch (const sys::Error& error) {
  entry.origin.fail(sys::format("credential {}: {}", entry.value.env, error.what()), error.fix());
}

void keep_out_of_log(const supervisor::RunContext& context, const std::string& name,
                     const std::string& value) {
  for (const auto& line : sys::split(value, '\n'))
    context.find<audit::Log>()->redactor().add_late(name, line);
}

/// Only the source that gave the first value is read again: another could be another account's.
std::shared_ptr<Renewal> make_renewal(const supervisor::RunContext& context,
                                      const Credential& credential, const Reading& first) {
  const SecretSource& source = *first.source;
  const bool was_in_doubt = is_in_doubt(context.plan, credential, source);
  Renewal::Hooks hooks;
  hooks.waits_for_ever = !source.lent.empty();
  hooks.make_reader = [&context, &credential, &source, was_in_doubt]() -> Renewal::Reader {
    // The current plan, since a live grant can put the source within the command's reach.
    return [plan = context.current_plan, &credential, &source, was_in_doubt](std::stop_token stop) {
      if (!source.lent.empty()) return plan->found<Broker>().lender->read_again(source.lent, stop);
      std::string value = read_again(credential, source, plan->paths, std::move(stop));
      if (!was_in_doubt && is_in_doubt(*plan, credential, source))
        throw sys::Error("a jailed command could have changed " + source.file);
      check_environment(*plan, value);
      return value;
    };
  };
  hooks.on_value = [&context, &credential](const std::string& value) {
    keep_out_of_log(context, credential.env, value);
  };
  hooks.on_failure = [&context, &credential](const std::string& why) {
    context.print_notice(
        sys::format("credential {} was not renewed: {}", credential.env, why),
        {"the last value stays in use; fix the cause outside the jail, and jail will try again"});
  };
  return std::make_shared<Renewal>(context.loop, first.value, credential.refresh, std::move(hooks));
}

/// Entries that have the same name here hold the same secret.
sys::Strings name_of_source(const Credential& credential, const Reading& reading) {
  if (reading.source == nullptr || !reading.source->env.empty() || !credential.found_in.empty())
    return {};
  sys::Strings name = reading.source->command;
  name.insert(name.end(),
              {reading.source->file, reading.source->key, reading.source->lent, reading.value});
  return name;
}

}  // namespace

bool is_in_doubt(const plan::Plan& plan, const Credential& credential, const SecretSource& source) {
  return source.is_lent_in_doubt ||
         (!source.file.empty() && !source.is_masked && credential.found_in.empty() &&
          host::Distrust(plan.paths).of(plan.paths.host_copy(source.file)));
}

std::vector<Secret> read_secrets(const supervisor::RunContext& context) {
  const plan::Plan& plan = context.plan;
  const auto& entries = plan.found<Broker>().credentials;
  SecretReader reader(plan.paths);
  std::vector<Reading> readings;
  std::map<sys::Strings, std::shared_ptr<Renewal>> renewals;
  for (const auto& entry : entries) {
    const Credential& credential = entry.value;
    const Reading& reading = readings.emplace_back(first_reading(plan, entry, reader));
    // The plan has told the log of the other secrets.
    if (reading.source != nullptr && !reading.source->command.empty())
      keep_out_of_log(context, credential.env, reading.value);
    const sys::Strings name = name_of_source(credential, reading);
    if (credential.refresh.count() > 0 && !name.empty())
      renewals[name] = make_renewal(context, credential, reading);
  }

  std::vector<Secret> secrets;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Credential& credential = entries[i].value;
    const Reading& reading = readings[i];
    const auto found = renewals.find(name_of_source(credential, reading));
    const std::shared_ptr<Renewal> renewal = found == renewals.end() ? nullptr : found->second;
    const SecretInfo info{
        .name = credential.env,
        .placeholder = credential.signs() ? kAwsKeyId : credential.placeholder,
        .scopes = credential.usage.scopes(),
        .signs = credential.signs() && !reading.value.empty(),
        .in_doubt = reading.source != nullptr && is_in_doubt(plan, credential, *reading.source),
        .renews = renewal != nullptr,
        .session = credential.session};
    const auto read = [renewal, first = reading.value, mask = info.placeholder] {
      return renewal ? SecretValue{renewal->value(), mask, renewal->earlier()}
                     : SecretValue{first, mask};
    };
    secrets.push_back({info, read, renewal});
  }
  return secrets;
}

}  // namespace jail::credentials
