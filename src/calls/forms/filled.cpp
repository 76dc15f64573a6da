#include "calls/forms/filled.h"

#include <algorithm>
#include <utility>

#include "grammar/references.h"

namespace offhand::forms {
namespace {

void note_known(const Given& given, std::size_t base, const Known& known, std::string_view text,
                std::vector<Note>& notes) {
  const Json& value = *given.value;
  for (std::size_t i = 0; i < given.items(); ++i)
    note_known(given.item(i), base, known, text, notes);
  if (value.is_object()) {
    for (const auto& [key, inner] : value.get_ref<const Json::object_t&>()) {
      note_known({&inner, child_pointer(given.pointer, key)}, base, known, text, notes);
    }
  }
  if (value.is_structured() || value.is_null()) return;
  Note note{given.pointer.substr(base), false, known.confidence};
  const Json* field = grammar::member(known.fields, given.pointer);
  const Json* earlier = field != nullptr ? grammar::member(*field, "confidence") : nullptr;
  if (earlier != nullptr && earlier->is_number())
    note.confidence = static_cast<float>(earlier->get<double>());
  if (known.sources != nullptr) {
    for (const auto& [pointer, confidence, begin, end] : *known.sources) {
      if (pointer == given.pointer) note = {note.pointer, false, confidence, begin, end};
    }
  } else if (known.is_reply && value.is_string()) {
    const auto& string = value.get_ref<const std::string&>();
    note.begin = note.end = text.find(string);
    if (note.begin != text.npos) note.end += string.size();
  }
  notes.push_back(std::move(note));
}

}  // namespace

bool Filled::lacks() const {
  return std::ranges::any_of(notes, &Note::is_missing);
}

float Filled::weight() const {
  float total = 0;
  for (const Note& note : notes) total += note.confidence;
  return total;
}

void Filled::adopt_notes(const Filled& inner, std::string_view key) {
  const std::string prefix = child_pointer("", key);
  for (const Note& note : inner.notes) {
    notes.push_back(note);
    notes.back().pointer.insert(0, prefix);
  }
}

Filled single(Json value, Note note) {
  Filled filled{std::move(value)};
  filled.notes.push_back(std::move(note));
  return filled;
}

Filled lacking() {
  Filled filled;
  filled.notes.push_back({"", true});
  return filled;
}

Filled& least_confident(std::vector<Filled>& parts) {
  Filled* least = nullptr;
  for (Filled& part : parts) {
    if (part.value && (least == nullptr || part.weight() <= least->weight())) least = &part;
  }
  return *least;
}

Given Given::member(std::string_view key) const {
  if (value == nullptr) return {};
  return {grammar::member(*value, key), child_pointer(pointer, key)};
}

std::size_t Given::items() const {
  return value != nullptr && value->is_array() ? value->size() : 0;
}

Given Given::item(std::size_t index) const {
  if (index >= items()) return {};
  return {&(*value)[index], child_pointer(pointer, std::to_string(index))};
}

Filled from_known(const Given& given, const Known& known, std::string_view text) {
  Filled filled{*given.value};
  note_known(given, given.pointer.size(), known, text, filled.notes);
  return filled;
}

}  // namespace offhand::forms
