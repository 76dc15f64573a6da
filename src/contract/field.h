#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/json.h"

namespace offhand::contract {

// Gathers a request's bad fields, so that one error can name them all.
class Problems {
 public:
  void add(const std::string& pointer, std::string_view message);
  [[nodiscard]] bool full() const;
  void throw_if_any();

 private:
  std::vector<FieldProblem> listed_;
  std::size_t count_ = 0;
};

using Names = std::initializer_list<std::string_view>;

// A place in a request. A reader that finds the wrong thing there records the problem and gives
// nothing, so that reading goes on. Null counts as absent, as many clients write it so.
class Field {
 public:
  Field(const Json& request, Problems& problems) : value_(&request), problems_(&problems) {}

  [[nodiscard]] bool given() const { return value_ != nullptr && !value_->is_null(); }
  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] Field operator[](std::string_view key) const;

  void fail(std::string_view message) const { problems_->add(pointer_, message); }

  // Returns `given()`. When it is false, the message goes on to say `what` belongs here.
  bool require(std::string_view what) const;

  bool is_object() const;
  std::vector<Field> items(std::size_t least, std::size_t most, std::string_view noun) const;
  std::vector<Field> members(std::size_t least, std::size_t most, std::string_view noun) const;

  std::optional<std::string> text() const;
  Task<std::optional<std::string>> content() const;
  std::optional<bool> boolean() const;
  std::optional<double> number(double least, double most) const;
  std::optional<std::uint32_t> integer(std::uint32_t least, std::uint32_t most) const;

  // A required string that is neither blank nor huge.
  std::optional<std::string> name() const;
  // Holds `name`, which is this field's key or its text, to the same rules.
  bool check_name(std::string_view name) const;

  // Refuses every other member.
  void allow_only(Names known) const;
  // Refuses only members that look like a slip for one of these, since clients add their own.
  void refuse_misspellings(Names known) const;

 private:
  Field(const Field& parent, std::string_view key, const Json* value);

  bool holds(std::size_t least, std::size_t most, std::string_view noun) const;
  void check_members(Names known, bool allow_others) const;

  const Json* value_;
  Problems* problems_;
  std::string key_;
  std::string pointer_;
};

}  // namespace offhand::contract
