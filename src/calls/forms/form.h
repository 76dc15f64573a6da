#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "contract/call.h"
#include "english/units.h"
#include "grammar/validator.h"

// A schema as a flat list of slots, each of which a span of the input or a listed option can fill.
namespace offhand::forms {

inline constexpr std::size_t kMaxFormDepth = 32;  // Objects within one another.
inline constexpr std::size_t kMaxFormParts = 2000;
inline constexpr std::size_t kMaxFormOptions = 20'000;

inline constexpr std::string_view kDurationLayout = "PT";

enum class SlotKind : std::uint8_t { text, integer, number, date, time, date_time, options };

struct SlotOption {
  std::string label;
  Json value;
};

struct Slot {
  std::string path;         // A JSON pointer, with "-" for an array's item: "/items/-/name".
  std::string name;         // Dotted: "items.name".
  std::string description;  // Or else the title. It may be empty.
  SlotKind kind = SlotKind::text;
  std::vector<SlotOption> options;   // A boolean's are "true", then "false".
  bool is_list = false;              // It takes several picks.
  std::optional<std::size_t> group;  // Of the array of objects that it is in: below `Form::groups`.
  // The form, or its item of the group, is incomplete without it.
  bool required = false;

  // How values are read for it.
  std::string format;  // Its own, or "pattern" if it has only that. Empty if it has neither.
  std::shared_ptr<grammar::Validator> validator;
  grammar::Place place;  // Of one value.
  // For `write_moment`. An integer with one is the hour or the minute of a time. A number with
  // `kDurationLayout` is written as an ISO 8601 duration.
  std::string layout;
  english::Unit unit;  // That numbers are converted to, if it has a dimension.
  // It means one end of "2-3 cups", or one term of "2 hours 15 minutes".
  bool takes_range_end = false, takes_term = false;
};

// The schema's structure, by which picks are put together.
struct FormPart {
  enum class Kind : std::uint8_t { slot, list, object, objects, literal };
  Kind kind = Kind::literal;
  std::string key;  // In its parent.
  grammar::Place place;
  std::optional<Json> fallback;              // What it is when it is required and absent.
  std::size_t first_slot = 0, end_slot = 0;  // The slots within it.
  std::vector<FormPart> members;             // Of the object, or of each of the objects.
};

// It holds nothing of a request, so it can be cached.
struct Form {
  std::vector<Slot> slots;  // In the schema's order.
  std::size_t groups = 0;
  FormPart root;
  bool is_whole = true;  // Or else it passed a limit, and the rest has no slots.
  std::shared_ptr<grammar::Validator> validator;
};

// Throws as `grammar::compile_schema` does. `pointer` is the schema's place in the request.
Task<Form> read_form(const Json& schema, std::string_view pointer);
Task<Form> read_form(const contract::Tool& tool);

}  // namespace offhand::forms
