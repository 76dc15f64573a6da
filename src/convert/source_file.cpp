#include "convert/source_file.h"

namespace offhand::convert {
namespace {

bool is_web_page(std::string_view start) {
  std::string text(start.substr(0, 256));
  for (char& character : text) {
    if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
  }
  text.erase(0, text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"));
  return text.starts_with("<!doctype") || text.starts_with("<html") || text.starts_with("<?xml");
}

}  // namespace

void refuse_stand_in(std::string_view file, std::string_view start) {
  const std::string name(file);
  if (start.empty()) throw bad_model(name + " is empty. Download it again.");
  if (start.starts_with("version https://git-lfs")) {
    throw bad_model(name + " is a Git LFS pointer, not the file itself. Run `git lfs pull`.");
  }
  if (is_web_page(start)) {
    throw bad_model(name + " is a web page (HTML), not a model file. Check its address.");
  }
  if (start.starts_with("PK\x03\x04")) {
    throw bad_model(name +
                    " is a ZIP archive or a PyTorch checkpoint. Use safetensors, GGUF or .cact.");
  }
}

Error damaged(std::string_view file, const std::string& fault) {
  return bad_model(std::string(file) + " is damaged: " + fault + ".");
}

Error cut_short(std::string_view file, std::uint64_t has, std::uint64_t needs) {
  return bad_model(std::string(file) + " is cut short: it has " + std::to_string(has) +
                   " bytes and needs at least " + std::to_string(needs) + ". Download it again.");
}

}  // namespace offhand::convert
