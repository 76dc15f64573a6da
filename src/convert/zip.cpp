#include "convert/zip.h"

#include <cstdint>
#include <cstring>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

class Archive {
 public:
  Archive(std::string_view file, std::string_view bytes) : file_(file), bytes_(bytes) {}

  [[nodiscard]] std::string_view slice(std::uint64_t at, std::uint64_t length) const {
    if (at + length > bytes_.size()) throw damaged(file_, "its archive points past its end");
    return bytes_.substr(at, length);
  }

  [[nodiscard]] std::uint64_t number(std::uint64_t at, std::size_t width) const {
    std::uint64_t value = 0;
    std::memcpy(&value, slice(at, width).data(), width);
    return value;
  }

  void expect(std::uint64_t at, std::string_view signature) const {
    if (slice(at, signature.size()) != signature) throw damaged(file_, "its archive is garbled");
  }

 private:
  std::string_view file_;
  std::string_view bytes_;
};

std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  return ~crc;
}

}  // namespace

ZipEntries read_zip(std::string_view file, std::string_view archive) {
  const Archive zip(file, archive);
  const std::size_t end = archive.rfind("PK\x05\x06");
  if (end == std::string_view::npos)
    throw damaged(file, "its archive has no end. It may be cut short");
  ZipEntries entries;
  std::uint64_t total = 0;
  std::uint64_t record = zip.number(end + 16, 4);
  for (std::uint64_t left = zip.number(end + 10, 2); left > 0; --left) {
    zip.expect(record, "PK\x01\x02");
    if (zip.number(record + 10, 2) != 0) {
      throw bad_model(std::string(file) + " has been compressed. Use the file that PyTorch saved.");
    }
    const std::string_view name = zip.slice(record + 46, zip.number(record + 28, 2));
    const std::uint64_t local = zip.number(record + 42, 4);
    zip.expect(local, "PK\x03\x04");
    const std::string_view contents =
        zip.slice(local + 30 + zip.number(local + 26, 2) + zip.number(local + 28, 2),
                  zip.number(record + 24, 4));
    total += contents.size();
    if (total > archive.size() || !entries.emplace(name, contents).second) {
      throw damaged(file, "the entries of its archive overlap");
    }
    // PyTorch can be told to leave the checksums out.
    const std::uint64_t checksum = zip.number(record + 16, 4);
    if (checksum != 0 && checksum != crc32(contents)) throw damaged(file, "a checksum is wrong");
    record += 46 + name.size() + zip.number(record + 30, 2) + zip.number(record + 32, 2);
  }
  return entries;
}

}  // namespace offhand::convert
