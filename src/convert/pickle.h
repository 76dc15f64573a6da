#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace offhand::convert {

// A value of a pickle. A call is only written down: nothing is imported or run.
struct Pickled {
  enum class Kind : std::uint8_t { none, number, text, list, dictionary, global, call, stored };

  Kind kind = Kind::none;
  double number = 0;      // A boolean is 0 or 1.
  std::string_view text;  // For a global, its module, a newline and its name.
  // A list's or a tuple's items; a dictionary's keys and values in turn; a call's global and then
  // its arguments; or the tuple that names something stored outside the pickle.
  std::vector<const Pickled*> items;

  // A dictionary's value, or a list's item. None if there is no such thing.
  [[nodiscard]] const Pickled& operator[](std::string_view key) const;
  [[nodiscard]] const Pickled& at(std::size_t index) const;
};

// The part of pickle protocol 2 that `torch.save` writes for plain values and tensors. Values
// point into `bytes`, and may hold each other in a circle, so they must not be walked blindly.
class Pickle {
 public:
  // Throws `bad_model` on any other instruction, or a global that such a file does not need.
  Pickle(std::string_view file, std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  [[nodiscard]] const Pickled& root() const { return *root_; }

 private:
  std::deque<Pickled> values_;
  const Pickled* root_;
};

}  // namespace offhand::convert
