#include "convert/converter.h"

#include <algorithm>
#include <set>
#include <utility>

#include "convert/gguf_model.h"
#include "convert/safetensors.h"
#include "convert/tensor_roles.h"

namespace offhand::convert {
namespace {

// Enough of a file to tell what it is.
constexpr std::uint64_t kSniffBytes = 256;
constexpr std::uint64_t kMaxRows = std::uint64_t{1} << 20;
constexpr std::uint64_t kMaxCols = std::uint64_t{1} << 16;

// JSON cannot carry other text, and the library checks it only when writing.
void require_utf8(const Json& description) {
  try {
    static_cast<void>(description.dump());
  } catch (const Json::type_error&) {
    throw bad_model(
        "The model's name, chat template or one of its special tokens is not UTF-8 text.");
  }
}

// A length past the limit stays past it, and never wraps around.
std::vector<std::uint64_t> flattened(const std::vector<std::uint64_t>& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t length : shape) {
    count = std::min(count * std::min(length, kMaxRows), kMaxRows);
  }
  return {count};
}

std::vector<SourceTensor> by_offset(std::vector<SourceTensor> tensors) {
  std::ranges::sort(tensors, {}, &SourceTensor::offset);
  return tensors;
}

}  // namespace

void Converter::add_text(const std::string& name, std::string_view text) {
  if (name == kKevHeadFile) {
    head_ = read_kev_head(text);
    head_file_ = text;
    return;
  }
  refuse_stand_in(name, text);
  texts_[name] = text;
}

std::uint64_t Converter::add_header(const std::string& name, std::string_view start,
                                    std::optional<std::uint64_t> size) {
  if (start.size() < std::min(kSniffBytes, size.value_or(kSniffBytes))) return kSniffBytes;
  refuse_stand_in(name, start);
  if (cact_ || (CactFile::begins(start) && !files_.empty())) {
    throw bad_model("A .cact file is a whole model, and cannot be combined with other weights.");
  }
  try {
    if (CactFile::begins(start)) {
      pack_bytes_ = cact_.emplace(name, start, rules_).pack_bytes();
      return 0;
    }
    files_.push_back({name, size, read_header(name, start), {}, {}});
    return 0;
  } catch (const NeedBytes& need) {
    if (size && *size < need.count) throw cut_short(name, *size, need.count);
    // A GGUF header does not state its length. Doubling keeps the tries linear in all.
    return std::max<std::uint64_t>(need.count, 2 * start.size());
  }
}

std::vector<SourceTensor> Converter::read_header(const std::string& name, std::string_view start) {
  if (model_ || (GgufHeader::begins(start) && (!files_.empty() || head_))) {
    throw bad_model("A GGUF file is a whole model, and cannot be combined with other weights.");
  }
  if (!GgufHeader::begins(start)) return read_safetensors_header(name, start);
  GgufModel gguf = read_gguf_model(GgufHeader(name, start));
  model_ = std::move(gguf.model);
  return std::move(gguf.tensors);
}

TensorPlan Converter::plan_tensor(const File& file, const SourceTensor& source,
                                  std::string name) const {
  const std::string subject = "Tensor " + source.name + " in " + file.name;
  const weights::ElementType* type = weights::find_element_type(source.type);
  if (type == nullptr) {
    throw bad_model(subject + " is stored as " + source.type +
                    ", which is not supported. Use an F32, F16, BF16, Q8_0, Q4_0 or Q4_K_M file.");
  }
  const std::vector<std::uint64_t> shape =
      is_convolution(name) ? flattened(source.shape) : source.shape;
  if (shape.empty() || shape.size() > 2) {
    throw bad_model(subject + " is neither a vector nor a matrix.");
  }
  const std::uint64_t rows = shape.size() == 2 ? shape[0] : 1;
  const std::uint64_t cols = shape.back();
  const std::size_t head = source.interleaved_head;
  if (rows == 0 || rows > kMaxRows || cols == 0 || cols > kMaxCols || cols % type->values != 0 ||
      (head != 0 && (rows > 1 ? rows : cols) % head != 0)) {
    throw bad_model(subject + " has a shape that cannot be used: " + std::to_string(rows) + " by " +
                    std::to_string(cols) + ".");
  }
  // Of an adapter only each A is quantized, and an extractor's two wide layers. The rest is narrow,
  // or is read as floats.
  const bool is_wide = model_->config.value("role", Json()) == Json("extractor") &&
                       (name == "head.token.weight" || name == "head.item.weight");
  const bool is_kept = weights::is_adapter(model_->config) && !is_wide &&
                       (!name.ends_with(".lora_a") || name.starts_with("head."));
  const bool stays_float = is_kept || rows == 1 || weights::is_small_table(name);
  const weights::Encoding encoding =
      stays_float ? weights::Encoding{} : rules_.choose(name, cols, *type);
  weights::TensorInfo target{std::move(name), static_cast<std::size_t>(rows),
                             static_cast<std::size_t>(cols), encoding,
                             is_kept && type->name == "F16"};
  return {std::move(target), type, source.offset, head, source.restoration};
}

std::vector<TensorPlan> Converter::bands_of(const TensorPlan& whole) const {
  const weights::TensorInfo& table = whole.target;
  if (table.name != weights::kWordTable || weights::is_adapter(model_->config)) return {whole};
  std::vector<TensorPlan> bands;
  const std::size_t rows = std::min(table.rows, rules_.kept_words());
  for (std::size_t row = 0; row < rows; row += bands.back().target.rows) {
    TensorPlan& band = bands.emplace_back(whole);
    band.target = {weights::band_name(row), std::min(rows, rules_.band_end(row)) - row, table.cols,
                   rules_.choose(table.name, table.cols, *whole.type, row)};
    band.offset += whole.type->size_of(table.cols) * row;
  }
  return bands;
}

TensorRoles Converter::tensor_roles() const {
  std::set<std::string, std::less<>> listed_names;
  for (const File& file : files_) {
    for (const SourceTensor& source : file.listed) listed_names.insert(source.name);
  }
  return {model_->config, listed_names, own_head_};
}

void Converter::File::add(TensorPlan plan) {
  if (!plans.empty() && plan.offset < plans.back().end()) {
    throw damaged(name, "tensor " + plan.target.name + " overlaps another");
  }
  plans.push_back(std::move(plan));
}

void Converter::plan_lora(File& file, const TensorRoles& roles) {
  for (const SourceTensor& source : by_offset(std::exchange(file.listed, {}))) {
    LowRankFactor* factor = lora_->factor_for(source.name, roles);
    if (factor == nullptr) continue;
    TensorPlan plan = plan_tensor(file, source, source.name);
    plan.target.encoding = {};
    factor->rows = plan.target.rows;
    factor->cols = plan.target.cols;
    file.add(std::move(plan));
    file.factors.push_back(factor);
  }
}

void Converter::plan_tied_copies(const TensorRoles& roles) {
  if (head_) return;  // Kev writes no text.
  for (const bool kept : {true, false}) {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      for (const SourceTensor& source : files_[i].listed) {
        if (!roles.is_embedding(source.name)) continue;
        if (roles.pack_name(source.name).has_value() != kept) continue;
        tied_copies_.add(source.name, i, source.offset,
                         plan_tensor(files_[i], source, source.name).end());
      }
    }
  }
}

void Converter::plan_dense(File& file, const std::string& prefix) {
  constexpr std::string_view kLayer = "linear.";
  for (const SourceTensor& source : by_offset(std::exchange(file.listed, {}))) {
    if (!source.name.starts_with(kLayer)) throw damaged(file.name, "it holds " + source.name);
    file.add(plan_tensor(file, source, prefix + source.name.substr(kLayer.size())));
  }
}

void Converter::plan_files() {
  for (const auto& [name, prefix] : model_->dense_files) {
    const auto file = std::ranges::find(files_, name, &File::name);
    if (file == files_.end()) {
      throw bad_model("modules.json lists a Dense module, but " + name +
                      " is missing. If it has only a pytorch_model.bin, save the model again with "
                      "sentence-transformers.");
    }
    plan_dense(*file, prefix);
  }
  const TensorRoles roles = tensor_roles();
  if (lora_) plan_lora(files_.front(), roles);
  plan_tied_copies(roles);
  std::set<std::string, std::less<>> kept_names;
  for (File& file : files_) {
    for (const SourceTensor& source : by_offset(std::exchange(file.listed, {}))) {
      std::optional<std::string> name = roles.pack_name(source.name);
      if (!name) continue;
      if (!kept_names.insert(*name).second) {
        throw bad_model("Tensor " + *name + " appears twice, the second time in " + file.name +
                        ".");
      }
      for (TensorPlan& plan : bands_of(plan_tensor(file, source, std::move(*name)))) {
        if (lora_) plan.update = lora_->update_for(plan.target);
        file.add(std::move(plan));
      }
    }
    const std::uint64_t end = file.plans.empty() ? 0 : file.plans.back().end();
    if (file.size && *file.size < end) throw cut_short(file.name, *file.size, end);
  }
  if (kept_names.empty()) throw bad_model("The model's files hold no weights that it uses.");
  if (lora_) lora_->require_all_used();
}

void Converter::read_folder() {
  if (texts_.contains(kLoraConfigFile)) lora_.emplace(read_object(texts_, kLoraConfigFile));
  model_ = read_model_folder(std::move(texts_), rules_);
  if (lora_ && weights::is_adapter(model_->config))
    throw bad_model("A LoRA's base cannot be an adapter.");
  if (!head_) return;
  if (head_->needs_lora && !lora_) {
    throw bad_model(
        "This head.pt was trained with a LoRA, and needs its adapter_config.json and "
        "adapter_model.safetensors beside it.");
  }
  make_kev(*model_, head_->decision);
}

// Returns the head's entries of the tensor table.
Json Converter::convert_head() {
  Json tensors = Json::array();
  if (!head_) return tensors;
  const std::string bytes = std::exchange(head_file_, {});
  for (const SourceTensor& source : head_->tensors) {
    const TensorPlan plan = plan_tensor({kKevHeadFile, {}, {}, {}, {}}, source, source.name);
    TensorConverter(plan).feed(
        std::string_view(bytes).substr(plan.offset, plan.end() - plan.offset), converted_head_);
    tensors.push_back(plan.target.to_json());
  }
  return tensors;
}

Json Converter::describe() {
  if (cact_) return cact_->describe();
  if (files_.empty()) throw bad_model("The model has no safetensors, GGUF or .cact file.");
  if (!model_) read_folder();
  plan_files();
  Json tensors = convert_head();
  pack_bytes_ = model_->tokenizer.size() + converted_head_.size();
  for (const File& file : files_) {
    if (!file.factors.empty()) continue;
    for (const TensorPlan& plan : file.plans) {
      tensors.push_back(plan.target.to_json());
      pack_bytes_ += plan.target.pack_bytes();
    }
  }
  Json description = {{"config", model_->config},
                      {"tokenizer_bytes", model_->tokenizer.size()},
                      {"tensors", std::move(tensors)}};
  if (!model_->chat.is_null()) description["chat"] = model_->chat;
  require_utf8(description);
  return description;
}

void Converter::feed(std::string_view chunk, std::string& out) {
  if (cact_) return cact_->feed(chunk, out);
  out += std::exchange(model_.value().tokenizer, {});
  out += std::exchange(converted_head_, {});
  const File& file = files_.at(file_index_);
  tied_copies_.check(file_index_, position_, chunk);
  while (!chunk.empty() && plan_index_ < file.plans.size()) {
    const TensorPlan& plan = file.plans[plan_index_];
    const bool inside = position_ >= plan.offset;
    const std::uint64_t stop = inside ? plan.end() : plan.offset;
    const auto piece = chunk.substr(0, std::min<std::uint64_t>(chunk.size(), stop - position_));
    chunk.remove_prefix(piece.size());
    position_ += piece.size();
    if (!inside) continue;
    if (!tensor_) tensor_.emplace(plan);
    if (file.factors.empty()) {
      tensor_->feed(piece, out);
    } else {
      std::string rows;
      tensor_->feed(piece, rows);
      file.factors[plan_index_]->append(rows);
    }
    if (position_ == stop) {
      tensor_.reset();
      ++plan_index_;
    }
  }
  position_ += chunk.size();
}

void Converter::end_file() {
  if (cact_) return cact_->end_file();
  const File& file = files_.at(file_index_);
  if (plan_index_ < file.plans.size())
    throw cut_short(file.name, position_, file.plans.back().end());
  ++file_index_;
  plan_index_ = 0;
  position_ = 0;
}

}  // namespace offhand::convert
