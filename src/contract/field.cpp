#include "contract/field.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "contract/content.h"
#include "contract/limits.h"

namespace offhand::contract {
namespace {

constexpr std::size_t kProblemsInMessage = 5;

// Every field below a key repeats it in its pointer, so an overlong one, itself refused, is cut.
std::string_view clip_key(std::string_view key) {
  if (key.size() <= kMaxNameBytes) return key;
  std::size_t end = kMaxNameBytes;
  while (end > 0 && (static_cast<unsigned char>(key[end]) & 0xC0) == 0x80) --end;
  return key.substr(0, end);
}

bool nests_within(const Json& value, std::size_t depth) {
  if (!value.is_structured()) return true;
  return depth > 0 && std::all_of(value.begin(), value.end(),
                                  [&](const Json& item) { return nests_within(item, depth - 1); });
}

std::string fold(std::string_view name) {
  std::string folded;
  for (const char letter : name) {
    if (letter == '_' || letter == '-' || letter == ' ') continue;
    folded += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return folded;
}

// One letter added, dropped or changed, or two swapped.
bool one_slip_apart(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty() && left.front() == right.front()) {
    left.remove_prefix(1);
    right.remove_prefix(1);
  }
  while (!left.empty() && !right.empty() && left.back() == right.back()) {
    left.remove_suffix(1);
    right.remove_suffix(1);
  }
  if (left.size() <= 1 && right.size() <= 1) return true;
  return left.size() == 2 && right.size() == 2 && left[0] == right[1] && left[1] == right[0];
}

std::optional<std::string_view> likely_meant(std::string_view key, Names known) {
  const std::string folded = fold(key);
  for (const std::string_view name : known) {
    if (folded == fold(name)) return name;
  }
  for (const std::string_view name : known) {
    // Too many real words are one letter away from a name as short as "id".
    if (name.size() > 3 && one_slip_apart(folded, fold(name))) return name;
  }
  return std::nullopt;
}

std::string figure(double value) {
  return value == std::floor(value) ? std::to_string(static_cast<std::int64_t>(value))
                                    : Json(value).dump();
}

}  // namespace

void Problems::add(const std::string& pointer, std::string_view message) {
  ++count_;
  if (!full()) listed_.push_back({pointer, std::string(message)});
}

bool Problems::full() const {
  return listed_.size() == kMaxListedProblems;
}

void Problems::throw_if_any() {
  if (count_ == 0) return;
  std::string message = "The request is not valid.";
  const std::size_t shown = std::min(count_, kProblemsInMessage);
  for (std::size_t i = 0; i < shown; ++i) {
    const auto& [pointer, problem] = listed_[i];
    message += " " + (pointer.empty() ? problem : pointer + ": " + problem);
  }
  if (count_ > shown) message += " And " + std::to_string(count_ - shown) + " more.";
  throw Error(ErrorCode::invalid_request, "bad_fields", message, std::move(listed_))
      .with("problems", count_);
}

Field::Field(const Field& parent, std::string_view key, const Json* value)
    : value_(value),
      problems_(parent.problems_),
      key_(key),
      pointer_(child_pointer(parent.pointer_, clip_key(key))) {}

Field Field::operator[](std::string_view key) const {
  if (given() && value_->is_object()) {
    for (const auto& [name, value] : value_->get_ref<const Json::object_t&>()) {
      if (name == key) return {*this, key, &value};
    }
  }
  return {*this, key, nullptr};
}

bool Field::require(std::string_view what) const {
  if (!given()) fail("This is required: " + std::string(what) + ".");
  return given();
}

bool Field::is_object() const {
  if (given() && !value_->is_object()) fail("This must be an object.");
  return given() && value_->is_object();
}

bool Field::holds(std::size_t least, std::size_t most, std::string_view noun) const {
  if (value_->size() >= least && value_->size() <= most) return true;
  fail("Give " + std::to_string(least) + " to " + std::to_string(most) + " " + std::string(noun) +
       ", not " + std::to_string(value_->size()) + ".");
  return false;
}

std::vector<Field> Field::items(std::size_t least, std::size_t most, std::string_view noun) const {
  std::vector<Field> items;
  if (!given()) return items;
  if (!value_->is_array()) {
    fail("This must be an array of " + std::string(noun) + ".");
  } else if (holds(least, most, noun) || value_->size() < least) {
    for (const Json& item : *value_) items.push_back({*this, std::to_string(items.size()), &item});
  }
  return items;
}

std::vector<Field> Field::members(std::size_t least, std::size_t most,
                                  std::string_view noun) const {
  std::vector<Field> members;
  if (!is_object() || !holds(least, most, noun)) return members;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    members.push_back({*this, key, &value});
  }
  return members;
}

std::optional<std::string> Field::text() const {
  if (!given()) return std::nullopt;
  if (value_->is_string()) return value_->get_ref<const std::string&>();
  fail("This must be a string.");
  return std::nullopt;
}

Task<std::optional<std::string>> Field::content() const {
  if (!given()) co_return std::nullopt;
  if (!value_->is_string() && !value_->is_structured()) {
    fail("This must be a string, an object or an array.");
  } else if (!nests_within(*value_, kMaxContentDepth)) {
    fail("This nests deeper than " + std::to_string(kMaxContentDepth) + " levels.");
  } else {
    co_return co_await render_content(*value_);
  }
  co_return std::nullopt;
}

std::optional<bool> Field::boolean() const {
  if (!given()) return std::nullopt;
  if (value_->is_boolean()) return value_->get<bool>();
  fail("This must be true or false.");
  return std::nullopt;
}

std::optional<double> Field::number(double least, double most) const {
  if (!given()) return std::nullopt;
  if (value_->is_number()) {
    const auto value = value_->get<double>();
    if (value >= least && value <= most) return value;
  }
  fail("This must be a number from " + figure(least) + " to " + figure(most) + ".");
  return std::nullopt;
}

std::optional<std::uint32_t> Field::integer(std::uint32_t least, std::uint32_t most) const {
  if (!given()) return std::nullopt;
  if (value_->is_number()) {
    const auto value = value_->get<double>();
    if (value >= least && value <= most && value == std::floor(value)) {
      return static_cast<std::uint32_t>(value);
    }
  }
  fail("This must be a whole number from " + figure(least) + " to " + figure(most) + ".");
  return std::nullopt;
}

std::optional<std::string> Field::name() const {
  if (!require("a string")) return std::nullopt;
  std::optional<std::string> name = text();
  return name && check_name(*name) ? name : std::nullopt;
}

bool Field::check_name(std::string_view name) const {
  if (name.size() > kMaxNameBytes) {
    fail("This name is longer than " + std::to_string(kMaxNameBytes) + " bytes.");
  } else if (is_blank(name)) {
    fail("This name is blank.");
  } else {
    return true;
  }
  return false;
}

void Field::allow_only(Names known) const {
  check_members(known, false);
}

void Field::refuse_misspellings(Names known) const {
  check_members(known, true);
}

void Field::check_members(Names known, bool allow_others) const {
  if (!holds(0, kMaxFields, "fields")) return;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    if (problems_->full()) return;
    if (value.is_null() || std::find(known.begin(), known.end(), key) != known.end()) continue;
    if (const auto meant = likely_meant(key, known)) {
      Field(*this, key, &value).fail("Unknown field. Did you mean `" + std::string(*meant) + "`?");
    } else if (!allow_others) {
      std::string list;
      for (const std::string_view name : known) list.append(list.empty() ? "" : ", ").append(name);
      Field(*this, key, &value).fail("Unknown field. The fields here are " + list + ".");
    }
  }
}

}  // namespace offhand::contract
