#include "convert/torch_file.h"

#include <cmath>

#include "weights/element_type.h"

namespace offhand::convert {
namespace {

ZipEntries read_archive(std::string_view file, std::string_view bytes) {
  if (!bytes.starts_with("PK\x03\x04")) {
    refuse_stand_in(file, bytes);
    throw bad_model(std::string(file) +
                    " is not a file from `torch.save` of PyTorch 1.6 or later.");
  }
  return read_zip(file, bytes);
}

const char* element_type_of(std::string_view storage) {
  if (storage == "torch\nFloatStorage") return "F32";
  if (storage == "torch\nHalfStorage") return "F16";
  return storage == "torch\nBFloat16Storage" ? "BF16" : "";
}

bool is_count(const Pickled& value) {
  return value.kind == Pickled::Kind::number && value.number >= 0 && value.number < 0x1p31 &&
         value.number == std::floor(value.number);
}

}  // namespace

TorchFile::TorchFile(std::string_view file, std::string_view bytes)
    : file_(file),
      bytes_(bytes),
      entries_(read_archive(file, bytes)),
      pickle_(file, entry("data.pkl")) {
  for (const auto& [name, contents] : entries_) {
    if (name.ends_with("/byteorder") && contents != "little") {
      throw bad_model(file_ + " was saved on a big-endian machine, which is not supported.");
    }
  }
}

// All entries are in one folder, which is named after the file as it was first saved.
std::string_view TorchFile::entry(const std::string& name) const {
  for (const auto& [path, contents] : entries_) {
    if (path.substr(path.find('/') + 1) == name) return contents;
  }
  throw damaged(file_, "its archive lacks an entry that it needs");
}

SourceTensor TorchFile::tensor(const Pickled& value, const std::string& name) const {
  const bool is_parameter = value.at(0).text == "torch._utils\n_rebuild_parameter";
  const Pickled& call = is_parameter ? value.at(1).at(0) : value;
  // The arguments are the storage, an offset into it, the shape and the strides.
  const Pickled& arguments = call.at(1);
  // ("storage", its class, its entry's name, its device, its length)
  const Pickled& storage = arguments.at(0).at(0);
  const weights::ElementType* type =
      weights::find_element_type(element_type_of(storage.at(1).text));
  const std::size_t dimensions = arguments.at(2).items.size();
  if (call.at(0).text != "torch._utils\n_rebuild_tensor_v2" || type == nullptr ||
      !is_count(arguments.at(1)) || dimensions > kMaxDimensions) {
    throw bad_model(file_ + " lacks " + name + " as a tensor of 16- or 32-bit floats.");
  }
  SourceTensor tensor{name, std::string(type->name), std::vector<std::uint64_t>(dimensions)};
  double count = 1;  // Exact up to any real size, and it cannot wrap around.
  for (std::size_t i = dimensions; i-- > 0;) {
    const Pickled& length = arguments.at(2).at(i);
    if (!is_count(length) || (length.number > 1 && arguments.at(3).at(i).number != count)) {
      throw bad_model("The tensor " + name + " of " + file_ + " is not stored row after row.");
    }
    tensor.shape[i] = static_cast<std::uint64_t>(length.number);
    count *= length.number;
  }
  const std::string_view data = entry("data/" + std::string(storage.at(2).text));
  const double first = arguments.at(1).number;
  if ((first + count) * static_cast<double>(type->bytes) > static_cast<double>(data.size())) {
    throw damaged(file_, "its tensor " + name + " is larger than its storage");
  }
  tensor.offset = (data.data() - bytes_.data()) + type->size_of(static_cast<std::uint64_t>(first));
  return tensor;
}

}  // namespace offhand::convert
