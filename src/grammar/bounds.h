#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/error.h"

// Every bound on size and work. docs/reference/grammar.md states them for users.
namespace offhand::grammar {

inline constexpr std::size_t kMaxSubschemas = 20'000;
inline constexpr std::size_t kMaxPointerBytes = 2048;
inline constexpr std::size_t kMaxEnumValues = 100'000;
inline constexpr std::size_t kMaxProperties = 5000;  // In one object.
inline constexpr std::size_t kMaxShapes = 512;       // Kinds of object, or of array, in one place.
inline constexpr std::size_t kMaxExceptions = 32;    // Shapes kept of those that a negation leaves.
inline constexpr std::size_t kMaxKeyClasses = 64;
inline constexpr std::size_t kMaxPatternCharacters = 100'000;
inline constexpr int kMaxPatternDepth = 64;
inline constexpr int kMaxRecursion = 256;  // Keeps the compiler well inside a 1 MB stack.
inline constexpr int kMaxDocumentDepth = 64;
inline constexpr std::size_t kMaxReadings = 1024;  // Alternatives followed at once.
inline constexpr std::uint32_t kMaxEndingBytes = 200'000;

// A unit of work is about one table look-up.
inline constexpr std::size_t kCompileWork = 8'000'000;
inline constexpr std::size_t kStepWork = 4'000'000;
inline constexpr std::size_t kMaxTerms = 1'000'000;
inline constexpr std::size_t kMaxTermData = 8'000'000;  // Edges and listed characters.
inline constexpr std::size_t kMaxFrames = 1'000'000;

// A count or length with no limit. Arithmetic on counts stops there.
inline constexpr std::uint32_t kUnbounded = ~0U;
constexpr std::uint32_t saturate(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kUnbounded));
}
constexpr std::uint32_t plus(std::uint32_t a, std::uint32_t b) {
  return saturate(std::uint64_t{a} + b);
}
constexpr std::uint32_t times(std::uint32_t a, std::uint32_t b) {
  return saturate(std::uint64_t{a} * b);
}

// Thrown where a fault is found. The caller that knows the keyword and its place makes the Error.
struct Refusal {
  enum class Kind : std::uint8_t { malformed, unsupported, too_complex, unsatisfiable };
  Kind kind;
  std::string why;  // A clause, such as "it must be a string".

  Error at(const std::string& keyword, const std::string& pointer) const;
};

[[noreturn]] void malformed(std::string why);
[[noreturn]] void unsupported(std::string why);
[[noreturn]] void too_complex();
// Refuses a `count` of `things` past `limit`.
void check_limit(std::size_t count, std::size_t limit, const char* things);

}  // namespace offhand::grammar
