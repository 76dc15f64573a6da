#include "base/json.h"

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "base/error.h"

template <>
void nlohmann::ordered_json::json_value::destroy(value_t t) {
  if (t == value_t::object) delete object;
  if (t == value_t::array) delete array;
  if (t == value_t::string) delete string;
  if (t == value_t::binary) delete binary;
}

namespace offhand {
namespace {

constexpr std::size_t kMostSearchedMembers = 16;

}  // namespace

Json parse_json(std::string_view text) {
  return read_json(text).finish();
}

Json parse_model_json(std::string_view text, std::string_view file) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    throw bad_model(std::string(file) + " cannot be read. " + error.what());
  }
}

Json& append_member(Json& object, std::string key, Json value) {
  Json::object_t::Container& members = object.get_ref<Json::object_t&>();
  // Keys are const, so a vector that grew by itself would copy every value, however large.
  if (members.size() == members.capacity()) {
    Json::object_t::Container grown;
    grown.reserve(2 * members.size() + 1);
    for (const auto& member : members) grown.emplace_back(member.first, nullptr);
    for (std::size_t i = 0; i < members.size(); ++i) grown[i].second.swap(members[i].second);
    members.swap(grown);
  }
  return members.emplace_back(std::move(key), std::move(value)).second;
}

const Json* find_member(const Json& object, std::string_view key) {
  if (!object.is_object()) return nullptr;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (name == key) return &value;
  }
  return nullptr;
}

const Json* MemberIndex::find(const Json& object, std::string_view key) {
  if (!object.is_object() || object.size() <= kMostSearchedMembers) return find_member(object, key);
  const auto& members = object.get_ref<const Json::object_t&>();
  if (!members_.contains({&object, members.back().first})) {
    for (const auto& [name, value] : members) members_[{&object, name}] = &value;
  }
  const auto found = members_.find({&object, key});
  return found == members_.end() ? nullptr : found->second;
}

std::size_t count_values(const Json& value) {
  std::size_t count = 1;
  if (!value.is_structured()) return count;
  for (const Json& item : value) count += count_values(item);
  return count;
}

std::string json_text(const Json& value) {
  if (value.is_number_unsigned()) return std::to_string(value.get<std::uint64_t>());
  if (value.is_number_integer()) return std::to_string(value.get<std::int64_t>());
  if (value.is_boolean()) return value.get<bool>() ? "true" : "false";
  if (value.is_null()) return "null";
  if (!value.is_number() || !std::isfinite(value.get<double>())) return value.dump();
  std::array<char, 64> text{};
  return {text.data(), nlohmann::detail::to_chars(text.data(), &text.back(), value.get<double>())};
}

std::string child_pointer(std::string_view pointer, std::string_view key) {
  std::string child;
  child.reserve(pointer.size() + 1 + key.size());
  child.append(pointer) += '/';
  for (std::size_t at = 0; (at = key.find_first_of("~/")) != key.npos; key.remove_prefix(at + 1)) {
    child.append(key, 0, at) += key[at] == '~' ? "~0" : "~1";
  }
  child += key;
  return child;
}

}  // namespace offhand
