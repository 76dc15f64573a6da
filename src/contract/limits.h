#pragma once

#include <cstddef>

// What any request must keep to. A backend may have lower limits of its own, and is then
// `ineligible`; past these, the request is invalid.
namespace offhand::contract {

inline constexpr std::size_t kMaxRequestBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxContentDepth = 32;
inline constexpr std::size_t kMaxFields = 256;  // Of a request or a part of one, not of content.
inline constexpr std::size_t kMaxQuestions = 1000;
inline constexpr std::size_t kMaxLabels = 255;
inline constexpr std::size_t kMaxLevels = 255;
inline constexpr std::size_t kMaxNameBytes = 4096;  // A label, an id or a backend's name.
inline constexpr std::size_t kMaxTexts = 4096;
inline constexpr std::size_t kLeastPassageTokens = 16;
inline constexpr std::size_t kMaxMessages = 10000;
inline constexpr std::size_t kMaxTools = 1000;
inline constexpr std::size_t kMaxStops = 64;
inline constexpr std::size_t kMaxStopBytes = 1024;
inline constexpr std::size_t kMaxNames = 256;  // Scripts to block, or backends to allow.
inline constexpr std::size_t kMaxCount = std::size_t{1} << 24;  // Tokens or sentences.
inline constexpr std::size_t kMaxDeadlineMs = std::size_t{24} * 60 * 60 * 1000;

// An error lists this many bad fields, and counts the rest.
inline constexpr std::size_t kMaxListedProblems = 100;

}  // namespace offhand::contract
