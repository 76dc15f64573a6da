#include "calls/pointer/layout.h"

#include <algorithm>

namespace offhand::pointer {
namespace {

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
  Arranger(const Subject& subject, const model::Component& base)
      : subject_(subject), wording_(base.tokenizer()) {
    const bool is_reply = subject.purpose == Purpose::reply;
    if (is_reply && is_reader(base)) {
      std::string names;
      for (const std::size_t slot : subject.asked) {
        names += (names.empty() ? "" : ", ") + english::words_of(subject.form->slots[slot].name);
      }
      append(header_, wording_.tokenize("Asked for " + names + "."));
    }
    append(header_, wording_.tokenize(subject.purpose == Purpose::record ? "Extract"
                                      : is_reply && !is_reader(base)     ? "Answer for"
                                                                         : "Tool:"));
    const std::string_view name = subject.name.empty() ? "record" : subject.name;
    header_.items.push_back(describe(header_, wording_.heading(name, subject.description)));
    pages_.push_back(header_);
  }

  Task<> add(std::size_t index) {
    const forms::Slot& slot = subject_.form->slots[index];
    const Wording::Heading words = wording_.heading(slot.name, slot.description);
    co_await Pause{};
    const auto open = [&] {
      Item item = describe(page(), words);
      item.kind = trait_of(slot.kind);
      item.is_list = slot.is_list || slot.group;
      item.required = subject_.purpose == Purpose::reply ? subject_.asks(index) : slot.required;
      return item;
    };
    // A slot is parted from its options only if they cannot share a page.
    make_room(words.name.size() + words.description.size() + 3 * slot.options.size());
    Item item = open();
    if (slot.kind != forms::SlotKind::options) page().items.push_back(item);

    for (const forms::SlotOption& option : slot.options) {
      if (is_too_long()) co_return;
      co_await Pause{};
      const bool is_boolean = option.value.is_boolean();
      const bool is_yes = is_boolean && option.value.get<bool>();
      const nn::Tokens label = wording_.tokenize(words_of(option) + ",");
      if (make_room(label.size())) item = open();
      item.name = append(page(), label);
      item.kind = !is_boolean ? Trait::option : is_yes ? Trait::yes : Trait::no;
      page().items.push_back(item);
    }
  }

  [[nodiscard]] bool is_too_long() const { return full_tokens_ > kMaxWork; }
  Layout take() { return {std::move(pages_), wording_.is_abridged()}; }

 private:
  Page& page() { return pages_.back(); }

  static Range append(Page& page, const nn::Tokens& tokens) {
    page.tokens.insert(page.tokens.end(), tokens.begin(), tokens.end());
    return {page.tokens.size() - tokens.size(), page.tokens.size()};
  }

  static Item describe(Page& page, const Wording::Heading& words) {
    const Range name = append(page, words.name);
    return {name, {name.begin, append(page, words.description).end}};
  }

  // Returns true if that took a new page.
  bool make_room(std::size_t tokens) {
    if (page().items.size() == 1 || page().tokens.size() + tokens <= kFullPage) return false;
    full_tokens_ += page().tokens.size();
    pages_.push_back(header_);
    return true;
  }

  const Subject& subject_;
  Wording wording_;
  Page header_;
  std::vector<Page> pages_;
  std::size_t full_tokens_ = 0;  // Of all the pages but the last.
};

}  // namespace

Task<Layout> lay_out(const Subject& subject, const model::Component& base) {
  Arranger arranger(subject, base);
  for (const std::size_t slot : subject.slots) {
    if (!arranger.is_too_long()) co_await arranger.add(slot);
  }
  co_return arranger.take();
}

nn::Tokens Wording::tokenize(std::string_view words, std::size_t most) {
  nn::Tokens ids;
  for (const text::Token& token : tokenizer_.encode(words.substr(0, most * kMaxTokenBytes))) {
    ids.push_back(token.id);
  }
  is_abridged_ |= ids.size() > most || words.size() > most * kMaxTokenBytes;
  ids.resize(std::min(ids.size(), most));
  return ids;
}

Wording::Heading Wording::heading(std::string_view name, std::string_view description) {
  return {tokenize(english::words_of(name) + ":"),
          tokenize(as_sentence(description), kMaxDescriptionTokens)};
}

std::string words_of(const forms::SlotOption& option) {
  if (!option.value.is_boolean()) return english::words_of(option.label);
  return option.value.get<bool>() ? "yes" : "no";
}

}  // namespace offhand::pointer
