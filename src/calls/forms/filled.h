#pragma once

// The pieces that a record is put together from.

#include <map>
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
  std::vector<Dropped> dropped{};  // With pointers from this part, even if it has no value.

  [[nodiscard]] bool lacks() const;
  [[nodiscard]] float weight() const;
  void adopt_notes(const Filled& inner, std::string_view key);
  // Becomes `other`, and still reports what it has dropped.
  void replace(Filled other);
  // Gives up its value, and reports that in place of any loss within it.
  void drop(Dropped::Reason reason);
};

Filled single(Json value, Note note);
Filled lacking();
// Of those with a value. The last of equals.
Filled& least_confident(std::vector<Filled>& parts);

// A place in what is known.
struct Given {
  const Json* value = nullptr;
  std::string pointer{};

  [[nodiscard]] Given member(std::string_view key, MemberIndex& index) const;
  [[nodiscard]] std::size_t items() const;
  [[nodiscard]] Given item(std::size_t index) const;
};

class KnownFields {
 public:
  // A reply's strings are looked for in `text`.
  KnownFields(const Known& known, std::string_view text);

  // The given value, with a note for each of its fields.
  [[nodiscard]] Filled fill(const Given& given) const;

 private:
  void add_notes(const Given& given, std::size_t base, std::vector<Note>& notes) const;

  const Known& known_;
  std::string_view text_;
  std::map<std::string_view, Note> listed_;  // By pointer, from `fields` and `sources`.
};

}  // namespace offhand::forms
