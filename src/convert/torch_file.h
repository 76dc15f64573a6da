#pragma once

#include <string>
#include <string_view>

#include "convert/pickle.h"
#include "convert/source_file.h"
#include "convert/zip.h"

namespace offhand::convert {

// A small file from `torch.save`: a ZIP archive of a pickle, and of the tensors that it names.
// It points into `bytes`, and throws `bad_model`.
class TorchFile {
 public:
  TorchFile(std::string_view file, std::string_view bytes);

  [[nodiscard]] const Pickled& root() const { return pickle_.root(); }

  // Where in the file a value that is a tensor lies. All of it is within the file.
  [[nodiscard]] SourceTensor tensor(const Pickled& value, const std::string& name) const;

 private:
  [[nodiscard]] std::string_view entry(const std::string& name) const;

  std::string file_;
  std::string_view bytes_;
  ZipEntries entries_;
  Pickle pickle_;
};

}  // namespace offhand::convert
