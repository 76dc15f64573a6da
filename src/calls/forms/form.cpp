#include "calls/forms/form.h"

#include <algorithm>
#include <map>
#include <utility>

#include "calls/forms/facets.h"
#include "calls/forms/wording.h"
#include "text/unicode.h"

namespace offhand::forms {
namespace {

using grammar::Demand;
using grammar::Place;
using grammar::Shapes;
using Kind = FormPart::Kind;

// Definitions that refer to each other have too many paths to follow them further.
constexpr std::size_t kMaxRecursiveDepth = 6;
// A model is shown less, and the rules would take long over more.
constexpr std::size_t kMaxDescriptionBytes = 4096;

// The way from the root to a part.
struct Trail {
  std::string path, name;
  bool required = true;
  std::optional<std::size_t> group{};
  bool repeats = false;  // It is in an array of objects within its group.
  std::size_t depth = 0;
};

class FormReader {
 public:
  explicit FormReader(Form& form) : form_(form), validator_(*form.validator) {}

  Task<> read(FormPart& part, const Facets& facets, const Trail& trail) {
    part.first_slot = form_.slots.size();
    const bool is_untyped = takes_anything(part.place);
    if (const Json* given = facets.find("default");
        given && validator_.accepts(*given, part.place)) {
      part.fallback = *given;
    } else if (!is_untyped && validator_.accepts(Json(), part.place)) {
      part.fallback.emplace();
    }
    if (!is_recursive_ || trail.depth <= kMaxRecursiveDepth) {
      form_.is_whole &= trail.depth <= kMaxFormDepth && parts_++ <= kMaxFormParts;
      if (form_.is_whole) co_await read_kind(part, facets, trail);
      co_await Pause{};
    }
    part.end_slot = form_.slots.size();
    if (trail.depth == 0) co_await settle_units({&part, 1}, 0);
  }

 private:
  Task<> read_kind(FormPart& part, const Facets& facets, const Trail& outer) {
    Trail trail = outer;
    if (has_keys(part.place) && facets.find("const") == nullptr && facets.find("enum") == nullptr) {
      part.kind = Kind::object;
      co_return co_await read_members(part, part.place, facets, trail);
    }
    const Place items = validator_.items(part.place);
    const Facets item_facets = facets.items();
    const bool is_array = !items.empty() && facets.find("enum") == nullptr &&
                          facets.find("const") == nullptr &&
                          (!takes_anything(part.place) || !item_facets.all().empty());
    if (!is_array) {
      if (trail.depth > 0 || !is_object(part.place))
        co_return co_await read_slot(part, part.place, facets, facets, trail);
      part.kind = Kind::object;  // A tool with no parameters.
      co_return;
    }
    // A list of records, of which a text may have none.
    if (trail.depth == 0 && validator_.accepts(Json::array(), part.place))
      part.fallback = Json::array();
    trail.path += "/-";
    if (!has_keys(items)) {
      part.kind = Kind::list;
      co_return co_await read_slot(part, items, facets, item_facets, trail);
    }
    if (opened_twice(item_facets)) co_return;
    part.kind = Kind::objects;
    trail.repeats = trail.group.has_value();
    if (!trail.repeats) {
      trail.group = form_.groups++;
      trail.required = true;
    }
    co_await read_members(part, items, item_facets, trail);
  }

  bool is_object(const Place& place) const {
    return std::any_of(place.begin(), place.end(),
                       [&](Demand demand) { return !validator_.shapes(demand).objects.empty(); });
  }

  bool takes_anything(const Place& place) const {
    return is_object(place) && !validator_.items(place).empty() &&
           validator_.is_open(place, Shapes::string);
  }

  bool has_keys(const Place& place) const {
    for (const Demand demand : place) {
      for (const auto& shape : validator_.shapes(demand).objects) {
        if (!shape.properties.empty()) return true;
      }
    }
    return false;
  }

  bool opened_twice(const Facets& facets) const {
    const Json* properties = facets.find("properties");
    return properties != nullptr && std::count(open_.begin(), open_.end(), properties) >= 2;
  }

  Task<> read_members(FormPart& part, const Place& place, const Facets& facets,
                      const Trail& trail) {
    if (opened_twice(facets)) {
      part.kind = Kind::literal;
      co_return;
    }
    std::map<std::string, std::uint32_t> demanded;  // By how many of the shapes.
    std::uint32_t shapes = 0;
    for (const Demand demand : place) {
      for (const auto& shape : validator_.shapes(demand).objects) {
        ++shapes;
        for (const grammar::Property& property : shape.properties) {
          const auto [entry, is_new] = demanded.try_emplace(validator_.key_of(property), 0);
          if (is_new) part.members.emplace_back().key = entry->first;
          entry->second += property.required ? 1 : 0;
        }
      }
    }
    const Json* properties = facets.find("properties");
    is_recursive_ |= properties != nullptr && std::ranges::count(open_, properties) > 0;
    open_.push_back(properties);
    for (FormPart& member : part.members) {
      member.place = validator_.member(place, member.key);
      const Facets own = facets.member(member.key);
      const Trail inner{child_pointer(trail.path, member.key),
                        trail.name + (trail.name.empty() ? "" : ".") + member.key,
                        trail.required && demanded[member.key] == shapes,
                        trail.group,
                        trail.repeats,
                        trail.depth + 1};
      co_await read(member, own, inner);
    }
    open_.pop_back();
    co_await settle_units(part.members, part.first_slot);
  }

  // `facets` are of one value, and `whole` of the list if it is in one.
  Task<> read_slot(FormPart& part, const Place& place, const Facets& whole, const Facets& facets,
                   const Trail& trail) {
    Slot slot;
    slot.path = trail.path;
    slot.name = trail.name.empty() ? "value" : trail.name;
    for (const char* keyword : {"description", "title"}) {
      if (slot.description.empty()) slot.description = whole.text(keyword);
      if (slot.description.empty()) slot.description = facets.text(keyword);
    }
    const std::string_view kept =
        std::string_view(slot.description).substr(0, kMaxDescriptionBytes);
    slot.description.resize(text::whole_characters_length(kept));
    slot.is_list = part.kind == Kind::list || trail.repeats;
    slot.group = trail.group;
    slot.required = trail.required && !part.fallback;
    slot.validator = form_.validator;
    slot.place = place;
    slot.format = facets.text("format");
    if (slot.format.empty() && facets.find("pattern") != nullptr) slot.format = "pattern";
    choose_kind(slot, facets);
    if (slot.kind == SlotKind::options) co_await read_options(slot, facets);
    if (slot.kind == SlotKind::options && slot.options.empty()) {
      part.kind = Kind::literal;
      co_return;
    }
    if (part.kind != Kind::list) {
      part.kind = Kind::slot;
      if (slot.options.size() == 1 && !part.fallback) {
        part.fallback = slot.options[0].value;
        if (trail.required) co_return;  // There is nothing to choose.
      }
    }
    form_.slots.push_back(std::move(slot));
    maxima_.push_back(facets.find(facets.find("maximum") ? "maximum" : "exclusiveMaximum"));
  }

  void choose_kind(Slot& slot, const Facets& facets) {
    const bool takes_numbers = validator_.is_open(slot.place, Shapes::number);
    if (validator_.is_open(slot.place, Shapes::string)) {
      const Json* example = facets.find("default");
      const bool looks_numeric = facets.find("minimum") || facets.find("maximum") ||
                                 (example != nullptr && example->is_number());
      if (!takes_numbers || !looks_numeric || facets.names_type("string")) {
        return choose_layout(slot, facets);
      }
    }
    const bool whole = facets.names_type("integer") && !facets.names_type("number");
    slot.kind = !takes_numbers ? SlotKind::options : whole ? SlotKind::integer : SlotKind::number;
  }

  Task<> read_options(Slot& slot, const Facets& facets) {
    std::map<std::string, std::uint32_t> seen;
    const auto offer = [&](const Json& value, const Json* title) {
      if (value.is_null() || !validator_.accepts(value, slot.place)) return;
      const auto [entry, is_new] = seen.try_emplace(json_text(value), 0);
      if (!is_new) return;
      const Json& label = !value.is_string() && title != nullptr ? *title : value;
      slot.options.push_back(
          {label.is_string() ? label.get_ref<const std::string&>() : entry->first, value});
    };
    offer(true, nullptr);
    offer(false, nullptr);
    for (const Facets::Facet& facet : facets.all()) {
      if (const Json* value = find_member(*facet.schema, "const")) {
        offer(*value,
              &facet == facets.all().data() ? nullptr : find_member(*facet.schema, "title"));
      }
      if (const Json* values = find_member(*facet.schema, "enum")) {
        for (const Json& value : *values) {
          if (++options_ > kMaxFormOptions) {
            form_.is_whole = false;
            slot.options.clear();
            co_return;
          }
          offer(value, nullptr);
          co_await Pause{};
        }
      }
    }
  }

  // Once their object is read, since another slot there may hold the unit.
  Task<> settle_units(std::span<const FormPart> parts, std::size_t first_sibling) {
    std::optional<Siblings> siblings;
    for (const FormPart& part : parts) {
      if (!part.members.empty() || part.first_slot == part.end_slot) continue;
      Slot& slot = form_.slots[part.first_slot];
      if ((slot.kind != SlotKind::integer && slot.kind != SlotKind::number) || !slot.layout.empty())
        continue;
      if (!siblings) siblings.emplace(std::span(form_.slots).subspan(first_sibling));
      siblings->choose_unit(slot, maxima_[part.first_slot]);
      co_await Pause{};
    }
    if (siblings) siblings->find_terms();
  }

  Form& form_;
  grammar::Validator& validator_;
  std::size_t parts_ = 0, options_ = 0;
  bool is_recursive_ = false;
  std::vector<const Json*> open_;    // The `properties` of the objects being read.
  std::vector<const Json*> maxima_;  // Of each slot.
};

}  // namespace

Task<Form> read_form(const Json& schema, std::string_view pointer) {
  const grammar::Grammar compiled = co_await grammar::compile_schema(schema, pointer);
  Form form;
  form.validator = std::make_shared<grammar::Validator>(compiled);
  form.root.place = grammar::Validator::root();
  try {
    if (form.validator->shapes(0).empty()) {
      throw grammar::Refusal{grammar::Refusal::Kind::unsatisfiable, "nothing satisfies it"};
    }
    const grammar::References references(schema);
    const Facets facets(schema, references);
    const Trail start;
    FormReader reader(form);
    co_await reader.read(form.root, facets, start);
  } catch (const grammar::Refusal& refusal) {
    throw refusal.at("schema", std::string(pointer));
  }
  co_return form;
}

Task<Form> read_form(const contract::Tool& tool) {
  const Json schema = co_await tool.parameters();
  co_return co_await read_form(schema, tool.schema_pointer);
}

}  // namespace offhand::forms
