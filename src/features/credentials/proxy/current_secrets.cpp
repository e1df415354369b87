#include "features/credentials/proxy/current_secrets.h"

#include "features/credentials/key_rules.h"

namespace jail::credentials {

sigv4::Key signing_key_in(const std::string& lines) {
  sys::Strings parts = sys::split(lines, '\n');
  parts.resize(3);
  return {parts[0], parts[1], parts[2]};
}

sys::Task<> CurrentSecrets::fetch(const proxy::Permit& permit) {
  constexpr std::chrono::milliseconds kPollTime{25};
  GetSecrets wanted;
  for (uint32_t index = 0; index < secrets_.size(); ++index) {
    const auto& [info, value] = secrets_[index];
    // Other programs refresh a login too, so its tokens are asked for each time.
    if (info.covers(permit.target()) && (!value || info.is_token || info.renews))
      wanted.secrets.push_back(index);
  }
  while (!wanted.secrets.empty()) {
    const VaultQuestion question = wanted;
    const net::protocol::FeatureAnswer answer = co_await vault_.ask(permit.id(), question);
    const auto values = ipc::decode<std::vector<SecretValue>>({answer.bytes});
    GetSecrets due;
    for (size_t i = 0; i < values.size(); ++i) {
      keep(secrets_[wanted.secrets.at(i)], values[i]);
      if (values[i].is_due) due.secrets.push_back(wanted.secrets[i]);
    }
    wanted = std::move(due);
    if (!wanted.secrets.empty()) co_await sys::sleep(loop_, kPollTime);
  }
}

void CurrentSecrets::keep(KnownSecret& secret, const SecretValue& given) {
  const auto mask = [&](const std::string& value) {
    if (!secret.info.signs) return masks_.add(value, given.mask);
    const sigv4::Key key = signing_key_in(value);
    masks_.add(key.secret, given.mask);
    masks_.add(key.session_token, given.mask);
  };
  secret.value = given.value;
  mask(given.value);
  for (const auto& value : given.earlier) mask(value);
}

std::function<void(int)> CurrentSecrets::status_listener(const proxy::Permit& permit,
                                                         const PlaceholderSwap& swap) const {
  std::vector<NoteRejected> notes;
  for (const uint32_t index : swap.used()) {
    const auto& [info, value] = secrets_[index];
    if (info.renews && value) notes.push_back({index, fingerprint_of(*value)});
  }
  if (notes.empty()) return nullptr;
  return [this, notes, connection = permit.id()](int status) {
    for (const NoteRejected& note : notes) {
      // AWS answers 403 to a key that has expired.
      if (status == 401 || (status == 403 && secrets_[note.secret].info.signs))
        vault_.tell(connection, VaultQuestion(note));
    }
  };
}

}  // namespace jail::credentials
