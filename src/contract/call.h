#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/conventions.h"
#include "base/json.h"
#include "contract/request.h"

namespace offhand::contract {

inline constexpr std::size_t kMaxCallTools = 10000;
inline constexpr std::size_t kMaxPendingCalls = 64;
inline constexpr std::size_t kMaxKnownValues = 50000;  // In `defaults`, or in one call's arguments.

struct Tool {
  std::string name;
  std::string description;  // Empty when there is none.
  // As it was sent. Few of a request's tools are ever used, so it is parsed only on demand.
  std::string schema_text;
  std::string schema_pointer;  // Its place in the request, for errors.
  std::uint64_t hash = 0;      // Of the name, the description and the schema: a key for caches.

  // The schema of the arguments. A tool that was given none takes an empty object.
  [[nodiscard]] Task<Json> parameters() const;
};

// Values that were read and are not in the record.
struct Dropped {
  enum class Reason : std::uint8_t { too_many, too_few, invalid };
  static constexpr std::string_view kReasons[] = {"too_many", "too_few", "invalid"};

  std::string pointer;  // To the array that lost items, or to the member that is left out.
  std::size_t count = 1;
  Reason reason = Reason::invalid;
};

// A call that an earlier response left incomplete.
struct Pending {
  std::size_t tool = 0;  // An index into the request's tools.
  Json arguments;        // An object.
  std::vector<std::string> missing;
  Json fields;  // As in that response, or null.
  float confidence = 1;
  std::vector<Dropped> dropped{};
};

struct CallRequest {
  std::string query;
  std::string query_pointer = "/query";  // Or the content of the last of `messages`.
  std::vector<Message> earlier;          // What the user and the assistant said before it.
  std::vector<Tool> tools;
  Conventions conventions;
  Json defaults;  // An object, or null. `known_for` in calls/forms/record.h applies it.
  std::vector<Pending> pending;
  Routing routing;
};

struct ExtractRequest {
  std::string text;
  Json schema;  // At "/schema".
  Conventions conventions;
  Routing routing;
};

// Both take the request's JSON text. `host` has the device's time, which serves when the request
// has no `now`, and what `Intl` says of the request's `locale`, or else of the device's.
Task<CallRequest> parse_call(std::string_view text, Conventions host = {});
Task<ExtractRequest> parse_extract(std::string_view text, Conventions host = {});

}  // namespace offhand::contract
