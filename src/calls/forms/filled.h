#pragma once

// The pieces that a record is put together from.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calls/forms/record.h"

namespace offhand::forms {

// A field of the record, or one that it lacks. The pointer is from the part that holds the note.
struct Note {
  std::string pointer;
  bool is_missing;
  float confidence = 0;
  std::size_t begin = 0, end = 0;  // Equal if there is no span.
};

// What a part comes to. Unless it lacks something, its value is valid.
struct Filled {
  std::optional<Json> value{};
  std::vector<Note> notes{};

  [[nodiscard]] bool lacks() const;
  [[nodiscard]] float weight() const;
  void adopt_notes(const Filled& inner, std::string_view key);
};

Filled single(Json value, Note note);
Filled lacking();
// Of those with a value. The last of equals.
Filled& least_confident(std::vector<Filled>& parts);

// A place in what is known.
struct Given {
  const Json* value = nullptr;
  std::string pointer{};

  [[nodiscard]] Given member(std::string_view key) const;
  [[nodiscard]] std::size_t items() const;
  [[nodiscard]] Given item(std::size_t index) const;
};

// The given value, with a note for each of its fields. A reply's strings are looked for in `text`.
Filled from_known(const Given& given, const Known& known, std::string_view text);

}  // namespace offhand::forms
