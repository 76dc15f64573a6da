#include "convert/cact_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "convert/cact_tokenizer.h"
#include "kernels/codebook.h"
#include "weights/element_type.h"

namespace offhand::convert {
namespace {

using kernels::kCodeGroup;
using Role = CactTensor::Role;

// The first byte of a file is this plus its version, and then come three that never change.
constexpr std::uint8_t kVersionBase = 0x81;
constexpr std::string_view kTagEnd = "\x2A\xE1\x05";
constexpr std::size_t kLargestHeader = 196;
constexpr std::size_t kLevels = 4 + 8 + 16;
constexpr std::size_t kRecordBytes = 44;
constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 30;
constexpr std::uint64_t kMaxRecordRows = std::uint64_t{1} << 22;
constexpr std::uint64_t kMaxRecordCols = std::uint64_t{1} << 16;

enum class Type : std::uint8_t { half = 1, single, codebook, raw };
constexpr std::uint32_t kTernary = 5;
constexpr float kTernaryLevel = 1.2240064F;

struct Record {
  Type type;
  std::uint64_t rows, cols, offset, size;
  std::uint32_t group, bits;
};

// A field of zero means that the model goes without, and is left out.
Json read_config(CactCursor& header, int version) {
  Json config = {{"model_type", "needle"}, {"needle_version", version}};
  const auto read = [&](std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (const std::uint32_t value = header.next()) config[key] = value;
    }
  };
  const auto read_list = [&](const char* key, std::uint32_t room) {
    const std::uint32_t count = header.next();
    if (count > room) throw damaged(header.file, std::string("it has too many ") + key);
    config[key] = Json::array();
    for (std::uint32_t i = 0; i < room; ++i) {
      if (const std::uint32_t value = header.next(); i < count) config[key].push_back(value);
    }
  };
  if (version == 2) {
    read({"window", "kv_bits", "vocab_size", "d_model", "num_heads", "num_kv_heads", "num_layers",
          "qk_head_dim", "max_seq_len", "hada_n", "mhc_lanes"});
    config["v_head_dim"] = config.value("qk_head_dim", 0U);
  } else {
    read({"kv_window", "kv_bits", "vocab_size", "out_vocab", "d_model", "num_heads", "num_kv_heads",
          "num_layers", "qk_head_dim", "v_head_dim", "max_seq_len", "hada_n", "mhc_lanes",
          "window"});
    const auto global = header.next<std::uint64_t>();
    for (int layer = 0; layer < 64; ++layer) {
      if ((global >> layer & 1) != 0) config["global_layers"].push_back(layer);
    }
    read({"qkv_conv_taps"});
  }
  read({"engram_slots", "engram_sub_dim", "num_engram_tables", "engram_conv_taps",
        "engram_conv_dilation"});
  if (version == 3) read({"engram_seed_heads"});
  read_list("engram_orders", 4);
  read_list("engram_layers", version == 2 ? 4 : 16);
  const auto theta = header.next<float>();
  if (!std::isfinite(theta) || theta < 1) throw damaged(header.file, "its rope_theta is not valid");
  config["rope_theta"] = theta;
  return config;
}

// All dimensions but the last count as rows.
Record read_record(CactCursor& directory) {
  Record record{directory.next<Type>(), 1, 1, 0, 0, 0, 0};
  const auto rank = directory.next<std::uint8_t>();
  directory.next<std::uint16_t>();
  for (int i = 0; i < 4; ++i) {
    const std::uint32_t length = directory.next();
    if (i >= rank) continue;
    record.rows = std::min(record.rows * record.cols, kMaxRecordRows + 1);
    record.cols = length;
  }
  record.offset = directory.next<std::uint64_t>();
  record.size = directory.next<std::uint64_t>();
  record.group = directory.next();
  record.bits = directory.next();
  return record;
}

// Gives the records their names, in order.
class Walk {
 public:
  Walk(std::string_view file, std::string_view bytes, std::span<const Record> records,
       std::span<const float> levels, CactFile& out)
      : file_(file), bytes_(bytes), records_(records), levels_(levels), out_(out) {}

  void take_all(int version) {
    take("", {"embedding"}, Role::matrix);
    for (std::uint32_t i = 0; i < out_.config.value("num_layers", 0U); ++i) {
      take_layer("layer" + std::to_string(i) + ".", version);
    }
    take("mhc_", {"a_pre", "a_post", "a_res", "b_pre", "b_post", "b_res"}, Role::vector);
    take("mhc_", {"phi_pre", "phi_post", "phi_res"}, Role::matrix);
    if (version == 3) take("", {"hada_p1", "hada_p2"}, Role::vector);
    for (std::size_t i = 0; i < out_.config["engram_layers"].size(); ++i) {
      const std::string site = "engram" + std::to_string(i) + ".";
      take(site, {"tables", "key_proj", "value_proj"}, Role::matrix);
      take(site, {"taps"}, Role::vector);
    }
    take("", {"final_norm"}, Role::norm);
    if (!records_.empty()) take_heads(version);
    if (!records_.empty()) {
      throw bad_model(std::string(file_) + " has tensors that Needle's text model has not.");
    }
  }

 private:
  void take_layer(const std::string& layer, int version) {
    take(layer, {"norm_in"}, Role::norm);
    take(layer, {"q_proj", "k_proj", "v_proj"}, Role::matrix);
    if (out_.config.contains("qkv_conv_taps")) {
      take(layer, {"q_taps", "k_taps", "v_taps"}, Role::vector);
    }
    take(layer, {"q_norm", "k_norm"}, Role::norm);
    take(layer, {"gate_proj", "out_proj"}, Role::matrix);
    take(layer, {"post_norm"}, Role::norm);
    take(layer, {"attn_gate"}, Role::vector);
    take(layer, {"pre_hada"}, Role::norm);
    if (version == 2) return take(layer, {"d1", "d2", "d3"}, Role::vector);
    take(layer,
         {"d1", "d2", "b2", "d3", "d4", "w1a", "w1b", "w2a", "w2b", "w3a", "w3b", "cond_v",
          "cond_u"},
         Role::vector);
  }

  // The first tensor lists the heads that follow: 1 retrieves, 2 gives a confidence, and 3 routes.
  void take_heads(int version) {
    const CactTensor list = next("list of heads", Role::vector);
    if (list.bits != 16 || list.cols > 3) throw damaged(file_, "its list of heads is not one");
    std::vector<float> codes(list.cols);
    weights::find_element_type("F16")->read_row(
        reinterpret_cast<const std::uint8_t*>(&bytes_[static_cast<std::size_t>(list.offset)]),
        codes);
    for (const float code : codes) {
      if (code == 3 && version == 3) {
        for (int i = 0; i < 7; ++i) next("router head", Role::matrix);
        continue;
      }
      const std::string head = code == 1 ? "retrieval_head" : "confidence_head";
      if ((code != 1 && code != 2) || out_.config.contains(head)) {
        throw damaged(file_, "it lists a head that is unknown, or one head twice");
      }
      out_.config[head] = take_head(head + ".", version);
    }
  }

  Json take_head(const std::string& head, int version) {
    const auto rows_of = [&](const char* part) {
      take(head, {part}, Role::matrix);
      return out_.tensors.back().rows;
    };
    Json sizes = {{"probes", rows_of("probes")}};
    if (version == 3) {
      sizes["probes"] = out_.tensors.back().rows / (out_.config.value("num_layers", 0U) + 1);
      take(head, {"gain"}, Role::vector);
      sizes["queries"] = rows_of("query");
      take(head, {"row_bias"}, Role::vector);
    }
    sizes["outputs"] = rows_of("proj");
    take(head, {"bias"}, Role::vector);
    return sizes;
  }

  void take(const std::string& prefix, std::initializer_list<const char*> names, Role role) {
    for (const char* name : names) out_.tensors.push_back(next(prefix + name, role));
  }

  CactTensor next(const std::string& name, Role role) {
    if (records_.empty()) throw damaged(file_, "it lacks the tensor " + name);
    Record record = records_.front();
    records_ = records_.subspan(1);
    if (role != Role::matrix) record.cols *= std::exchange(record.rows, 1);
    const bool is_coded = record.type == Type::codebook;
    const std::uint32_t float_bits = record.type == Type::half ? 16 : 32;
    const std::uint32_t code_bits = record.bits == kTernary ? 2 : record.bits;
    const bool is_known = is_coded ? role == Role::matrix && record.group == kCodeGroup &&
                                         code_bits >= 1 && code_bits <= 4
                                   : record.type == Type::half || record.type == Type::single;
    if (!is_known) {
      throw bad_model("Tensor " + name + " in " + std::string(file_) +
                      " has an encoding that this version cannot run.");
    }
    const auto cols = static_cast<std::size_t>(record.cols);
    const std::uint64_t row_bytes =
        is_coded ? kernels::codebook_row_bytes(cols, code_bits) : record.cols * float_bits / 8;
    if (record.size == 0 || record.rows > kMaxRecordRows || record.cols > kMaxRecordCols ||
        record.size != record.rows * row_bytes) {
      throw damaged(file_, "the size of tensor " + name + " does not fit its shape");
    }
    return {name,
            role,
            static_cast<std::size_t>(record.rows),
            cols,
            is_coded ? code_bits : float_bits,
            is_coded ? levels_of(record.bits) : std::vector<float>(),
            record.offset,
            record.size};
  }

  // The file lists the levels for two, three and four bits. The others follow from a Gaussian.
  [[nodiscard]] std::vector<float> levels_of(std::uint32_t bits) const {
    const float unit = 1 / std::sqrt(static_cast<float>(kCodeGroup));
    const float mean_size = std::sqrt(2 * std::numbers::inv_pi_v<float>) * unit;
    if (bits == 1) return {-mean_size, mean_size};
    if (bits == kTernary) return {0, kTernaryLevel * unit, 0, -kTernaryLevel * unit};
    const std::size_t count = std::size_t{1} << bits;
    const auto own = levels_.subspan(count - 4, count);
    return {own.begin(), own.end()};
  }

  std::string_view file_, bytes_;
  std::span<const Record> records_;
  std::span<const float> levels_;
  CactFile& out_;
};

}  // namespace

bool CactFile::begins(std::string_view start) {
  return start.size() > kTagEnd.size() && start.substr(1).starts_with(kTagEnd);
}

CactFile CactFile::read(const std::string& file, std::string_view start) {
  const int version = static_cast<std::uint8_t>(start[0]) - kVersionBase;
  if (version != 2 && version != 3) {
    throw bad_model(file + " is a .cact file of a format other than Needle 2's and Needle 3's.");
  }
  CactCursor header{file, start.substr(4)};
  const std::uint32_t count = header.next();
  if (count == 0 || count > kMaxTensors || header.next() != kLevels) {
    throw damaged(file, "its header counts an impossible number of tensors or levels");
  }
  const std::size_t directory_end = kLargestHeader + kLevels * sizeof(float) + count * kRecordBytes;
  if (start.size() < directory_end) throw NeedBytes{directory_end};

  CactFile cact{read_config(header, version), {}, {}};
  std::array<float, kLevels> levels{};
  for (float& level : levels) level = header.next<float>();
  std::vector<Record> records;
  std::uint64_t end = start.size() - header.rest.size() + count * kRecordBytes;
  while (records.size() < count) {
    const Record& record = records.emplace_back(read_record(header));
    if (record.offset < end || record.offset > kMaxFileBytes || record.size > kMaxFileBytes) {
      throw damaged(file, "a tensor overlaps another, or lies far past the end");
    }
    end = record.offset + record.size;
  }
  if (records.back().type != Type::raw) throw bad_model(file + " was exported with no tokenizer.");
  if (start.size() < end) throw NeedBytes{end};

  const std::string_view blob = start.substr(static_cast<std::size_t>(records.back().offset),
                                             static_cast<std::size_t>(records.back().size));
  cact.tokenizer = cact_tokenizer_json({file, blob}, cact.config);
  records.pop_back();
  Walk(file, start, records, levels, cact).take_all(version);
  return cact;
}

}  // namespace offhand::convert
