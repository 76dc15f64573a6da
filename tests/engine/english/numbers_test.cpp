#include "english/numbers.h"

#include <doctest/doctest.h>

#include <cstdio>
#include <string>
#include <utility>

namespace offhand::english {
namespace {

// Each reading as "span=value", with its unit's size after "@". A "?" follows one that is doubtful,
// and a "~" one that is likely but too unsure to act on.
std::string readings(const std::string& text, DecimalMark usual = DecimalMark::point) {
  std::string all;
  for (const Number& number : read_numbers(Words(text), usual).finish()) {
    char figures[64];
    const bool has_unit = number.unit.dimension != Dimension::none;
    std::snprintf(figures, sizeof figures, has_unit ? "%.12g@%.4g" : "%.12g", number.value,
                  number.unit.size);
    all += (all.empty() ? "" : " | ") + text.substr(number.begin, number.end - number.begin) + "=" +
           figures +
           (number.certainty <= 0.5F  ? "?"
            : number.certainty < 0.8F ? "~"
                                      : "");
  }
  return all;
}

void check_readings(std::initializer_list<std::pair<const char*, const char*>> cases,
                    DecimalMark usual = DecimalMark::point) {
  for (const auto& [text, expected] : cases)
    CHECK_MESSAGE(readings(text, usual) == std::string(expected), std::string(text));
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
      {"1 250", "1=1 | 1 250=1250~ | 250=250"},
      {"1 250 €", "1=1~ | 1 250=1250@1~ | 250=250@1~"},
      {"202 555 0143", "202=202 | 555=555 | 0143=143"},
      {"3,5 kg", "3,5=3.5@1"},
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
      {"x² - 3x = 0", "- 3=-3~ | 3=3 | 0=0"},
      {"5 degrees below zero", "5=-5 | zero=0"},
      {"33.9° S, 74.0° W", "33.9=-33.9 | 74.0=-74"},
  });
}

TEST_CASE("Indian and Swiss amounts are read whole") {
  check_readings({
      {"Rs. 4,37,250.", "4,37,250=437250@1"},
      {"INR 85,40,500 last week", "85,40,500=8540500@1"},
      {"Rs.1,23,45,678.50/-", "1,23,45,678.50=12345678.5@1"},
      {"4,37,250", "4=4? | 4,37,250=437250~ | 37=37? | 250=250?"},
      {"2.5 lakh", "2.5 lakh=250000"},
      {"1 crore 20 lacs", "1 crore 20 lacs=12000000"},
      {"₹5L", "5L=500000@1"},
      {"Rs 1.2 Cr", "1.2 Cr=12000000@1~"},
      {"CHF 1’250.50", "1’250.50=1250.5@1"},
      {"1'250,50", "1'250,50=1250.5"},
      {"CHF 20.-", "20=20@1"},
      {"10 000", "10 000=10000"},
      {"1\u202F250,50 €", "1\u202F250,50=1250.5@1"},
  });
}

TEST_CASE("a list is read item by item, and a mistyped number is doubted") {
  check_readings({
      {"3,5,8", "3=3 | 5=5 | 8=8"},
      {"4, 37, 250", "4=4 | 37=37 | 250=250"},
      {"1.5,2.5", "1.5=1.5 | 2.5=2.5"},
      {"hinge,5,120", "5=5 | 5,120=5120? | 120=120"},
      {"3\t120\n4\n250", "3=3 | 120=120 | 4=4 | 250=250"},
      {"INV-2024-17", "2024=2024 | 17=17"},
      {"1,23,4.5", "1=1? | 23=23? | 4.5=4.5?"},
      {"12,345,67", "12=12~ | 345=345~ | 67=67~"},
      {"$1,23,4", "1=1@1? | 23=23? | 4=4?"},
      {"1,000,00", "1=1? | 000=0? | 00=0?"},
  });
}

TEST_CASE("accounts write a negative amount in many ways") {
  check_readings({
      {"Closing balance: ($1,340.20)", "1,340.20=-1340.2@1"},
      {"Net income for the quarter: (52,300)", "52,300=-52300"},
      {"The balance was ($75.10) in May", "75.10=-75.1@1"},
      {"| Tax | (1,200) | 300 |", "1,200=-1200 | 300=300"},
      {"Other $(1,200) here", "1,200=-1200"},
      {"Net loss (52,300) (1,200)", "52,300=-52300~ | 52,300=52300? | 1,200=-1200~ | 1,200=1200?"},
      {"Net change: (45)", "45=-45~ | 45=45?"},
      {"Profit: ($1.2M)", "1.2M=-1200000@1"},
      {"Balance 340.20-", "340.20=-340.2"},
      {"Price: $20-", "20=-20@1~ | 20=20@1?"},
      {"1.340,20- EUR", "1.340,20=-1340.2"},
      {"Closing balance: -CHF 75.10", "-CHF 75.10=-75.1@1"},
      {"CHF -75.10", "-75.10=-75.1@1"},
      {"CHF-75.10", "-75.10=-75.1@1"},
      {"–US$5", "–US$5=-5@1"},
      {"|-5|", "-5=-5"},
      {"Discount: - $10.00", "- $10.00=-10@1~"},
      {"Balance 75.10 DR", "75.10=-75.1~ | 75.10=75.1?"},
      {"Balance 75.10 CR", "75.10=75.1~"},
      {"Amount due: 75.10 CR", "75.10=-75.1~ | 75.10=75.1?"},
  });
}

TEST_CASE("brackets and dashes are no sign in prose") {
  check_readings({
      {"Attachments: (3)", "3=3"},
      {"three (3) nights", "three=3 | 3=3"},
      {"Net income: (2019)", "2019=2019"},
      {"Phone: (555) 123", "555=555 | 123=123"},
      {"Backpack ($89.00)", "89.00=89@1"},
      {"The balance ($500) is due", "500=500@1"},
      {"Tax: (8%)", "8=8@0.01"},
      {"Widget - $14.50", "14.50=14.5@1"},
      {"2 x Widget - $14.50 = $29", "2=2 | 14.50=14.5@1 | 29=29@1"},
      {"a=b\n- 5 eggs", "5=5"},
      {"Items:\n- $5.00 tea", "5.00=5@1"},
      {"2- and 3-bed", "2=2 | 3=3"},
      {"Cost: 2019-", "2019=2019"},
      {"$5.00-$9.00", "5.00=5@1 | 9.00=9@1"},
      {"$2.50 Dr Pepper", "2.50=2.5@1"},
  });
}

TEST_CASE("a mixed number is read only whole") {
  check_readings({
      {"1-1/2", "1-1/2=1.5"},
      {"1 1/2", "1 1/2=1.5"},
      {"1 ½", "1 ½=1.5"},
      {"1-⅜", "1-⅜=1.375"},
      {"2 and 1/4 cups", "2 and 1/4=2.25"},
      {"two & 3/4", "two & 3/4=2.75"},
      {"2 and a 1/2 minutes", "2 and a 1/2=2.5@60"},
      {"3/4 cup", "3/4=0.75"},
      {"1/2 million", "1/2 million=500000"},
      {"1/2 an hour", "1/2 an hour=0.5@3600 | 1/2 an hour=30@60~"},
      {"⅛ ⅖ ⅒ ⅞", "⅛=0.125 | ⅖=0.4 | ⅒=0.1 | ⅞=0.875"},
      {"1 1⁄4", "1 1⁄4=1.25"},
      {"11⁄2", "11⁄2=1.5~"},
      {"2⁵⁄₁₆", "2⁵⁄₁₆=2.3125"},
      {"rated 4/5", "4=4 | 4/5=0.8 | 5=5"},
      {"2\n1/2 cup", "2=2 | 1/2=0.5"},
      {"room 2 3/4/2026", "2=2 | 3=3 | 4=4 | 2026=2026"},
  });
}

TEST_CASE("the ends of a range share a scale") {
  check_readings({
      {"2-3 million", "2=2000000 | 3 million=3000000"},
      {"$5k-$10k", "5k=5000@1 | 10k=10000@1"},
      {"$5-$10k", "5=5000@1 | 10k=10000@1"},
      {"500 to 2 million", "500=500 | 2 million=2000000"},
  });
}

TEST_CASE("the locale decides the decimal mark only where the text does not") {
  check_readings({
      {"1,250", "1,250=1250"},
      {"1.250", "1.250=1.25 | 1.250=1250?"},
      {"1.250 at 3,50 €", "1.250=1250 | 3,50=3.5@1"},
      {"1,250 of 2.000,75", "1,250=1.25 | 1,250=1250? | 2.000,75=2000.75"},
      {"$1,250 for 2,5 kg", "1,250=1250@1 | 2,5=2.5@1"},
      {"1.250 to 192.168.100.200", "1.250=1.25 | 1.250=1250? | 192.168.100.200=192168100200"},
  });
  check_readings(
      {
          {"1.250", "1.250=1250~ | 1.250=1.25?"},
          {"1,250", "1,250=1.25~ | 1,250=1250?"},
          {"1.250 €", "1.250=1250@1"},
          {"2,5", "2=2? | 2,5=2.5 | 5=5?"},
          {"2.5", "2.5=2.5"},
          {"0.125", "0.125=0.125"},
          {"1,250.00", "1,250.00=1250"},
          {"$1,250", "1,250=1250@1"},
          {"10,000", "10,000=10000~ | 10,000=10?"},
          {"1,250 of 2.5 kg", "1,250=1250 | 2.5=2.5@1"},
          {"1,250 by 2.5", "1,250=1250~ | 1,250=1.25? | 2.5=2.5"},
      },
      DecimalMark::comma);
}

TEST_CASE("a long run of figures takes no longer than its length") {
  for (const char* piece : {"1,", "1.", "111 ", "(1) ", "1-", "1 1/2 ", "1.5,", "5 million "}) {
    std::string text;
    for (int i = 0; i < 10000; ++i) text += piece;
    CHECK(read_numbers(Words(text)).finish().size() <= 20000);
  }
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
      {"3/4", "3=3~ | 3/4=0.75 | 4=4~"},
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
      {"a quarter of an hour", "a quarter of an hour=0.25@3600 | a quarter of an hour=15@60~"},
      {"half an hour", "half an hour=0.5@3600 | half an hour=30@60~"},
      {"an hour and a half",
       "an hour=1@3600 | an hour and a half=1.5@3600 | an hour and a half=90@60~"},
      {"1h30", "1=1@3600 | 1h30=90@60 | 30=30"},
      {"2 hours 15 minutes", "2=2@3600 | 2 hours 15 minutes=135@60 | 15=15@60"},
  });
}

}  // namespace offhand::english
