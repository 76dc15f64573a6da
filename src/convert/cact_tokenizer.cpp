#include "convert/cact_tokenizer.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

enum class PieceKind : std::uint8_t { normal, unknown, control, marker, byte };

// Finding a piece's merges takes time in the square of its length.
constexpr std::size_t kMaxPieceBytes = 256;

struct ScoredPiece {
  std::string_view text;
  float score;
};

std::string merges_of(std::vector<ScoredPiece> pieces) {
  std::ranges::stable_sort(pieces, std::greater(), &ScoredPiece::score);
  std::set<std::string_view> known;
  for (const ScoredPiece& piece : pieces) known.insert(piece.text);
  std::string merges;
  for (const auto& [text, score] : pieces) {
    for (std::size_t cut = 1; cut < text.size(); ++cut) {
      if (!known.contains(text.substr(0, cut)) || !known.contains(text.substr(cut))) continue;
      add_item(merges, Json::array({text.substr(0, cut), text.substr(cut)}).dump());
    }
  }
  return merges;
}

}  // namespace

std::string cact_tokenizer_json(CactCursor blob, Json& config) try {
  const std::uint32_t count = blob.next();
  blob.next();  // The padding token.
  const std::uint32_t end = blob.next();
  const std::uint32_t begin = blob.next();
  blob.next();  // The unknown token. Text with neither a piece nor byte pieces is refused instead.
  const bool adds_space = blob.next<std::uint8_t>() != 0;
  blob.bytes(3);
  if (end >= count || begin >= count) throw damaged(blob.file, "a special token has no piece");
  config["bos_token_id"] = begin;
  config["eos_token_id"] = Json::array({end});

  std::string vocabulary;
  std::string added;
  std::vector<ScoredPiece> pieces;
  for (std::uint32_t id = 0; id < count; ++id) {
    const auto score = blob.next<float>();
    const auto kind = blob.next<PieceKind>();
    const std::string_view text = blob.bytes(blob.next<std::uint16_t>());
    if (!std::isfinite(score) || text.size() > kMaxPieceBytes) {
      throw damaged(blob.file, "a token is too long, or its score is not a number");
    }
    add_item(vocabulary, Json(text).dump() + ":" + std::to_string(id));
    if (kind == PieceKind::normal) pieces.push_back({text, score});
    if (kind == PieceKind::normal || kind == PieceKind::byte) continue;
    const Json token = {{"content", text}, {"special", kind != PieceKind::marker}};
    add_item(added, token.dump());
    if (text == "<|im_end|>") config["eos_token_id"].push_back(id);
  }

  // If no piece reaches past a space, words can be merged one by one, in far less memory.
  const bool splits = std::ranges::none_of(pieces, [](const ScoredPiece& piece) {
    return piece.text.find("▁", 1) != std::string_view::npos;
  });
  std::string json = R"({"add_dummy_prefix":)" + Json(adds_space).dump();
  json += R"(,"added_tokens":[)" + added + "]";
  json += R"(,"pre_tokenizer":{"type":"Metaspace","replacement":"▁","prepend_scheme":"never",)";
  json += R"("split":)" + Json(splits).dump();
  json += R"(},"post_processor":{"type":"TemplateProcessing","single":[)";
  json += R"({"SpecialToken":{"id":"bos"}},{"Sequence":{"id":"A"}}],"special_tokens":)";
  json += R"({"bos":{"ids":[)" + std::to_string(begin) + "]}}}";
  json += R"(,"model":{"type":"BPE","byte_fallback":true,"rank_by_token":true,"vocab":{)";
  json += vocabulary + R"(},"merges":[)" + merges_of(std::move(pieces)) + "]}}";
  return json;
} catch (const Json::type_error&) {
  throw damaged(blob.file, "one of its tokens is not UTF-8 text");
}

}  // namespace offhand::convert
