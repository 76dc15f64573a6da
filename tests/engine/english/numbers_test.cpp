#include "english/numbers.h"

#include <doctest/doctest.h>

#include <cstdio>
#include <string>
#include <utility>

namespace offhand::english {
namespace {

// Each reading as "span=value", with its unit's size after "@" and a "?" if it is doubtful.
std::string readings(const std::string& text) {
  std::string all;
  for (const Number& number : read_numbers(Words(text))) {
    char figures[64];
    const bool has_unit = number.unit.dimension != Dimension::none;
    std::snprintf(figures, sizeof figures, has_unit ? "%.12g@%.4g" : "%.12g", number.value,
                  number.unit.size);
    all += (all.empty() ? "" : " | ") + text.substr(number.begin, number.end - number.begin) + "=" +
           figures + (number.certainty <= 0.5F ? "?" : "");
  }
  return all;
}

void check_readings(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [text, expected] : cases)
    CHECK_MESSAGE(readings(text) == expected, std::string(text));
}

}  // namespace

TEST_CASE("figures are read in the groupings that people use") {
  check_readings({
      {"pay 1,250.", "1,250=1250"},
      {"1,250,000.75", "1,250,000.75=1250000.75"},
      {"1.250,50", "1.250,50=1250.5"},
      {"1.250.000", "1.250.000=1250000"},
      {"€1.250", "1.250=1250@1"},
      {"12,50,000", "12,50,000=1250000"},
      {"1'250", "1'250=1250"},
      {"1 250", "1=1 | 1 250=1250 | 250=250"},
      {"3,5 kg", "3=3 | 3,5=3.5@1 | 5=5@1"},
      {"by .5", ".5=0.5"},
      {"Done.5 left", "5=5"},
      {"version 1.2.3", ""},
      {"12345678901234567890", ""},
  });
}

TEST_CASE("a minus is a sign only where it is not a range or a hyphen") {
  check_readings({
      {"to -3", "-3=-3"},
      {"to −3.5", "−3.5=-3.5"},
      {"minus five", "minus five=-5"},
      {"10-20", "10=10 | 20=20"},
      {"covid-19", "19=19"},
      {"-$5", "-$5=-5@1"},
      {"(40.7, -74.0)", "40.7=40.7 | -74.0=-74"},
      {"[1,2,-3]", "1=1 | 1,2=1.2? | 2=2 | -3=-3"},
      {"[1,2,3]", "1=1 | 2=2 | 3=3"},
      {"[100,200]", "100=100 | 100,200=100200? | 200=200"},
      {"x² - 3x = 0", "- 3=-3 | 3=3 | 0=0"},
      {"5 degrees below zero", "5=-5 | zero=0"},
      {"33.9° S, 74.0° W", "33.9=-33.9 | 74.0=-74"},
  });
}

TEST_CASE("numbers are read from words") {
  check_readings({
      {"Three", "Three=3"},
      {"twenty-five", "twenty-five=25"},
      {"a dozen eggs", "a dozen=12"},
      {"two dozen", "two dozen=24"},
      {"half a dozen", "half a dozen=6"},
      {"a hundred and five", "a hundred and five=105"},
      {"one hundred and two hundred", "one hundred=100 | two hundred=200"},
      {"two thousand and twenty six", "two thousand and twenty six=2026"},
      {"three million four hundred thousand", "three million four hundred thousand=3400000"},
      {"nineteen eighty-four", "nineteen eighty-four=1984"},
      {"two and a half", "two and a half=2.5"},
      {"twenty one point five", "twenty one point five=21.5"},
      {"half", "half=0.5"},
      {"three quarters", "three quarters=0.75"},
      {"the third", "third=3"},
      {"twice", "twice=2"},
      {"a couple of days", "a couple=2@8.64e+04"},
      {"someone often", ""},
  });
}

TEST_CASE("scales, exponents, fractions and ordinals are part of the span") {
  check_readings({
      {"2 million", "2 million=2000000"},
      {"85k", "85=85? | 85k=85000"},
      {"$1.2M", "1.2M=1200000@1"},
      {"6.02e23", "6.02e23=6.02e+23"},
      {"1e-9", "1e-9=1e-09"},
      {"3 x 10^8", "3 x 10^8=300000000"},
      {"2×10^-3", "2×10^-3=0.002"},
      {"3/4", "3=3 | 3/4=0.75 | 4=4"},
      {"2½", "2½=2.5"},
      {"5th", "5th=5"},
      {"3x4", "3=3 | 4=4"},
  });
}

TEST_CASE("a number carries the unit beside it") {
  check_readings({
      {"$19.99", "19.99=19.99@1"},
      {"2-3 hours", "2=2@3600 | 3=3@3600"},
      {"70kg", "70=70@1"},
      {"30%", "30=30@0.01"},
      {"5 km/h", "5=5@0.2778"},
      {"9.8 m/s^2", "9.8=9.8 | 2=2"},
      {"5 in total", "5=5"},
      {"a 10-minute walk", "10=10@60"},
      {"a thirty second timer", "thirty=30@1 | thirty second=32"},
  });
}

TEST_CASE("a duration is read whole as well as in parts") {
  check_readings({
      {"an hour", "an hour=1@3600"},
      {"a quarter of an hour", "a quarter of an hour=0.25@3600 | a quarter of an hour=15@60"},
      {"half an hour", "half an hour=0.5@3600 | half an hour=30@60"},
      {"an hour and a half",
       "an hour=1@3600 | an hour and a half=1.5@3600 | an hour and a half=90@60"},
      {"1h30", "1=1@3600 | 1h30=90@60 | 30=30"},
      {"2 hours 15 minutes", "2=2@3600 | 2 hours 15 minutes=135@60 | 15=15@60"},
  });
}

}  // namespace offhand::english
