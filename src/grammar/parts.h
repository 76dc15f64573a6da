#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "grammar/program.h"

// Several schemas in one program, for a document that holds a value of any of them.
namespace offhand::grammar {

struct PartSchema {
  const Json* schema;        // Its references stay within it.
  std::string_view pointer;  // Its place in the request.
};

struct Parts {
  std::shared_ptr<Program> program;  // The first value is empty, for the caller to fill.
  std::vector<Demand> roots;         // One for each schema.
};

// Throws as `compile_schema` does. `pointer` is for faults of the whole.
Task<Parts> compile_parts(std::span<const PartSchema> schemas, std::string_view pointer);

}  // namespace offhand::grammar
