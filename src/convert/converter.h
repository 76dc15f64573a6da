#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "convert/cact_converter.h"
#include "convert/encoding_rules.h"
#include "convert/kev_head.h"
#include "convert/lora.h"
#include "convert/source_file.h"
#include "convert/source_model.h"
#include "convert/tensor_converter.h"
#include "convert/tied_copies.h"

namespace offhand::convert {

// Turns a model's own files into one component of a pack, as they stream past. In order:
//   1. `add_text` for each small file, and `add_header` for each weights file;
//   2. `describe`, which is enough to estimate memory and refuse before any download;
//   3. for each weights file in the same order, `feed` it from its first byte, then `end_file`.
// The component's bytes are the tokenizer's text, then the tensors in the order of the files. If
// adapter_config.json is given, the first weights file is a LoRA, which is merged into the rest.
class Converter {
 public:
  // `own_head` is for a second try, after `feed` has thrown with that reason.
  explicit Converter(const Json& encoding_rules, bool own_head = false)
      : rules_(encoding_rules), own_head_(own_head) {}

  void add_text(const std::string& name, std::string_view text);

  // Reads a header from the file's first bytes, or all of a .cact. Returns 0 once it has, or else
  // how many bytes to try again with. `size` is that of the whole file, where known.
  std::uint64_t add_header(const std::string& name, std::string_view start,
                           std::optional<std::uint64_t> size);

  // {config, tokenizer_bytes, tensors, chat?}
  Json describe();
  // After `describe`: the size of the whole component, and its first bytes until `feed` sends them.
  [[nodiscard]] std::uint64_t pack_bytes() const { return pack_bytes_; }
  [[nodiscard]] std::string_view tokenizer() const {
    return cact_ ? cact_->tokenizer() : model_->tokenizer;
  }
  // Whether `feed` may find that the description was wrong to leave a tensor out.
  [[nodiscard]] bool drops_tied_copy() const { return tied_copies_.drops_any(); }

  // Takes a chunk of any size, and appends to `out` as much of the component as it completes.
  void feed(std::string_view chunk, std::string& out);
  void end_file();

 private:
  struct File {
    std::string name;
    std::optional<std::uint64_t> size;
    std::vector<SourceTensor> listed;
    std::vector<TensorPlan> plans;        // Those that are kept, by offset.
    std::vector<LowRankFactor*> factors;  // In a LoRA's file, where each plan's values are kept.

    void add(TensorPlan plan);
  };

  std::vector<SourceTensor> read_header(const std::string& name, std::string_view start);
  [[nodiscard]] TensorPlan plan_tensor(const File& file, const SourceTensor& source,
                                       std::string name) const;
  // A word table is cut where its encoding changes. Any other tensor is one band.
  [[nodiscard]] std::vector<TensorPlan> bands_of(const TensorPlan& whole) const;
  [[nodiscard]] TensorRoles tensor_roles() const;
  void plan_lora(File& file, const TensorRoles& roles);
  void plan_tied_copies(const TensorRoles& roles);
  void plan_dense(File& file, const std::string& prefix);
  void plan_files();
  void read_folder();
  Json convert_head();

  EncodingRules rules_;
  bool own_head_;
  TiedCopies tied_copies_;
  std::optional<CactConverter> cact_;  // If there is one, it does all the work.
  TextFiles texts_;
  std::optional<SourceModel> model_;
  std::optional<Lora> lora_;
  std::vector<File> files_;
  // Kev's head comes whole, and is converted at once. It follows the tokenizer.
  std::optional<KevHead> head_;
  std::string head_file_;
  std::string converted_head_;
  std::uint64_t pack_bytes_ = 0;

  // Where `feed` has got to.
  std::size_t file_index_ = 0;
  std::size_t plan_index_ = 0;
  std::uint64_t position_ = 0;
  std::optional<TensorConverter> tensor_;
};

}  // namespace offhand::convert
