#include "decide/question_reader.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "contract/tags.h"
#include "decide/blend.h"
#include "decide/doubt.h"
#include "decide/shortlist.h"
#include "decide/shown_question.h"
#include "english/emoji.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"
#include "text/unicode.h"

namespace offhand::decide {
namespace {

using arch::Floats;
using contract::QuestionType;

// What a long text's passage is taken to cost, in both models together.
constexpr std::size_t kPassageTokens = 64;
// The least room that a prompt must leave for one.
constexpr std::size_t kLeastRoom = 96;
// Each passage that has no bearing weakens the one that has, so a reader is not given all that fit.
constexpr std::size_t kUsualPassages = 7;

contract::Question with_options(const contract::Question& question,
                                std::vector<contract::Option> options) {
  contract::Question part;
  part.type = question.type;
  part.instructions = question.instructions;
  part.options = std::move(options);
  return part;
}

using OptionLength = std::function<std::size_t(const contract::Option&)>;

// The question with the options that would take the most tokens in a shortlist.
Task<contract::Question> longest_shortlist(const contract::Question& question,
                                           const OptionLength& length) {
  Floats lengths;
  for (const contract::Option& option : question.options) {
    lengths.push_back(static_cast<float>(length(option)));
    co_await Pause{};
  }
  co_return with_options(question, Shortlist(std::move(lengths)).pick(question.options));
}

// Beside a reader, the encoder too is given emoji as words.
arch::Tokens for_encoder(std::string_view text, const model::SentenceEncoder& encoder,
                         bool has_reader) {
  return has_reader ? encoder.tokenize(english::spell_emoji(text)) : encoder.tokenize(text);
}

// A reader is given emoji as words, which must not make up for letters that it cannot read.
void require_legible(std::string_view text, Scorers scorers, const std::string& pointer) {
  model::require_countable(text, pointer);
  model::require_readable(scorers.lead(),
                          scorers.trees ? english::blank_emoji(text) : std::string(text), pointer);
}

// A question is tested as a whole, so that a name in its labels passes. A huge one goes in parts.
Task<> require_legible_wording(std::string_view rest, Scorers scorers, const std::string& pointer) {
  constexpr std::size_t kBytesASlice = std::size_t{64} << 10;
  for (std::size_t parts = rest.size() / kBytesASlice + 1; parts > 0; --parts) {
    const std::size_t size = text::whole_characters_length(rest.substr(0, rest.size() / parts));
    require_legible(rest.substr(0, size), scorers, pointer);
    rest.remove_prefix(size);
    co_await Pause{};
  }
}

// Whether a branch shows that the wording it was made of is legible.
bool is_plainly_legible(std::string_view words, const Branch& branch,
                        const model::Component& lead) {
  const auto has_unknown = [&](const auto& leaf) { return model::has_unknown_token(lead, leaf); };
  return model::is_plainly_readable(lead, words, branch.tokens) &&
         std::ranges::none_of(branch.leaves, has_unknown);
}

}  // namespace

Document::Document(std::string content, std::string where, Scorers scorers)
    : text(std::move(content)), pointer(std::move(where)) {
  const model::Component& lead = scorers.lead();
  model::require_countable(text, pointer, scorers.max_state_tokens());
  if (scorers.trees) trunk = scorers.trees->tokenize(text);
  if (!trunk || !model::is_plainly_readable(lead, text, *trunk))
    require_legible(text, scorers, pointer);
  tokens = trunk ? trunk->size() : lead.tokenizer().encode(text).size();
  if (tokens > scorers.max_state_tokens()) {
    throw model::too_long("The text", tokens, scorers.max_state_tokens(), model::kShortenOrSplit,
                          pointer);
  }
}

QuestionReader::QuestionReader(const contract::Question& shown, Scorers scorers, bool is_taught)
    : question_(shown),
      scorers_(scorers),
      is_taught_(is_taught),
      pointer_(contract::question_pointer(shown)) {}

Task<> QuestionReader::prepare() {
  const contract::Question& shown = question_;
  const Scorers scorers = scorers_;
  const model::Component& lead = scorers.lead();
  if (scorers.trees || scorers.prompts) {
    model::require_countable(shown.instructions, pointer_, model::kMaxStateTokens);
  }
  for (const contract::Option& option : shown.options) {
    model::require_countable(option.description, pointer_, model::kMaxStateTokens);
  }
  const std::string words = wording(shown);
  model::require_countable(words, pointer_);
  is_shortlisted_ = (scorers.trees || scorers.prompts) && scorers.encoder &&
                    shown.type == QuestionType::choice &&
                    shown.options.size() > Shortlist::kMostPrompted;
  if (scorers.trees && scorers.encoder && names_language(shown)) {
    is_shortlisted_ = false;  // The encoder tells languages apart, and the reader hardly does.
  } else if (scorers.trees) {
    co_await branch();
  }
  if (!branch_ || is_shortlisted_ || !is_plainly_legible(words, *branch_, lead)) {
    co_await require_legible_wording(words, scorers, pointer_);
  }
  if (scorers.prompts && shown.type == QuestionType::tags) co_return co_await phrase_tags();
  if (scorers.prompts) co_await phrase();

  const std::optional<Error> guess = is_encoder_alone() ? would_guess(lead, shown) : std::nullopt;
  is_guess_ = guess.has_value();
  if (is_guess_ && !is_taught_) throw Error(*guess);
  if (scorers.encoder && !is_guess_ && is_compared()) co_await encode_options();
  // Examples tell options apart, whatever they are called.
  if (!is_taught_) require_distinct();
}

Task<> QuestionReader::branch() {
  const TreeScorer& scorer = *scorers_.trees;
  if (scorer.component().adapted(model::Role::decisions) == nullptr) {
    throw model::refusal("needs_adapter",
                         "This model has no decisions adapter, and without one it would be "
                         "guessing. Pack it with its adapter, or use a preset.",
                         pointer_);
  }
  const OptionLength length = [&](const contract::Option& option) {
    return scorer.tokenize(option_text(question_, option)).size();
  };
  std::optional<contract::Question> shortlist;
  if (is_shortlisted_) shortlist = co_await longest_shortlist(question_, length);
  const BranchWords words = branch_words(shortlist ? *shortlist : question_);
  branch_ = co_await scorer.tokenize(words);
  own_tokens_ = tokens_in_all(*branch_);

  // When the options can crowd the state out of a path, the encoder stands by.
  const bool are_ranked =
      question_.type == QuestionType::choice || question_.type == QuestionType::score;
  if (room() == scorer.max_text_tokens() || !scorers_.encoder || !are_ranked ||
      own_tokens_ - branch_->tokens.size() <= scorer.max_tokens() / 4) {
    co_return;
  }
  if (is_taught_) {
    // A head needs the same features of every text.
    branch_.reset();
    is_shortlisted_ = false;
  } else {
    fallback_ =
        std::make_unique<QuestionReader>(question_, Scorers{.encoder = scorers_.encoder}, false);
    co_await fallback_->prepare();
  }
}

Task<> QuestionReader::phrase_tags() {
  for (const contract::Option& tag : question_.options) {
    TagNoul& noul = *nouls_.emplace_back(std::make_unique<TagNoul>());
    noul.question = contract::tag_noul(question_, tag);
    co_await noul.reader.emplace(noul.question, scorers_, is_taught_).prepare();
  }
}

Task<> QuestionReader::phrase() {
  const PromptScorer& scorer = *scorers_.prompts;
  const std::size_t limit = scorer.max_tokens();
  const OptionLength length = [&](const contract::Option& option) {
    return scorer.option_tokens(option);
  };
  std::optional<contract::Question> shortlist;
  if (is_shortlisted_) shortlist = co_await longest_shortlist(question_, length);
  phrased_ = scorer.phrase(shortlist ? *shortlist : question_);
  own_tokens_ = scorer.prior_tokens(*phrased_);
  const std::size_t option_tokens =
      own_tokens_ - scorer.component().tokenizer().encode(question_.instructions).size();
  // When the options crowd the state out of the prompt, the encoder takes over.
  if (own_tokens_ + kLeastRoom > limit && option_tokens > limit / 2 && scorers_.encoder &&
      question_.type != QuestionType::noul) {
    phrased_.reset();
    is_shortlisted_ = false;
  } else if (own_tokens_ > limit) {
    throw model::too_long("The question", own_tokens_, limit,
                          "Shorten it, or use a backend that reads more.", pointer_);
  }
}

// Similarity joins a prompted noul only if it has both criteria, and settings that give it weight.
// It never joins a reader's noul or tags.
bool QuestionReader::is_compared() const {
  const QuestionType type = question_.type;
  const auto has_weight = [&] {
    return Blend(scorers_.lead(), &scorers_.encoder->component(), type).uses_similarity();
  };
  if (branch_) {
    return is_shortlisted_ ||
           (type != QuestionType::noul && type != QuestionType::tags && has_weight());
  }
  if (!phrased_ || type != QuestionType::noul) return true;
  return !question_.options[0].description.empty() && !question_.options[1].description.empty() &&
         has_weight();
}

Task<> QuestionReader::encode_options() {
  const model::SentenceEncoder& encoder = *scorers_.encoder;
  for (const contract::Option& option : question_.options) {
    co_await Pause{};
    encoded_options_.push_back(
        for_encoder(option_text(question_, option), encoder, scorers_.trees != nullptr));
    const std::size_t tokens = encoded_options_.back().size();
    if (tokens > encoder.max_tokens()) {
      throw model::too_long("An option", tokens, encoder.max_tokens(), "Shorten it.", pointer_);
    }
  }
}

// Options that differ only in characters that no model can read would tie, whatever the text.
void QuestionReader::require_distinct() const {
  std::map<arch::Tokens, std::size_t> seen;
  for (std::size_t i = 0; i < question_.options.size(); ++i) {
    arch::Tokens read;
    bool has_unknown = false;
    if (!is_shortlisted_ && (phrased_ || (branch_ && question_.type != QuestionType::noul))) {
      read = phrased_ ? phrased_->labels[i] : branch_->leaves[i];
      has_unknown = model::has_unknown_token(scorers_.lead(), read);
    }
    if (!encoded_options_.empty()) {
      const arch::Tokens& tokens = encoded_options_[i];
      read.insert(read.end(), tokens.begin(), tokens.end());
      has_unknown |= model::has_unknown_token(scorers_.encoder->component(), tokens);
    }
    if (!has_unknown) continue;
    const auto [twin, is_new] = seen.emplace(std::move(read), i);
    if (is_new) continue;
    throw model::refusal("unreadable",
                         "This model cannot tell \"" + question_.options[twin->second].label +
                             "\" from \"" + question_.options[i].label +
                             "\": it cannot read the characters in which they differ. Use words.",
                         pointer_);
  }
}

std::uint64_t QuestionReader::fingerprint(model::Basis basis) const {
  return (is_encoder_alone() ? 0 : 3 * scorers_.lead().fingerprint(basis)) +
         (scorers_.encoder ? scorers_.encoder->component().fingerprint(basis) : 0);
}

std::size_t QuestionReader::most_passages() const {
  const std::size_t usual = decision_settings(scorers_.lead()).size("passages", kUsualPassages);
  return usual + (question_.type == QuestionType::tags ? question_.options.size() - 1 : 0);
}

bool QuestionReader::needs_embedding() const {
  return scorers_.encoder != nullptr && (is_taught_ || !encoded_options_.empty());
}

// `tokens` are those of the longest prompt or path.
Error QuestionReader::no_room(const Document& document, std::size_t tokens) const {
  const bool blames_text = !branch_ && !scorers_.encoder && tokens >= 2 * own_tokens_;
  return model::too_long("With the question, the text", tokens,
                         branch_ ? scorers_.trees->max_tokens() : scorers_.prompts->max_tokens(),
                         std::string("Shorten the ") + (blames_text ? "text" : "question") +
                             ", or use a backend that reads more.",
                         blames_text ? document.pointer : pointer_);
}

// Whether the encoder can read the text whole.
bool QuestionReader::admit_to_encoder(Document& document, model::Work& work) const {
  const model::SentenceEncoder& encoder = *scorers_.encoder;
  if (!document.encoded.empty()) return document.encoded.size() <= encoder.max_tokens();
  if (scorers_.prompts) {
    model::require_readable(encoder.component(), document.text, document.pointer);
  }
  document.encoded = for_encoder(document.text, encoder, document.trunk.has_value());
  if (document.encoded.empty()) {
    throw model::refusal("unreadable", "The text has no tokens.", document.pointer);
  }
  if (document.encoded.size() > encoder.max_tokens()) return false;
  work.add(document.encoded.size());
  return true;
}

void QuestionReader::admit_passages(Document& document, model::Work& work) const {
  if (document.long_text) return;
  document.long_text.emplace(document.text, document.pointer, *scorers_.encoder,
                             document.trunk.has_value());
  work.add(document.long_text->tokens());
}

// Which passages are read is not known until the encoder has run.
std::size_t QuestionReader::longest_excerpt(Document& document) const {
  std::vector<std::size_t>& lengths = document.passage_tokens;
  if (lengths.empty()) {
    const LongText& text = *document.long_text;
    for (const std::size_t index : text.sequence()) {
      lengths.push_back(scorers_.trees->passage_tokens(text.passages()[index]));
    }
    std::ranges::sort(lengths, std::greater());
  }
  const std::span longest = std::span(lengths).first(std::min(most_passages(), lengths.size()));
  return std::min(room(), std::accumulate(longest.begin(), longest.end(), std::size_t{0}));
}

Query QuestionReader::admit_to_reader(Document& document, model::Work& work) const {
  const bool is_long = document.tokens > scorers_.trees->max_text_tokens();
  const std::size_t path = (is_long ? kLeastRoom : document.tokens) + TreeScorer::kControlTokens +
                           longest_path(*branch_);
  if (path > scorers_.trees->max_tokens()) {
    if (fallback_) return fallback_->admit(document, work);
    throw no_room(document, path);
  }
  work.add(own_tokens_);
  Query query{this, &document, is_long};
  if (is_long || (needs_embedding() && !admit_to_encoder(document, work))) {
    admit_passages(document, work);
  }
  if (is_long) {
    query.excerpt_tokens = longest_excerpt(document);
    work.add(query.excerpt_tokens + TreeScorer::kControlTokens);
  } else if (!std::exchange(document.is_trunk_counted, true)) {
    work.add(document.tokens + TreeScorer::kControlTokens);
  }
  return query;
}

Query QuestionReader::admit(Document& document, model::Work& work) const {
  if (branch_) return admit_to_reader(document, work);
  Query query{this, &document};
  for (const auto& noul : nouls_) query.nouls.push_back(noul->reader->admit(document, work));
  if (!nouls_.empty()) return query;
  if (phrased_) {
    const std::size_t limit = scorers_.prompts->max_tokens();
    const std::size_t tokens = document.tokens > limit
                                   ? document.tokens + own_tokens_
                                   : scorers_.prompts->prompt(document.text, *phrased_).size();
    query.is_long = tokens > limit;
    if (query.is_long && (!scorers_.encoder || own_tokens_ + kLeastRoom > limit)) {
      throw no_room(document, tokens);
    }
    if (!query.is_long) work.add(tokens);
  }
  if (!query.is_long && needs_embedding()) query.is_long = !admit_to_encoder(document, work);
  if (!query.is_long) return query;
  admit_passages(document, work);
  work.add(document.long_text->finalists() * ((phrased_ ? own_tokens_ : 0) + kPassageTokens));
  return query;
}

// Empty if similarity has no part.
Task<Floats> QuestionReader::cosines(const Floats& embedding) const {
  Floats found;
  if (encoded_options_.empty()) co_return found;
  const std::vector<Floats> options = co_await scorers_.encoder->embed_cached(encoded_options_);
  for (const Floats& option : options) found.push_back(kernels::dot(embedding, option.data()));
  co_return found;
}

Floats QuestionReader::encoder_logits(const Floats& cosines) const {
  const model::Component& encoder = scorers_.encoder->component();
  return Blend(encoder, &encoder, question_.type).logits({}, cosines);
}

// The one place where the two models' opinions meet.
Floats QuestionReader::logits(const Floats& scores, const Floats& cosines) const {
  if (is_guess_) return Floats(question_.options.size());
  if (is_encoder_alone()) return encoder_logits(cosines);
  const Blend blend(scorers_.lead(), scorers_.encoder ? &scorers_.encoder->component() : nullptr,
                    question_.type);
  if (!is_shortlisted_) return blend.logits(scores, cosines);
  const Shortlist shortlist(encoder_logits(cosines));
  return shortlist.merge(blend.logits(scores, shortlist.pick(cosines)));
}

contract::Question QuestionReader::shortlisted(const Floats& cosines) const {
  return with_options(question_, Shortlist(encoder_logits(cosines)).pick(question_.options));
}

// The question as the reader is to see it for one text.
Branch QuestionReader::branch_for(const Document& document, const Floats& cosines) const {
  if (!is_shortlisted_) return *branch_;
  const TreeScorer& scorer = *scorers_.trees;
  const contract::Question asked = shortlisted(cosines);
  Branch branch = scorer.tokenize(branch_words(asked)).finish();
  // Shorter options than those that were admitted can have a longer list.
  if (scorer.room(branch) >= std::max<std::size_t>(document.tokens, 1)) return branch;
  return scorer.tokenize(branch_words(asked, false)).finish();
}

// The question as the prompted model is to see it for one text.
PromptedQuestion QuestionReader::phrased_for(const Floats& cosines) const {
  if (!is_shortlisted_) return *phrased_;
  PromptedQuestion phrased = scorers_.prompts->phrase(shortlisted(cosines));
  // A shortlist's prior is seldom in the cache, so a model that can do without it should.
  if (!decision_settings(scorers_.lead()).flag("shortlist_prior", true)) phrased.prior_weight = 0;
  return phrased;
}

}  // namespace offhand::decide
