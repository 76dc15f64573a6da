#include "convert/gguf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

namespace offhand::convert {
namespace {

enum class ValueType : std::uint32_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  boolean,
  string,
  array,
  u64,
  i64,
  f64,
};

constexpr std::uint64_t kMaxKeys = 4096;
constexpr std::uint64_t kMaxListLength = std::uint64_t{1} << 21;
constexpr int kMaxListDepth = 4;

// By ggml's number for them. Those that `find_element_type` lacks are here to be named in errors.
constexpr auto kTensorTypes = std::to_array<std::string_view>({
    "F32",     "F16",    "Q4_0",    "Q4_1",  "Q4_2",   "Q4_3",  "Q5_0",  "Q5_1",
    "Q8_0",    "Q8_1",   "Q2_K",    "Q3_K",  "Q4_K",   "Q5_K",  "Q6_K",  "Q8_K",
    "IQ2_XXS", "IQ2_XS", "IQ3_XXS", "IQ1_S", "IQ4_NL", "IQ3_S", "IQ2_S", "IQ4_XS",
    "I8",      "I16",    "I32",     "I64",   "F64",    "IQ1_M", "BF16",
});

class Cursor {
 public:
  Cursor(std::string_view file, std::string_view bytes) : file_(file), bytes_(bytes) {}

  [[nodiscard]] std::size_t position() const { return position_; }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::uint64_t read_count(std::uint64_t limit, const char* of_what) {
    const auto count = read<std::uint64_t>();
    if (count > limit) {
      throw damaged(file_, "its header claims " + std::to_string(count) + " " + of_what);
    }
    return count;
  }

  std::string_view read_text() { return take(read_count(kMaxHeaderBytes, "bytes for one text")); }

  // Reads nothing if `type` is not a number's.
  std::optional<double> read_number(ValueType type) {
    switch (type) {
      case ValueType::u8:
      case ValueType::boolean:
        return read<std::uint8_t>();
      case ValueType::i8:
        return read<std::int8_t>();
      case ValueType::u16:
        return read<std::uint16_t>();
      case ValueType::i16:
        return read<std::int16_t>();
      case ValueType::u32:
        return read<std::uint32_t>();
      case ValueType::i32:
        return read<std::int32_t>();
      case ValueType::f32:
        return read<float>();
      case ValueType::u64:
        return static_cast<double>(read<std::uint64_t>());
      case ValueType::i64:
        return static_cast<double>(read<std::int64_t>());
      case ValueType::f64:
        return read<double>();
      default:
        return std::nullopt;
    }
  }

  void skip_value(ValueType type, int depth = 0) {
    if (type == ValueType::string) {
      read_text();
    } else if (type == ValueType::array && depth < kMaxListDepth) {
      const auto item_type = read<ValueType>();
      const std::uint64_t length = read_count(kMaxListLength, "items for one list");
      for (std::uint64_t i = 0; i < length; ++i) skip_value(item_type, depth + 1);
    } else if (!read_number(type)) {
      throw damaged(file_, "its header holds a value of an unknown type");
    }
  }

  // Names appear in messages and in JSON, and the format makes them ASCII.
  std::string read_name() {
    const std::string_view name = read_text();
    if (name.size() > 1024 || !is_plain(name))
      throw damaged(file_, "its header holds a garbled name");
    return std::string(name);
  }

 private:
  static bool is_plain(std::string_view name) {
    return std::all_of(name.begin(), name.end(), [](char c) { return c >= ' ' && c <= '~'; });
  }

  std::string_view take(std::uint64_t count) {
    const std::uint64_t end = position_ + count;
    if (end > kMaxHeaderBytes) {
      throw damaged(file_, "its header is over " + std::to_string(kMaxHeaderBytes >> 20) + " MiB");
    }
    if (end > bytes_.size()) throw NeedBytes{end};
    const std::string_view taken = bytes_.substr(position_, count);
    position_ = end;
    return taken;
  }

  std::string_view file_;
  std::string_view bytes_;
  std::size_t position_ = 0;
};

SourceTensor read_tensor(std::string_view file, Cursor& cursor) {
  SourceTensor tensor;
  tensor.name = cursor.read_name();
  const auto dimensions = cursor.read<std::uint32_t>();
  if (dimensions > kMaxDimensions) {
    throw damaged(file, "tensor " + tensor.name + " has too many dimensions");
  }
  for (std::uint32_t i = 0; i < dimensions; ++i) {
    tensor.shape.insert(tensor.shape.begin(), cursor.read<std::uint64_t>());
  }
  const auto type = cursor.read<std::uint32_t>();
  tensor.type =
      type < kTensorTypes.size() ? std::string(kTensorTypes[type]) : "type " + std::to_string(type);
  tensor.offset = cursor.read_count(std::uint64_t{1} << 53, "bytes before a tensor");
  return tensor;
}

}  // namespace

GgufHeader::GgufHeader(std::string_view file, std::string_view start) : file_(file) {
  Cursor cursor(file, start);
  cursor.read<std::uint32_t>();  // "GGUF"
  const auto version = cursor.read<std::uint32_t>();
  if (version != 2 && version != 3) {
    throw bad_model(file_ + " is GGUF version " + std::to_string(version) +
                    ". Offhand reads versions 2 and 3, little-endian.");
  }
  const std::uint64_t tensor_count = cursor.read_count(kMaxTensors, "tensors");
  const std::uint64_t key_count = cursor.read_count(kMaxKeys, "metadata keys");
  for (std::uint64_t i = 0; i < key_count; ++i) {
    const std::string key = cursor.read_name();
    const std::size_t begin = cursor.position();
    cursor.skip_value(cursor.read<ValueType>());
    if (!values_.emplace(key, start.substr(begin, cursor.position() - begin)).second) {
      throw damaged(file, "its key " + key + " appears twice");
    }
  }
  for (std::uint64_t i = 0; i < tensor_count; ++i) tensors_.push_back(read_tensor(file, cursor));

  const std::uint64_t alignment = count("general.alignment", 32);
  if (!std::has_single_bit(alignment)) throw damaged(file, "its alignment is not a power of two");
  const std::uint64_t data_start = (cursor.position() + alignment - 1) / alignment * alignment;
  for (SourceTensor& tensor : tensors_) tensor.offset += data_start;
}

bool GgufHeader::has_tensor(std::string_view name) const {
  return std::ranges::find(tensors_, name, &SourceTensor::name) != tensors_.end();
}

std::uint64_t GgufHeader::rows_of(const std::string& name) const {
  const auto found = std::ranges::find(tensors_, name, &SourceTensor::name);
  if (found == tensors_.end() || found->shape.empty()) {
    throw bad_model(file_ + " lacks the tensor " + name + ".");
  }
  return found->shape.front();
}

std::vector<std::string> GgufHeader::keys_under(const std::string& prefix) const {
  std::vector<std::string> rests;
  for (const auto& [key, bytes] : values_) {
    if (key.starts_with(prefix)) rests.push_back(key.substr(prefix.size()));
  }
  return rests;
}

std::string_view GgufHeader::value(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw bad_model(file_ + " lacks the metadata key " + key + ".");
  return found->second;
}

Error GgufHeader::wrong_type(const std::string& key) const {
  return damaged(file_, "its " + key + " is not of the type that GGUF prescribes");
}

double GgufHeader::number(const std::string& key) const {
  Cursor cursor(file_, value(key));
  const std::optional<double> found = cursor.read_number(cursor.read<ValueType>());
  if (!found || !std::isfinite(*found)) throw wrong_type(key);
  return *found;
}

double GgufHeader::number(const std::string& key, double fallback) const {
  return has(key) ? number(key) : fallback;
}

std::uint32_t GgufHeader::as_count(const std::string& key, double found) const {
  if (found < 0 || found > UINT32_MAX || found != std::floor(found)) throw wrong_type(key);
  return static_cast<std::uint32_t>(found);
}

std::uint32_t GgufHeader::count(const std::string& key) const {
  return as_count(key, number(key));
}

std::uint32_t GgufHeader::count(const std::string& key, std::uint32_t fallback) const {
  return has(key) ? count(key) : fallback;
}

std::vector<double> GgufHeader::per_layer(const std::string& key) const {
  if (Cursor(file_, value(key)).read<ValueType>() != ValueType::array) return {number(key)};
  std::vector<double> sizes = numbers(key);
  if (sizes.empty()) throw wrong_type(key);
  return sizes;
}

std::uint32_t GgufHeader::first(const std::string& key) const {
  return as_count(key, per_layer(key).front());
}

std::uint32_t GgufHeader::largest(const std::string& key) const {
  return as_count(key, std::ranges::max(per_layer(key)));
}

std::string GgufHeader::text(const std::string& key, const std::string& fallback) const {
  return has(key) ? text(key) : fallback;
}

std::string GgufHeader::text(const std::string& key) const {
  Cursor cursor(file_, value(key));
  if (cursor.read<ValueType>() != ValueType::string) throw wrong_type(key);
  return std::string(cursor.read_text());
}

std::vector<std::string_view> GgufHeader::texts(const std::string& key) const {
  Cursor cursor(file_, value(key));
  if (cursor.read<ValueType>() != ValueType::array ||
      cursor.read<ValueType>() != ValueType::string) {
    throw wrong_type(key);
  }
  std::vector<std::string_view> items(cursor.read<std::uint64_t>());
  for (std::string_view& item : items) item = cursor.read_text();
  return items;
}

std::vector<double> GgufHeader::numbers(const std::string& key) const {
  Cursor cursor(file_, value(key));
  if (cursor.read<ValueType>() != ValueType::array) throw wrong_type(key);
  const auto type = cursor.read<ValueType>();
  std::vector<double> items(cursor.read<std::uint64_t>());
  for (double& item : items) {
    const std::optional<double> found = cursor.read_number(type);
    if (!found) throw wrong_type(key);
    item = *found;
  }
  return items;
}

}  // namespace offhand::convert
