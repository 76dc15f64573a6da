#include "base/json.h"

#include <algorithm>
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

// The library's own builder searches an ordered object for every key, which is quadratic, and
// copies its members whenever it grows. This one gathers members first and moves them in once.
class Builder {
 public:
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }

  bool key(std::string& name) {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_array() { return add(Json(close().values)); }

  bool end_object() {
    Container members = close();
    refuse_repeats(members.keys);
    Json object = Json::object();
    object.get_ref<Json::object_t&>().reserve(members.keys.size());
    for (std::size_t i = 0; i < members.keys.size(); ++i) {
      append_member(object, std::move(members.keys[i]), std::move(members.values[i]));
    }
    return add(std::move(object));
  }

  static bool parse_error(std::size_t position, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    throw Error(ErrorCode::invalid_request, "bad_json",
                "The JSON is not valid at byte " + std::to_string(position) + ".");
  }

  Json result() { return std::move(open_.front().values.front()); }

 private:
  struct Container {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  static void refuse_repeats(const std::vector<std::string>& keys) {
    std::vector<std::string_view> sorted(keys.begin(), keys.end());
    std::sort(sorted.begin(), sorted.end());
    const auto repeated = std::adjacent_find(sorted.begin(), sorted.end());
    if (repeated == sorted.end()) return;
    throw Error(ErrorCode::invalid_request, "bad_json",
                "The key \"" + std::string(*repeated) + "\" appears twice in one JSON object.");
  }

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (open_.size() > kMaxJsonDepth) {
      throw Error(ErrorCode::invalid_request, "too_deep",
                  "The JSON nests deeper than " + std::to_string(kMaxJsonDepth) + " levels.");
    }
    open_.emplace_back();
    return true;
  }

  Container close() {
    Container last = std::move(open_.back());
    open_.pop_back();
    return last;
  }

  std::vector<Container> open_{1};  // The first entry receives the document.
};

}  // namespace

Json parse_json(std::string_view text) {
  Builder builder;
  using Input = decltype(nlohmann::detail::input_adapter(text));
  nlohmann::detail::parser<Json, Input>(nlohmann::detail::input_adapter(text)).sax_parse(&builder);
  return builder.result();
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

std::string child_pointer(std::string_view pointer, std::string_view key) {
  std::string child = std::string(pointer) + '/';
  for (const char character : key) {
    if (character == '~') {
      child += "~0";
    } else if (character == '/') {
      child += "~1";
    } else {
      child += character;
    }
  }
  return child;
}

}  // namespace offhand
