#pragma once

#include <cstddef>
#include <span>

namespace offhand::kernels {

// A fixed orthogonal transform that spreads a few large values over a whole row. Rotating both
// weights and activations keeps their dot product, and lets one scale serve each row.
//
// It is part of the pack format. For a width of p * m, with p a power of two and m odd: flip the
// signs that `sign_at` names, apply Sylvester's Hadamard matrix to each run of p values, mix the m
// runs with the Hartley matrix, and divide by the square root of the width.
inline constexpr std::size_t kMaxOddFactor = 41;
// The mixing costs m multiply-adds a value, which up to here is next to nothing.
inline constexpr std::size_t kMaxCheapOddFactor = 15;

constexpr std::size_t power_of_two_in(std::size_t width) {
  return width & (~width + 1);
}
constexpr bool can_rotate(std::size_t width) {
  return power_of_two_in(width) >= 16 && width / power_of_two_in(width) <= kMaxOddFactor;
}

// cos + sin of 2 pi k / m, for each k under the odd factor m of `width`.
std::span<const float> hartley_wave(std::size_t width);

// Both work in place, on each `width` values of the row in turn.
void rotate(std::span<float> row, std::size_t width);
void unrotate(std::span<float> row, std::size_t width);

// `rotate` for one short piece, from `head` to `out`.
void rotate_head(const float* head, std::size_t size, float* out);

}  // namespace offhand::kernels
