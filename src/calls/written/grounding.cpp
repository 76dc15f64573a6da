#include "calls/written/grounding.h"

#include <algorithm>
#include <utility>

namespace offhand::written {
namespace {

using forms::Value;
using grammar::Shapes;

// Without seconds and an offset, which a model fills in as it likes.
std::string_view to_the_minute(std::string_view moment) {
  const std::size_t colon = moment.find(':');
  return colon == moment.npos || moment.ends_with('M') ? moment : moment.substr(0, colon + 3);
}

bool means(const Json& written, const forms::Slot& slot, const Json& read) {
  if (!written.is_string() || !read.is_string() || slot.layout.empty()) return written == read;
  return to_the_minute(written.get_ref<const std::string&>()) ==
         to_the_minute(read.get_ref<const std::string&>());
}

const char* iso_layout(const english::When& when) {
  if (!when.has_time) return "CY-M-D";
  return when.has_day ? "CY-M-DTh:m" : "h:m";
}

}  // namespace

Grounding::Grounding(std::string_view text, const Conventions& conventions)
    : readings_(forms::Readings::of(text, conventions).finish()), quotations_(text) {}

Grounded Grounding::ground(const Written& written, const forms::Form& form) {
  form_ = &form;
  grounded_ = {};
  std::optional<Json> kept = keep(written, {form.root.place, "", ""});
  if (kept) grounded_.value = std::move(*kept);
  return std::move(grounded_);
}

std::optional<Json> Grounding::keep(const Written& written, const Spot& spot) {
  if (written.value.is_object()) return keep_object(written, spot);
  return written.value.is_array() ? keep_array(written, spot) : keep_scalar(written, spot);
}

std::optional<Json> Grounding::keep_object(const Written& object, const Spot& spot) {
  Json kept = Json::object();
  for (const Written& member : object.parts) {
    std::optional<Json> value = keep(
        member, {form_->validator->member(spot.place, member.key),
                 child_pointer(spot.pointer, member.key), child_pointer(spot.path, member.key)});
    if (value) append_member(kept, member.key, std::move(*value));
  }
  if (kept.empty()) return std::nullopt;
  return kept;
}

std::optional<Json> Grounding::keep_array(const Written& array, const Spot& spot) {
  const std::size_t earlier = grounded_.sources.size();
  const grammar::Place place = form_->validator->items(spot.place);
  Json kept = Json::array();
  for (const Written& item : array.parts) {
    std::optional<Json> value = keep(
        item, {place, child_pointer(spot.pointer, std::to_string(kept.size())), spot.path + "/-"});
    if (value) kept.push_back(std::move(*value));
  }
  // A tuple's items would move to places that mean something else.
  if (kept.size() == array.parts.size() || (!kept.empty() && !is_tuple(spot.place))) return kept;
  grounded_.sources.resize(earlier);
  return std::nullopt;
}

bool Grounding::is_tuple(const grammar::Place& place) const {
  for (const grammar::Demand demand : place) {
    for (const grammar::ArrayShape& array : form_->validator->shapes(demand).arrays) {
      if (!array.prefix.empty()) return true;
    }
  }
  return false;
}

std::optional<Json> Grounding::keep_scalar(const Written& scalar, const Spot& spot) {
  const Json& value = scalar.value;
  grammar::Validator& validator = *form_->validator;
  const bool is_free =
      (value.is_string() || value.is_number()) &&
      validator.is_open(spot.place, value.is_string() ? Shapes::string : Shapes::number);

  // Of several mentions, the first that no earlier value has taken, and its likeliest reading.
  const std::vector<Value> found = mentions(value, spot);
  const auto is_taken = [&](const Value& mention) {
    return std::ranges::find(taken_, mention.begin) != taken_.end();
  };
  const Value* best = nullptr;
  for (const Value& mention : found) {
    if (is_free && !validator.accepts(mention.json, spot.place)) continue;
    if (best == nullptr ||
        (is_taken(*best) == is_taken(mention) ? mention.certainty > best->certainty
                                              : is_taken(*best))) {
      best = &mention;
    }
  }
  if (best == nullptr && is_free) return std::nullopt;

  forms::Source& source = grounded_.sources.emplace_back();
  source = {spot.pointer, scalar.probability};
  if (best == nullptr) return value;
  taken_.push_back(best->begin);
  source.begin = best->begin;
  source.end = best->end;
  if (!is_free) return value;
  source.confidence *= best->certainty;
  grounded_.certainty *= best->certainty;
  return best->json;
}

std::vector<Value> Grounding::mentions(const Json& value, const Spot& spot) const {
  std::vector<Value> found;
  const auto slot = std::ranges::find(form_->slots, spot.path, &forms::Slot::path);
  if (slot != form_->slots.end()) {
    for (Value& candidate : forms::candidates(*slot, readings_)) {
      if (means(value, *slot, candidate.json)) found.push_back(std::move(candidate));
    }
  }
  if (!found.empty()) return found;
  if (value.is_number()) {
    for (const english::Number& number : readings_.numbers) {
      if (number.value != value.get<double>()) continue;
      found.push_back({number.begin, number.end, value, number.certainty});
    }
  }
  if (!value.is_string()) return found;
  const auto& string = value.get_ref<const std::string&>();
  found = quotations_.find(string);
  if (!found.empty()) return found;
  // Models write "tomorrow" as a date, even where the schema asks for none.
  for (const english::When& when : readings_.dates) {
    if (write_moment(when.moment, iso_layout(when)) != to_the_minute(string)) continue;
    found.push_back(
        {when.begin, when.end, readings_.text.substr(when.begin, when.end - when.begin)});
  }
  return found;
}

}  // namespace offhand::written
