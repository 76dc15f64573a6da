#include "convert/safetensors.h"

#include <algorithm>
#include <cstring>

#include "base/json.h"
#include "weights/element_type.h"

namespace offhand::convert {
namespace {

constexpr std::size_t kLengthBytes = 8;

bool has_counts(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  return list != entry.end() && list->is_array() && list->size() <= kMaxDimensions &&
         std::all_of(list->begin(), list->end(), [](const Json& count) {
           return count.is_number_unsigned() && count.get<std::uint64_t>() >> 53 == 0;
         });
}

SourceTensor read_entry(std::string_view file, const std::string& name, const Json& entry,
                        std::uint64_t data_start) {
  if (!has_counts(entry, "shape") || !has_counts(entry, "data_offsets") ||
      entry["data_offsets"].size() != 2 || !entry.contains("dtype") ||
      !entry["dtype"].is_string()) {
    throw damaged(file, "tensor " + name + " lacks a valid dtype, shape or data_offsets");
  }
  const auto begin = entry["data_offsets"][0].get<std::uint64_t>();
  const auto end = entry["data_offsets"][1].get<std::uint64_t>();
  SourceTensor tensor{name, entry["dtype"].get<std::string>(), {}, data_start + begin};
  double count = 1;  // Exact up to any real size, and it cannot wrap around.
  for (const Json& length : entry["shape"]) {
    count *= static_cast<double>(tensor.shape.emplace_back(length.get<std::uint64_t>()));
  }
  const weights::ElementType* type = weights::find_element_type(tensor.type);
  if (end < begin || (type != nullptr && count * type->bytes != static_cast<double>(end - begin))) {
    throw damaged(file, "the shape of tensor " + name + " does not match its size in bytes");
  }
  return tensor;
}

}  // namespace

std::vector<SourceTensor> read_safetensors_header(std::string_view file, std::string_view start) {
  if (start.size() <= kLengthBytes) throw NeedBytes{kLengthBytes + 1};
  if (start[kLengthBytes] != '{') {
    throw bad_model(std::string(file) + " is not a safetensors, GGUF or .cact file.");
  }
  std::uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (length > kMaxHeaderBytes) {
    throw damaged(file, "its header claims to be " + std::to_string(length) + " bytes long");
  }
  const std::uint64_t data_start = kLengthBytes + length;
  if (start.size() < data_start) throw NeedBytes{data_start};

  const Json header =
      parse_model_json(start.substr(kLengthBytes, length), "The header of " + std::string(file));
  if (header.size() > kMaxTensors) {
    throw damaged(file, "it lists more than " + std::to_string(kMaxTensors) + " tensors");
  }
  std::vector<SourceTensor> tensors;
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name != "__metadata__") tensors.push_back(read_entry(file, name, entry, data_start));
  }
  return tensors;
}

}  // namespace offhand::convert
