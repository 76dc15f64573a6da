#include "calls/written/reply_grammar.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "text/unicode.h"

namespace offhand::written {
namespace {

using grammar::Demand;
using grammar::kAnyText;
using grammar::ObjectShape;
using grammar::Program;
using grammar::Shapes;

// Each key that may come next is a reading that the machine follows. Past this many, they keep the
// schema's order.
constexpr std::size_t kMaxUnorderedKeys = 128;
// A string can be longer than the words that give it, as a date is.
constexpr std::size_t kLeastStringBound = 32;

class Composer {
 public:
  explicit Composer(grammar::Parts parts) : parts_(std::move(parts)), program_(*parts_.program) {}

  // `build` gives the shapes of the document.
  template <class Build>
  grammar::Grammar compose(std::size_t input_bytes, const Build& build) {
    try {
      program_.terms.allow_work(grammar::kCompileWork);
      loosen(input_bytes);
      Shapes document = build();
      program_.values[0] = std::move(document);
    } catch (const grammar::Refusal& refusal) {
      throw refusal.at(program_.keyword, program_.pointer);
    }
    return parts_.program;
  }

  [[nodiscard]] const Shapes& root(std::size_t schema) const {
    return program_.values[parts_.roots[schema]];
  }

  Demand add(Shapes shapes) {
    program_.values.push_back(std::move(shapes));
    return static_cast<Demand>(program_.values.size() - 1);
  }

  ObjectShape call(std::size_t schema, const std::string& name, const CallLayout& layout) {
    Shapes named;
    named.scalars[Shapes::string] = program_.terms.words({text::decode_utf8(name)});
    Shapes arguments;
    if (layout.wrapping_key.empty()) {
      arguments.objects = root(schema).objects;
      for (ObjectShape& object : arguments.objects) drop_unlisted_keys(object);
    } else {
      arguments.objects.emplace_back().others = {
          {program_.terms.words({text::decode_utf8(layout.wrapping_key)}), parts_.roots[schema]}};
    }
    ObjectShape object;
    object.others.clear();
    object.properties.push_back(required("name", std::move(named)));
    object.properties.push_back(required(layout.arguments_key, std::move(arguments)));
    return object;
  }

  void allow_line_break() {
    program_.text = program_.terms.repeat(program_.terms.range('\n', '\n'), 0, 1);
  }

 private:
  grammar::Property required(std::string_view key, Shapes value) {
    program_.names.push_back(text::decode_utf8(key));
    return {static_cast<std::uint32_t>(program_.names.size() - 1), add(std::move(value)), true,
            true};
  }

  void loosen(std::size_t input_bytes) {
    for (Shapes& shapes : program_.values) {
      for (ObjectShape& object : shapes.objects) loosen(object);
      for (grammar::ArrayShape& array : shapes.arrays) {
        array.min = 0;
        array.max = std::min<std::uint32_t>(array.max, std::max(input_bytes, array.prefix.size()));
      }
      if (shapes.scalars[Shapes::string] != kAnyText) continue;
      shapes.scalars[Shapes::string] =
          program_.terms.repeat(grammar::kAnyChar, 0, std::max(input_bytes, kLeastStringBound));
    }
  }

  void loosen(ObjectShape& object) {
    object.min = 0;
    if (!object.properties.empty()) drop_unlisted_keys(object);
    for (grammar::Property& property : object.properties) property.required = false;
    if (object.properties.size() > kMaxUnorderedKeys) return;
    // The machine takes classes of keys in any order, and each key once.
    for (const grammar::Property& property : object.properties) {
      object.others.push_back(
          {program_.terms.words({program_.names[property.name]}), property.value});
    }
    object.properties.clear();
  }

  // Those that the schema only fails to forbid.
  void drop_unlisted_keys(ObjectShape& object) const {
    std::erase_if(object.others, [&](const grammar::KeyClass& others) {
      const Shapes& value = program_.values[others.value];
      return !program_.terms.listed(others.keys) &&
             std::ranges::count(value.scalars, grammar::kNothing) == 0 && !value.arrays.empty() &&
             !value.objects.empty();
    });
  }

  grammar::Parts parts_;
  Program& program_;
};

}  // namespace

Task<grammar::Grammar> calls_grammar(std::span<const ShownTool> tools, const CallLayout& layout,
                                     std::size_t input_bytes, std::string_view pointer) {
  std::vector<grammar::PartSchema> schemas;
  for (const ShownTool& tool : tools) schemas.push_back({&tool.parameters, tool.pointer});
  Composer composer(co_await grammar::compile_parts(schemas, pointer));
  co_return composer.compose(input_bytes, [&] {
    grammar::check_limit(tools.size(), grammar::kMaxShapes, "tools to choose from");
    if (layout.may_end_line) composer.allow_line_break();
    Shapes call;
    for (std::size_t i = 0; i < tools.size(); ++i) {
      call.objects.push_back(composer.call(i, tools[i].name, layout));
    }
    if (layout.most_listed == 0) return call;
    Shapes list;
    grammar::ArrayShape& calls = list.arrays.emplace_back();
    calls.rest = composer.add(std::move(call));
    calls.max = layout.most_listed;
    return list;
  });
}

Task<grammar::Grammar> record_grammar(const Json& schema, std::size_t input_bytes) {
  const grammar::PartSchema part{&schema, "/schema"};
  Composer composer(co_await grammar::compile_parts({&part, 1}, part.pointer));
  co_return composer.compose(input_bytes, [&] {
    Shapes record = composer.root(0);
    // A schema with `properties` and no `type` also takes any number or string.
    if (schema.contains("properties") && !record.objects.empty()) {
      record.scalars = {};
      record.arrays.clear();
    }
    return record;
  });
}

}  // namespace offhand::written
