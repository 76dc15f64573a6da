#include "convert/pickle.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

using Kind = Pickled::Kind;

// One byte can make a value, so this bounds the memory. Real files have a few kilobytes.
constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
constexpr std::string_view kOrderedDict = "collections\nOrderedDict";

const Pickled& nothing() {
  static const Pickled none;
  return none;
}

class Reader {
 public:
  Reader(std::string_view file, std::string_view bytes, std::deque<Pickled>& values)
      : file_(file), bytes_(bytes), values_(values) {}

  const Pickled* read() {
    if (bytes_.size() > kMaxBytes) throw damaged(file_, "its pickle is over 1 MiB");
    for (std::uint64_t code = number(1); code != '.'; code = number(1)) {
      if (!read_scalar(code) && !read_container(code) && !read_reference(code)) {
        throw bad_model(std::string(file_) + " has the pickle instruction " + std::to_string(code) +
                        ", which `torch.save` does not write for plain values and tensors.");
      }
    }
    return &top();
  }

 private:
  bool read_scalar(std::uint64_t code) {
    switch (code) {
      case 'N':
        push(Kind::none);
        return true;
      case 0x88:  // NEWTRUE
      case 0x89:  // NEWFALSE
        push(Kind::number).number = code == 0x88 ? 1 : 0;
        return true;
      case 'K':  // BININT1
      case 'M':  // BININT2
        push(Kind::number).number = static_cast<double>(number(code == 'K' ? 1 : 2));
        return true;
      case 'J':  // BININT
        push(Kind::number).number = static_cast<std::int32_t>(number(4));
        return true;
      case 0x8a:  // LONG1. Nothing that is read is this large, so it counts as None.
        take(number(1));
        push(Kind::none);
        return true;
      case 'G':  // BINFLOAT, which is big-endian.
        push(Kind::number).number = std::bit_cast<double>(__builtin_bswap64(number(8)));
        return true;
      case 'X':  // BINUNICODE
        push(Kind::text).text = take(number(4));
        return true;
      default:
        return false;
    }
  }

  bool read_container(std::uint64_t code) {
    switch (code) {
      case '(':
        marks_.push_back(stack_.size());
        return true;
      case '}':
        push(Kind::dictionary);
        return true;
      case ']':
      case ')':
        push(Kind::list);
        return true;
      case 't':  // TUPLE
        gather(Kind::list, count_since_mark());
        return true;
      case 0x85:  // TUPLE1 to TUPLE3
      case 0x86:
      case 0x87:
        gather(Kind::list, code - 0x84);
        return true;
      case 'a':  // APPEND
      case 'e':  // APPENDS
        extend(Kind::list, code == 'a' ? 1 : count_since_mark());
        return true;
      case 's':  // SETITEM
      case 'u':  // SETITEMS
        extend(Kind::dictionary, code == 's' ? 2 : count_since_mark());
        return true;
      default:
        return false;
    }
  }

  bool read_reference(std::uint64_t code) {
    switch (code) {
      case 0x80:  // PROTO
        take(1);
        return true;
      case 'q':  // BINPUT
      case 'r':  // LONG_BINPUT
        remember(number(code == 'q' ? 1 : 4));
        return true;
      case 'h':  // BINGET
      case 'j':  // LONG_BINGET
        recall(number(code == 'h' ? 1 : 4));
        return true;
      case 'c':
        read_global();
        return true;
      case 'R':   // REDUCE
      case 0x81:  // NEWOBJ
        gather(Kind::call, 2);
        if (top().at(0).text == kOrderedDict) top() = {Kind::dictionary, 0, {}, {}};
        return true;
      case 'b':  // BUILD, which gives a state dictionary its `_metadata`.
        pop(1);
        return true;
      case 'Q':  // BINPERSID
        gather(Kind::stored, 1);
        return true;
      default:
        return false;
    }
  }

  void read_global() {
    const std::size_t end = bytes_.find('\n', bytes_.find('\n') + 1);
    const std::string_view name = take(end);
    take(1);
    const bool is_expected = name == kOrderedDict || name == "__builtin__\nset" ||
                             name.starts_with("torch\n") || name.starts_with("torch._utils\n") ||
                             name.starts_with("torch.torch_version\n");
    if (!is_expected) {
      std::string shown(name.substr(0, 80));
      std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '.');
      throw bad_model(
          std::string(file_) + " asks Python for " + shown +
          ". Offhand runs nothing from a file, and reads only plain values and tensors.");
    }
    push(Kind::global).text = name;
  }

  [[nodiscard]] Error garbled() const { return damaged(file_, "its pickle is garbled"); }

  std::string_view take(std::uint64_t count) {
    if (count > bytes_.size()) throw garbled();
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  std::uint64_t number(std::size_t width) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(width).data(), width);
    return value;
  }

  Pickled& push(Kind kind) {
    stack_.push_back(&values_.emplace_back());
    top().kind = kind;
    return top();
  }

  Pickled& top() {
    if (stack_.empty()) throw garbled();
    return *stack_.back();
  }

  std::vector<const Pickled*> pop(std::size_t count) {
    if (count > stack_.size()) throw garbled();
    std::vector<const Pickled*> items(stack_.end() - static_cast<std::ptrdiff_t>(count),
                                      stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::size_t count_since_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) throw garbled();
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  void gather(Kind kind, std::size_t count) {
    std::vector<const Pickled*> items = pop(count);
    push(kind).items = std::move(items);
  }

  void extend(Kind kind, std::size_t count) {
    const std::vector<const Pickled*> items = pop(count);
    if (top().kind != kind || (kind == Kind::dictionary && count % 2 != 0)) throw garbled();
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void remember(std::uint64_t slot) { memo_[slot] = &top(); }

  void recall(std::uint64_t slot) {
    const auto found = memo_.find(slot);
    if (found == memo_.end()) throw garbled();
    stack_.push_back(found->second);
  }

  std::string_view file_;
  std::string_view bytes_;
  std::deque<Pickled>& values_;
  std::vector<Pickled*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, Pickled*> memo_;
};

}  // namespace

const Pickled& Pickled::operator[](std::string_view key) const {
  for (std::size_t i = 0; kind == Kind::dictionary && i < items.size(); i += 2) {
    if (items[i]->kind == Kind::text && items[i]->text == key) return *items[i + 1];
  }
  return nothing();
}

const Pickled& Pickled::at(std::size_t index) const {
  return index < items.size() ? *items[index] : nothing();
}

Pickle::Pickle(std::string_view file, std::string_view bytes)
    : root_(Reader(file, bytes, values_).read()) {}

}  // namespace offhand::convert
