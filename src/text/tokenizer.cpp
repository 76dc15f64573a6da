#include "text/tokenizer.h"

#include <string>

#include "text/added_tokens.h"
#include "text/normalizer.h"
#include "text/post_processor.h"
#include "text/pre_tokenizer.h"
#include "text/word_model.h"

namespace offhand::text {
namespace {

// Early files do not name their model.
std::string model_type(const JsonFields& model) {
  if (!model["type"].is_null()) return model["type"].string();
  if (!model["merges"].is_null()) return "BPE";
  return model["vocab"].is_array() ? "Unigram" : "WordPiece";
}

std::unique_ptr<WordModel> read_model(const JsonFields& model, bool byte_level, Lexicon& lexicon) {
  const std::string type = model_type(model);
  if (type == "BPE" && byte_level) return read_byte_pairs(model, lexicon);
  if (type == "BPE" && model["byte_fallback"].boolean_or(false)) {
    return read_character_pairs(model, lexicon);
  }
  if (type == "Unigram" && !byte_level) return read_unigram(model, lexicon);
  if (type == "WordPiece" && !byte_level) return read_wordpiece(model, lexicon);
  throw unsupported_tokenizer("the model " + type + (byte_level ? " with" : " without") +
                              " a ByteLevel pre-tokenizer");
}

// Splits words into tokens, and turns their offsets in the word into offsets in the input.
class WordEncoder {
 public:
  WordEncoder(const WordModel& model, std::vector<Token>& tokens, std::vector<LostCharacter>& lost)
      : model_(model), tokens_(tokens), lost_(lost) {}

  void encode(CharacterSpan word) {
    if (bytes_.size() < 4 * word.size()) {
      bytes_.resize(4 * word.size());
      owners_.resize(bytes_.size());
    }
    std::size_t size = 0;
    for (const Character& character : word) {
      const std::size_t end = write_utf8(&bytes_[size], character.code) - bytes_.data();
      while (size < end) owners_[size++] = &character;
    }
    parts_.clear();
    model_.split({bytes_.data(), size}, parts_);
    for (const Token& part : parts_) {
      const Token token{part.id, owners_[part.begin]->begin, owners_[part.end - 1]->end};
      if (token.id != kLostText) {
        tokens_.push_back(token);
      } else if (lost_.empty() || lost_.back().begin != token.begin) {
        lost_.push_back({token.begin, token.end});
      }
    }
  }

 private:
  const WordModel& model_;
  std::vector<Token>& tokens_;
  std::vector<LostCharacter>& lost_;
  std::vector<char> bytes_;               // With room for the longest word so far.
  std::vector<const Character*> owners_;  // One for each of `bytes_`.
  std::vector<Token> parts_;
};

std::string join(std::span<const Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) text += piece.text;
  return text;
}

Error unreadable(char32_t first, std::size_t count) {
  std::string digits;
  for (; first != 0 || digits.size() < 4; first >>= 4) {
    digits.insert(digits.begin(), "0123456789ABCDEF"[first & 0xF]);
  }
  return Error(ErrorCode::ineligible, "unreadable",
               "This model has no token for " + std::to_string(count) +
                   " of the text's characters, starting with U+" + digits +
                   ". Remove them, or use another model.")
      .with("characters", count);
}

}  // namespace

struct Tokenizer::Pipeline {
  explicit Pipeline(const JsonFields& file)
      : normalizer(file["normalizer"]),
        pre_tokenizer(file["pre_tokenizer"]),
        model(read_model(JsonFields(file["model"]), pre_tokenizer.is_byte_level(), lexicon)),
        added(file["added_tokens"], normalizer, lexicon),
        post_processor(file["post_processor"], lexicon.size()),
        adds_dummy_prefix(file["add_dummy_prefix"].boolean_or(false)) {
    if (lexicon.size() == 0) throw damaged_tokenizer("its vocabulary is empty");
    if (const auto unknown = model->unknown_id()) lexicon.set_kind(*unknown, TokenKind::special);
    written_offsets.reserve(lexicon.size() + 1);
    written_offsets.push_back(0);
    for (TokenId id = 0; id < lexicon.size(); ++id) {
      const std::string_view spelling = lexicon.spelling(id);
      if (lexicon.kind(id) == TokenKind::text && !spelling.empty()) {
        model->write(spelling, written);
      } else if (lexicon.kind(id) != TokenKind::special) {
        written += spelling;
      }
      written_offsets.push_back(written.size());
    }
  }

  Lexicon lexicon;
  Normalizer normalizer;
  PreTokenizer pre_tokenizer;
  std::unique_ptr<WordModel> model;
  AddedTokens added;
  PostProcessor post_processor;
  // Our own key, for SentencePiece's space before the whole text, however that starts.
  bool adds_dummy_prefix;
  std::string written;  // Every token's bytes, end to end.
  std::vector<std::uint32_t> written_offsets;
};

Tokenizer::Tokenizer(std::string_view json)
    : pipeline_(std::make_unique<Pipeline>(read_tokenizer_file(json))) {}
Tokenizer::Tokenizer(Tokenizer&&) noexcept = default;
Tokenizer& Tokenizer::operator=(Tokenizer&&) noexcept = default;
Tokenizer::~Tokenizer() = default;

std::vector<Token> Tokenizer::encode(std::span<const Piece> pieces,
                                     std::vector<LostCharacter>& lost) const {
  std::vector<bool> trusted;
  for (const Piece& piece : pieces) trusted.insert(trusted.end(), piece.text.size(), piece.trusted);

  const Pipeline& stages = *pipeline_;
  std::vector<Token> tokens;
  WordEncoder words(*stages.model, tokens, lost);
  const auto encode_normalized = [&](CharacterSpan text) {
    stages.pre_tokenizer.for_each_word(text, [&](CharacterSpan word) { words.encode(word); });
  };
  Characters input = to_characters(join(pieces));
  if (stages.adds_dummy_prefix && !input.empty()) input.insert(input.begin(), input[0].as(' '));
  stages.added.raw.split(input, trusted, tokens, [&](CharacterSpan text) {
    const Characters normalized = stages.normalizer.normalize(text);
    stages.added.normalized.split(normalized, trusted, tokens, encode_normalized);
  });
  return tokens;
}

std::vector<Token> Tokenizer::encode(std::span<const Piece> pieces) const {
  std::vector<LostCharacter> lost;
  std::vector<Token> tokens = encode(pieces, lost);
  if (!lost.empty()) throw unreadable(decode_utf8(join(pieces), lost[0].begin).code, lost.size());
  return tokens;
}

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  const Piece piece{text, false};
  return encode({&piece, 1});
}

std::vector<TokenId> Tokenizer::wrap(std::span<const Token> tokens) const {
  const auto& [before, after] = pipeline_->post_processor;
  std::vector<TokenId> ids = before;
  for (const Token& token : tokens) ids.push_back(token.id);
  ids.insert(ids.end(), after.begin(), after.end());
  return ids;
}

std::size_t Tokenizer::size() const {
  return pipeline_->lexicon.size();
}

std::optional<TokenId> Tokenizer::unknown_id() const {
  return pipeline_->model->unknown_id();
}

std::optional<TokenId> Tokenizer::find(std::string_view spelling) const {
  return pipeline_->lexicon.find(spelling);
}

std::string_view Tokenizer::spelling(TokenId id) const {
  return id < size() ? pipeline_->lexicon.spelling(id) : "";
}

bool Tokenizer::is_control(TokenId id) const {
  if (id >= size()) return false;
  const TokenKind kind = pipeline_->lexicon.kind(id);
  return kind == TokenKind::special || kind == TokenKind::markup;
}

std::vector<std::string_view> Tokenizer::control_tokens() const {
  std::vector<std::string_view> spellings;
  for (TokenId id = 0; id < size(); ++id) {
    if (is_control(id)) spellings.push_back(spelling(id));
  }
  return spellings;
}

std::string_view Tokenizer::token_bytes(TokenId id) const {
  if (id >= size()) return {};
  const std::vector<std::uint32_t>& offsets = pipeline_->written_offsets;
  return std::string_view(pipeline_->written).substr(offsets[id], offsets[id + 1] - offsets[id]);
}

bool Tokenizer::adds_leading_space() const {
  return pipeline_->adds_dummy_prefix || pipeline_->pre_tokenizer.prepends_metaspace();
}

std::size_t Tokenizer::memory_bytes() const {
  return pipeline_->lexicon.memory_bytes() + pipeline_->model->memory_bytes() +
         pipeline_->written.capacity() + pipeline_->written_offsets.size() * sizeof(std::uint32_t);
}

}  // namespace offhand::text
