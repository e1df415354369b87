#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::audit {

/// The members of a JSON object, in ASCII. Every run writes some, so no JSON library is loaded.
class Fields {
 public:
  /// A byte that is not UTF-8 becomes the four characters \xNN.
  Fields& text(std::string_view key, std::string_view value);
  Fields& number(std::string_view key, int64_t value);
  Fields& flag(std::string_view key, bool value);
  Fields& list(std::string_view key, const sys::Strings& values);
  Fields& object(std::string_view key, const Fields& value);
  Fields& objects(std::string_view key, const std::vector<Fields>& values);

  /// Without braces.
  const std::string& json() const { return json_; }

 private:
  void begin(std::string_view key);
  void quote(std::string_view value);

  std::string json_;
};

/// What one record says. The log adds its number, its time and its hash.
class Event : public Fields {
 public:
  explicit Event(std::string_view kind) { text("event", kind); }
};

/// The `event` of fields that began as an Event.
std::string_view kind_of(const Fields& event);

}  // namespace jail::audit
