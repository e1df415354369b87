// Plays a user who answers jail's questions from another terminal.
#pragma once

#include <nlohmann/json.hpp>

#include "support/scene.h"
#include "sys/error.h"

namespace jail::test {

inline nlohmann::json waiting_questions(const Scene& s) {
  return nlohmann::json::parse(s.jail({"questions", "--json"}).out);
}

/// Waits for a question, and returns the oldest. Throws if none comes.
inline nlohmann::json next_question(const Scene& s) {
  nlohmann::json list;
  if (!eventually([&] { return !(list = waiting_questions(s)).empty(); }))
    throw sys::Error("no question came");
  return list[0];
}

/// `jail answer ID WORDS...` for the next question, which it returns. Throws if that fails.
inline nlohmann::json answer_next(const Scene& s, const Strings& words) {
  nlohmann::json question = next_question(s);
  const Result result = s.jail(Strings{"answer", question["id"].get<std::string>()} + words);
  if (!result) throw sys::Error(result.err);
  return question;
}

}  // namespace jail::test
