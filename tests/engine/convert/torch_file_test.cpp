// Files that PyTorch itself saved are read in tests/parity.
#include "convert/torch_file.h"

#include <doctest/doctest.h>

#include "model_files.h"

using namespace offhand;
using namespace offhand::test;
using namespace std::string_literals;
using doctest::Contains;
using doctest::String;

namespace {

std::string number(std::size_t value, std::size_t width) {
  return bytes_of<std::uint64_t>(value).substr(0, width);
}

std::string archive(const std::string& pickle, std::uint32_t checksum = 0) {
  const std::vector<std::pair<std::string, std::string>> entries = {
      {"head/data.pkl", pickle}, {"head/data/0", counting_floats(8)}};
  std::string body;
  std::string directory;
  for (const auto& [name, contents] : entries) {
    const std::string fields = number(checksum, 4) + number(contents.size(), 4) +
                               number(contents.size(), 4) + number(name.size(), 2) + number(0, 2);
    directory.append("PK\x01\x02").append(12, 0).append(fields).append(10, 0);
    directory.append(number(body.size(), 4)).append(name);
    body.append("PK\x03\x04").append(10, 0).append(fields).append(name).append(contents);
  }
  return body + directory + "PK\x05\x06" + number(0, 6) + number(entries.size(), 2) +
         number(directory.size(), 4) + number(body.size(), 4) + number(0, 2);
}

std::string text(const std::string& value) {
  return "X" + number(value.size(), 4) + value;
}

std::string small(std::size_t value) {
  return "K" + number(value, 1);
}

// {"w": a tensor of `rows` by 3 floats}
std::string one_tensor(std::size_t offset, std::size_t rows, std::size_t row_stride = 3) {
  const std::string storage =
      "(" + text("storage") + "ctorch\nFloatStorage\n" + text("0") + text("cpu") + small(8) + "tQ";
  return "\x80\x02}" + text("w") + "ctorch._utils\n_rebuild_tensor_v2\n(" + storage +
         small(offset) + small(rows) + small(3) + "\x86" + small(row_stride) + small(1) +
         "\x86\x89" + "ccollections\nOrderedDict\n)RtRs.";
}

String why_not_read(const std::string& bytes) {
  try {
    const convert::TorchFile file("head.pt", bytes);
    static_cast<void>(file.tensor(file.root()["w"], "w"));
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("a tensor is found where it lies in its storage") {
  const std::string bytes = archive(one_tensor(2, 2));
  const convert::TorchFile file("head.pt", bytes);
  const convert::SourceTensor tensor = file.tensor(file.root()["w"], "w");
  CHECK(tensor.shape == std::vector<std::uint64_t>{2, 3});
  CHECK(bytes.substr(tensor.offset, 24) == counting_floats(6, 2));
}

TEST_CASE("a tensor that is missing, strided or beyond its storage is refused") {
  CHECK(why_not_read(archive("}.")) == Contains("lacks w"));
  CHECK(why_not_read(archive(one_tensor(0, 2, 4))) == Contains("row after row"));
  CHECK(why_not_read(archive(one_tensor(3, 2))) == Contains("larger than its storage"));
}

TEST_CASE("a pickle that would run code is refused by name") {
  CHECK(why_not_read(archive("cbuiltins\nprint\n" + text("hello") + "\x85R.")) ==
        Contains("builtins.print"));
  CHECK(why_not_read(archive("(ibuiltins\nprint\n.")) == Contains("instruction 105"));
}

TEST_CASE("values that hold themselves are harmless") {
  CHECK(why_not_read(archive("}q\x01"s + text("w") + "h\x01s.")) == Contains("lacks w"));
}

TEST_CASE("a damaged file is refused, wherever it is cut") {
  const std::string pickle = one_tensor(0, 2);
  const std::string bytes = archive(pickle);
  REQUIRE(why_not_read(bytes) == "accepted");
  CHECK(why_not_read(archive(pickle, 1)) == Contains("checksum"));
  CHECK(why_not_read(pickle) == Contains("PyTorch 1.6"));
  CHECK(why_not_read("version https://git-lfs") == Contains("LFS"));
  for (std::size_t length = 0; length < pickle.size(); ++length) {
    CHECK(why_not_read(archive(pickle.substr(0, length))) == Contains("garbled"));
  }
  // The last two bytes are the length of a comment.
  for (std::size_t length = 4; length < bytes.size() - 2; ++length) {
    CHECK(why_not_read(bytes.substr(0, length)) == Contains("damaged"));
  }
}
