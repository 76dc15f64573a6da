#include "calls/pointer/layout.h"

#include <algorithm>

namespace offhand::pointer {
namespace {

constexpr std::size_t kMaxNameTokens = 24;
constexpr std::size_t kMaxDescriptionTokens = 96;
// Few forms that the pointer learnt from were longer. A page with one item may pass it.
constexpr std::size_t kFullPage = 200;
constexpr std::size_t kMaxTokenBytes = 32;

std::string as_sentence(std::string_view description) {
  const std::size_t last = description.find_last_not_of(". \t\r\n");
  return std::string(description.substr(0, last + 1)) + ".";
}

Trait trait_of(forms::SlotKind kind) {
  constexpr Trait kByKind[] = {Trait::text, Trait::integer,   Trait::number, Trait::date,
                               Trait::time, Trait::date_time, Trait::option};
  return kByKind[static_cast<std::size_t>(kind)];
}

class Arranger {
 public:
  Arranger(const Subject& subject, const text::Tokenizer& tokenizer)
      : tokenizer_(tokenizer), is_reply_(subject.purpose == Purpose::reply) {
    constexpr std::string_view kOpenings[] = {"Tool:", "Extract", "Answer for"};
    append(header_, tokenize(kOpenings[static_cast<std::size_t>(subject.purpose)], kMaxNameTokens));
    const std::string_view name = subject.name.empty() ? "record" : subject.name;
    header_.items.push_back(describe(header_, heading(name, subject.description)));
    layout_.pages.push_back(header_);
  }

  void add(const forms::Slot& slot) {
    const Heading words = heading(slot.name, slot.description);
    const auto open = [&] {
      Item item = describe(page(), words);
      item.kind = trait_of(slot.kind);
      item.is_list = slot.is_list || slot.group;
      item.required = slot.required || is_reply_;
      return item;
    };
    // A slot is parted from its options only if they cannot share a page.
    make_room(words.name.size() + words.description.size() + 3 * slot.options.size());
    Item item = open();
    if (slot.kind != forms::SlotKind::options) page().items.push_back(item);

    for (const forms::SlotOption& option : slot.options) {
      const bool is_boolean = option.value.is_boolean();
      const bool is_yes = is_boolean && option.value.get<bool>();
      const std::string word = !is_boolean ? english::words_of(option.label)
                               : is_yes    ? "yes"
                                           : "no";
      const nn::Tokens label = tokenize(word + ",", kMaxNameTokens);
      if (make_room(label.size())) item = open();
      item.name = append(page(), label);
      item.kind = !is_boolean ? Trait::option : is_yes ? Trait::yes : Trait::no;
      page().items.push_back(item);
    }
  }

  Layout take() { return std::move(layout_); }

 private:
  struct Heading {
    nn::Tokens name, description;
  };

  Page& page() { return layout_.pages.back(); }

  nn::Tokens tokenize(std::string_view words, std::size_t most) {
    nn::Tokens ids;
    for (const text::Token& token : tokenizer_.encode(words.substr(0, most * kMaxTokenBytes))) {
      ids.push_back(token.id);
    }
    layout_.is_abridged |= ids.size() > most || words.size() > most * kMaxTokenBytes;
    ids.resize(std::min(ids.size(), most));
    return ids;
  }

  Heading heading(std::string_view name, std::string_view description) {
    return {tokenize(english::words_of(name) + ":", kMaxNameTokens),
            tokenize(as_sentence(description), kMaxDescriptionTokens)};
  }

  static Range append(Page& page, const nn::Tokens& tokens) {
    page.tokens.insert(page.tokens.end(), tokens.begin(), tokens.end());
    return {page.tokens.size() - tokens.size(), page.tokens.size()};
  }

  static Item describe(Page& page, const Heading& words) {
    const Range name = append(page, words.name);
    return {name, {name.begin, append(page, words.description).end}};
  }

  // Returns true if that took a new page.
  bool make_room(std::size_t tokens) {
    if (page().items.size() == 1 || page().tokens.size() + tokens <= kFullPage) return false;
    layout_.pages.push_back(header_);
    return true;
  }

  const text::Tokenizer& tokenizer_;
  bool is_reply_;
  Page header_;
  Layout layout_;
};

}  // namespace

Layout lay_out(const Subject& subject, const text::Tokenizer& tokenizer) {
  Arranger arranger(subject, tokenizer);
  for (const std::size_t slot : subject.slots) arranger.add(subject.form->slots[slot]);
  return arranger.take();
}

}  // namespace offhand::pointer
