#include "convert/encoding_rules.h"

#include "base/error.h"

namespace offhand::convert {
namespace {

bool is_valid_member(const std::string& key, const Json& value) {
  if (key == "match") return value.is_string();
  if (key == "block") return value == kernels::kBlock;
  return key == "bits" && value.is_number_integer() && (value == 32 || (value >= 2 && value <= 7));
}

bool is_valid_rule(const Json& rule) {
  if (!rule.contains("bits")) return false;
  for (const auto& [key, value] : rule.get_ref<const Json::object_t&>()) {
    if (!is_valid_member(key, value)) return false;
  }
  return true;
}

}  // namespace

EncodingRules::EncodingRules(const Json& rules) {
  if (!rules.is_array()) throw bad_model("A recipe's `encodings` must be a list of rules.");
  for (const Json& rule : rules) {
    if (!is_valid_rule(rule)) {
      throw bad_model("The encoding rule " + rule.dump() +
                      " is not valid. A rule has `bits` (2 to 7, or 32 for float), and may have "
                      "`match` (part of a tensor's name) and `block` (32).");
    }
    rules_.push_back(
        {rule.value("match", ""), rule["bits"].get<std::uint32_t>(), rule.contains("block")});
  }
}

weights::Encoding EncodingRules::choose(std::string_view name, std::size_t cols,
                                        const weights::ElementType& source) const {
  for (const Rule& rule : rules_) {
    if (name.find(rule.match) == std::string_view::npos) continue;
    return rule.bits == 32 ? weights::Encoding{}
                           : weights::choose_encoding(cols, rule.bits, rule.block);
  }
  const bool in_blocks = source.read_codes != nullptr;
  return weights::choose_encoding(cols, in_blocks ? 4 : 7, in_blocks);
}

}  // namespace offhand::convert
