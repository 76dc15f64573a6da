#include "calls/forms/filled.h"

#include <algorithm>
#include <utility>

namespace offhand::forms {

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
  for (const Dropped& loss : inner.dropped) {
    dropped.push_back(loss);
    dropped.back().pointer.insert(0, prefix);
  }
}

void Filled::replace(Filled other) {
  value = std::move(other.value);
  notes = std::move(other.notes);
}

void Filled::drop(Dropped::Reason reason) {
  std::size_t count = 1;
  if (value && value->is_array()) {
    count = value->size();
    for (const Dropped& loss : dropped) count += loss.pointer.empty() ? loss.count : 0;
  }
  *this = {{}, {}, {{"", count, reason}}};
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

Given Given::member(std::string_view key, MemberIndex& index) const {
  if (value == nullptr) return {};
  return {index.find(*value, key), child_pointer(pointer, key)};
}

std::size_t Given::items() const {
  return value != nullptr && value->is_array() ? value->size() : 0;
}

Given Given::item(std::size_t index) const {
  if (index >= items()) return {};
  return {&(*value)[index], child_pointer(pointer, std::to_string(index))};
}

KnownFields::KnownFields(const Known& known, std::string_view text) : known_(known), text_(text) {
  if (known.fields.is_object()) {
    for (const auto& [pointer, field] : known.fields.get_ref<const Json::object_t&>()) {
      const Json* confidence = find_member(field, "confidence");
      if (confidence != nullptr && confidence->is_number())
        listed_[pointer] = {"", false, static_cast<float>(confidence->get<double>())};
    }
  }
  if (known.sources == nullptr) return;
  for (const Source& source : *known.sources) {
    listed_[source.pointer] = {"", false, source.confidence, source.begin, source.end};
  }
}

Filled KnownFields::fill(const Given& given) const {
  Filled filled{*given.value};
  add_notes(given, given.pointer.size(), filled.notes);
  return filled;
}

void KnownFields::add_notes(const Given& given, std::size_t base, std::vector<Note>& notes) const {
  const Json& value = *given.value;
  for (std::size_t i = 0; i < given.items(); ++i) add_notes(given.item(i), base, notes);
  if (value.is_object()) {
    for (const auto& [key, inner] : value.get_ref<const Json::object_t&>()) {
      add_notes({&inner, child_pointer(given.pointer, key)}, base, notes);
    }
  }
  if (value.is_structured() || value.is_null()) return;
  const auto listed = listed_.find(given.pointer);
  Note note = listed != listed_.end() ? listed->second : Note{"", false, known_.confidence};
  note.pointer = given.pointer.substr(base);
  if (known_.sources == nullptr && known_.is_reply && value.is_string()) {
    const auto& string = value.get_ref<const std::string&>();
    note.begin = note.end = text_.find(string);
    if (note.begin != text_.npos) note.end += string.size();
  }
  notes.push_back(std::move(note));
}

}  // namespace offhand::forms
