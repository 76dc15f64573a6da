#include "calls/forms/record.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "calls/forms/filled.h"
#include "calls/forms/literals.h"
#include "calls/forms/response.h"
#include "text/unicode.h"

namespace offhand::forms {
namespace {

using grammar::Demand;
using Kind = FormPart::Kind;
using Reason = Dropped::Reason;
using Picks = std::vector<const Pick*>;

constexpr float kLiteralConfidence = 0.6F;
// A longer array is tried only at the lengths that its schema names, to keep the time linear.
constexpr std::size_t kLongestMended = 64;

// What any of the shapes of an array allows.
struct ArrayBounds {
  ArrayBounds(const grammar::Validator& validator, const grammar::Place& place) {
    for (const Demand demand : place) {
      for (const auto& shape : validator.shapes(demand).arrays) {
        least = std::min<std::size_t>(least, shape.min);
        most = std::max<std::size_t>(most, shape.max);
        maxima.push_back(shape.max);
        is_unique = is_unique && shape.unique != grammar::kAnyValue;
      }
    }
  }

  std::size_t least = SIZE_MAX, most = 0;
  std::vector<std::size_t> maxima;
  bool is_unique = true;
};

// Each item's place from the most confident down. The first of equals comes first.
std::vector<std::size_t> ranks_of(const std::vector<Filled>& items) {
  std::vector<std::pair<float, std::size_t>> order;
  order.reserve(items.size());
  for (const Filled& item : items) order.emplace_back(-item.weight(), order.size());
  std::ranges::sort(order);
  std::vector<std::size_t> ranks(items.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank].second] = rank;
  return ranks;
}

Filled array_of(const std::vector<Filled>& items, const std::vector<std::size_t>& ranks,
                std::size_t length) {
  Filled array{Json::array()};
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (ranks[i] >= length) continue;
    array.adopt_notes(items[i], std::to_string(array.value->size()));
    array.value->push_back(*items[i].value);
  }
  return array;
}

Filled rejected() {
  return {{}, {}, {Dropped{}}};
}

class Builder {
 public:
  Builder(const Form& form, const Picks& picks, std::string_view text, const Known& known,
          std::size_t query_start)
      : form_(form),
        validator_(*form.validator),
        picks_(picks),
        text_(text),
        known_(known),
        known_fields_(known, text),
        query_start_(query_start) {}

  // A part that is `needed` comes to a value or says what it lacks.
  Task<Filled> fill(const FormPart& part, const Picks& outer, const Given& given, bool needed) {
    Picks picks;
    for (const Pick* pick : outer) {
      if (pick->slot >= part.first_slot && pick->slot < part.end_slot) picks.push_back(pick);
    }
    if (picks.empty() && is_valid(given, part)) co_return known_fields_.fill(given);
    const bool is_leaf = part.kind == Kind::slot || part.kind == Kind::list;
    if (is_leaf && std::ranges::any_of(picks, &Pick::is_unfit)) co_return lacking();
    Filled filled;
    switch (part.kind) {
      case Kind::slot:
        filled = fill_slot(part, picks);
        break;
      case Kind::list:
        filled = co_await fill_list(part, picks);
        break;
      case Kind::object:
        filled = co_await fill_object(part, part.place, picks, given, needed && !part.fallback);
        break;
      case Kind::objects:
        filled = co_await fill_objects(part, picks, given);
        break;
      case Kind::literal:
        if (!known_.is_reply) filled = fill_literal(part);
        break;
    }
    if (filled.value || filled.lacks()) co_return filled;
    if (is_valid(given, part)) {
      filled.replace(known_fields_.fill(given));
      co_return filled;
    }
    if (known_.is_reply && filled.dropped.empty() && given.items() > 0) {
      filled.dropped.push_back({"", given.items(), reason_to_refuse(part, given.items())});
    }
    if (needed) filled.replace(part.fallback ? Filled{part.fallback} : lacking());
    co_return filled;
  }

 private:
  bool is_valid(const Given& given, const FormPart& part) {
    // An object is always gone through, since defaults may hold keys that are for other tools.
    return given.value != nullptr &&
           !(part.kind == Kind::object && given.value->is_object() && !known_.is_reply) &&
           validator_.accepts(*given.value, part.place);
  }

  // A default that does not fit is no loss, since it may be meant for another tool.
  static bool is_picked(const FormPart& part, const Picks& picks) {
    return std::ranges::any_of(picks, [&](const Pick* pick) {
      return pick->slot >= part.first_slot && pick->slot < part.end_slot;
    });
  }

  static Filled from_pick(const Pick& pick) {
    const Value& value = pick.value;
    return single(value.json, {"", false, pick.confidence, value.begin,
                               pick.has_span ? value.end : value.begin});
  }

  Filled fill_slot(const FormPart& part, const Picks& picks) {
    const Pick* best = nullptr;
    for (const Pick* pick : picks) {
      if (best != nullptr && pick->confidence <= best->confidence) continue;
      if (validator_.accepts(pick->value.json, part.place)) best = pick;
    }
    if (best != nullptr) return from_pick(*best);
    return picks.empty() ? Filled{} : rejected();
  }

  Task<Filled> fill_list(const FormPart& part, const Picks& picks) {
    std::vector<Filled> items;
    for (const Pick* pick : picks) {
      const bool fits = validator_.accepts(pick->value.json, form_.slots[pick->slot].place);
      items.push_back(fits ? from_pick(*pick) : rejected());
      co_await Pause{};
    }
    co_return co_await fill_array(part, items);
  }

  Task<Filled> fill_objects(const FormPart& part, const Picks& picks, const Given& given) {
    // Within an item of a group, a slot's second pick starts the second object.
    std::vector<std::size_t> counts(part.end_slot - part.first_slot);
    const bool is_inner = std::exchange(in_group_, true);
    std::map<std::size_t, Picks> by_item;
    for (std::size_t index = 0; index < given.items(); ++index) by_item[index];
    for (const Pick* pick : picks)
      by_item[is_inner ? counts[pick->slot - part.first_slot]++ : pick->item].push_back(pick);
    const grammar::Place place = validator_.items(part.place);
    std::vector<Filled> items;
    items.reserve(by_item.size());
    for (const auto& [index, own] : by_item) {
      const Given item = given.item(index);
      items.push_back(co_await fill_object(part, place, own, item, false));
    }
    in_group_ = is_inner;
    co_return co_await fill_array(part, items);
  }

  [[nodiscard]] Reason reason_to_refuse(const FormPart& part, std::size_t length) const {
    const ArrayBounds bounds(validator_, part.place);
    if (bounds.maxima.empty()) return Reason::invalid;
    return length > bounds.most    ? Reason::too_many
           : length < bounds.least ? Reason::too_few
                                   : Reason::invalid;
  }

  // Drops the least confident items, until the array is valid or empty. A repeat is no loss.
  Task<Filled> fill_array(const FormPart& part, std::vector<Filled>& items) {
    const ArrayBounds bounds(validator_, part.place);
    std::size_t invalid = 0;
    std::set<std::string> seen;
    std::vector<Filled> kept;
    for (Filled& item : items) {
      if (!item.value) {
        invalid += item.dropped.empty() ? 0 : 1;
      } else if (!bounds.is_unique || seen.insert(json_text(*item.value)).second) {
        kept.push_back(std::move(item));
      }
    }
    const std::vector<std::size_t> ranks = ranks_of(kept);
    const std::size_t longest = std::min(kept.size(), bounds.most);
    Filled array;
    std::size_t length = longest;
    for (; length > 0; --length) {
      if (known_.is_reply && length < kept.size()) continue;  // A reply is judged, never mended.
      if (length < longest && length > kLongestMended &&
          std::ranges::find(bounds.maxima, length) == bounds.maxima.end()) {
        continue;
      }
      Filled tried = array_of(kept, ranks, length);
      co_await Pause{};
      if (!tried.lacks() && !validator_.accepts(*tried.value, part.place)) continue;
      array = std::move(tried);
      break;
    }
    if (length < kept.size()) {
      array.dropped.push_back({"", kept.size() - length, reason_to_refuse(part, kept.size())});
    }
    if (invalid > 0) array.dropped.push_back({"", invalid, Reason::invalid});
    co_return array;
  }

  Task<Filled> fill_object(const FormPart& part, const grammar::Place& place, const Picks& picks,
                           const Given& given, bool needed) {
    std::vector<Filled> members;
    bool is_empty = given.value == nullptr || !given.value->is_object();
    for (const FormPart& member : part.members) {
      const Given own = given.member(member.key, index_);
      members.push_back(co_await fill(member, picks, own, false));
      co_await Pause{};
      is_empty = is_empty && !members.back().value && !members.back().lacks();
    }
    if (is_empty && !needed) {
      Filled nothing;
      for (std::size_t i = 0; i < members.size(); ++i)
        nothing.adopt_notes(members[i], part.members[i].key);
      co_return nothing;
    }

    // A union, a condition or a dependency gives several shapes. The one that loses least is taken.
    const grammar::ObjectShape* best = nullptr;
    float least_loss = std::numeric_limits<float>::max();
    for (const Demand demand : place) {
      for (const auto& shape : validator_.shapes(demand).objects) {
        const float loss = loss_in(shape, part, members);
        co_await Pause{};
        if (loss >= least_loss) continue;
        least_loss = loss;
        best = &shape;
      }
    }
    if (best != nullptr) co_return co_await shape_object(*best, part, members, picks, given);
    co_return picks.empty() ? Filled{} : rejected();
  }

  bool suits(const grammar::ObjectShape& shape, const FormPart& member, const Filled& filled) {
    const grammar::Place place = validator_.member(shape, member.key);
    if (!filled.lacks()) return filled.value && validator_.accepts(*filled.value, place);
    return !place.empty() && !validator_.shapes(place[0]).empty();
  }

  bool demands(const grammar::ObjectShape& shape, const FormPart& member) {
    const grammar::Property* property = validator_.property(shape, member.key);
    return property != nullptr && property->required;
  }

  // Dropping what was said costs its confidence. Having to ask costs a little.
  float loss_in(const grammar::ObjectShape& shape, const FormPart& part,
                const std::vector<Filled>& members) {
    float loss = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (suits(shape, part.members[i], members[i])) continue;
      loss += members[i].weight() + (demands(shape, part.members[i]) ? 0.25F : 0);
    }
    return loss;
  }

  // The one option that this shape leaves a member, as it does for a union's tag.
  Filled only_option(const grammar::ObjectShape& shape, const FormPart& member) {
    Filled only = lacking();
    if (member.kind != Kind::slot || member.first_slot == member.end_slot) return only;
    for (const SlotOption& option : form_.slots[member.first_slot].options) {
      if (!validator_.accepts(option.value, validator_.member(shape, member.key))) continue;
      if (only.value) return lacking();
      only = Filled{option.value};
    }
    return only;
  }

  Task<Filled> shape_object(const grammar::ObjectShape& shape, const FormPart& part,
                            std::vector<Filled>& members, const Picks& picks, const Given& given) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const FormPart& member = part.members[i];
      Filled& filled = members[i];
      if (!suits(shape, member, filled)) {
        const bool was_given = filled.value.has_value();
        if (was_given && is_picked(member, picks)) filled.drop(Reason::invalid);
        filled.replace({});
        if (!demands(shape, member)) continue;
        const Given own = given.member(member.key, index_);
        if (!was_given) filled.replace(co_await fill(member, picks, own, true));
        if (!suits(shape, member, filled) || (member.kind == Kind::slot && filled.lacks())) {
          filled.replace(only_option(shape, member));
        }
      }
      count += filled.value ? 1 : 0;
      co_await Pause{};
    }
    for (; count > shape.max; --count) {
      Filled& least = least_confident(members);
      const FormPart& member = part.members[&least - members.data()];
      if (is_picked(member, picks) || known_.is_reply) least.drop(Reason::too_many);
      least.replace(demands(shape, member) ? lacking() : Filled{});
    }
    Filled object{Json::object()};
    for (std::size_t i = 0; i < members.size(); ++i) {
      object.adopt_notes(members[i], part.members[i].key);
      // An object that holds nothing yet is left out: `missing` names its fields.
      if (members[i].value && !(members[i].value->empty() && members[i].lacks())) {
        append_member(*object.value, part.members[i].key, std::move(*members[i].value));
      }
    }
    if (known_.is_reply) count += keep_others(shape, given, object);
    if (count < shape.min && !object.lacks()) object.notes.push_back({"", true});
    co_return object;
  }

  // Adds the given members that the schema allows without naming them, and counts them.
  std::size_t keep_others(const grammar::ObjectShape& shape, const Given& given, Filled& object) {
    if (given.value == nullptr || !given.value->is_object()) return 0;
    const Json named = *object.value;
    MemberIndex of_named;
    std::size_t count = 0;
    for (const auto& [key, value] : given.value->get_ref<const Json::object_t&>()) {
      if (of_named.find(named, key) != nullptr) continue;
      if (!validator_.accepts(value, validator_.member(shape, key))) continue;
      object.adopt_notes(known_fields_.fill(given.member(key, index_)), key);
      append_member(*object.value, key, value);
      ++count;
    }
    return count;
  }

  // The first literal that fits and is not used yet, or else all of them as the items of an array.
  Filled fill_literal(const FormPart& part) {
    if (!literals_) {
      literals_ = read_literals(text_);
      for (Value& literal : *literals_) {
        if (literal.begin < query_start_) literal.json = nullptr;
        for (const Pick* pick : picks_) {
          const Value& taken = pick->value;
          if (pick->has_span && taken.begin < literal.end && literal.begin < taken.end)
            literal.json = nullptr;
        }
      }
    }
    Filled all = single(Json::array(), {"", false, kLiteralConfidence});
    for (Value& literal : *literals_) {
      if (literal.json.is_null()) continue;
      if (validator_.accepts(literal.json, part.place)) {
        return single(std::move(literal.json),
                      {"", false, kLiteralConfidence, literal.begin, literal.end});
      }
      if (all.value->empty()) all.notes[0].begin = literal.begin;
      all.notes[0].end = literal.end;
      all.value->push_back(literal.json);
    }
    if (all.value->empty() || !validator_.accepts(*all.value, part.place)) return {};
    literals_->clear();
    return all;
  }

  const Form& form_;
  grammar::Validator& validator_;
  const Picks& picks_;
  std::string_view text_;
  const Known& known_;
  const KnownFields known_fields_;
  std::size_t query_start_;
  MemberIndex index_;  // Of what is known.
  bool in_group_ = false;
  std::optional<std::vector<Value>> literals_;  // One that is used becomes null.
};

// The JavaScript string index of each byte offset.
std::vector<std::uint32_t> utf16_indices(std::string_view text) {
  std::vector<std::uint32_t> indices(text.size() + 1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    indices[at + 1] = indices[at] + text::utf16_units(text[at]);
  }
  return indices;
}

}  // namespace

Task<Record> build_record(const Form& form, const std::vector<Pick>& picks, std::string_view text,
                          const Known& known, std::size_t query_start) {
  Picks listed;
  for (const Pick& pick : picks) listed.push_back(&pick);
  const Given given{known.arguments.is_null() ? nullptr : &known.arguments};
  Builder builder(form, listed, text, known, query_start);
  Filled filled = co_await builder.fill(form.root, listed, given, true);

  Record record;
  record.dropped = known.dropped;
  for (Dropped& loss : filled.dropped) record.dropped.push_back(std::move(loss));
  if (filled.value) record.value = std::move(*filled.value);
  co_await Pause{};
  if (!filled.lacks() && !form.validator->accepts(record.value)) filled.notes.push_back({"", true});
  const std::vector<std::uint32_t> indices = utf16_indices(text.substr(query_start));
  for (Note& note : filled.notes) {
    co_await Pause{};
    if (note.is_missing) {
      record.missing.push_back(std::move(note.pointer));
      continue;
    }
    Json& field = append_member(record.fields, std::move(note.pointer), Json::object());
    append_member(field, "confidence", confidence_json(note.confidence));
    if (note.begin < query_start || note.begin >= note.end || note.end > text.size()) continue;
    Json& span = append_member(field, "span", Json::array());
    span.push_back(indices[note.begin - query_start]);
    span.push_back(indices[note.end - query_start]);
  }
  co_return record;
}

}  // namespace offhand::forms
