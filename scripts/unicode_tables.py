"""Writes src/text/unicode_tables.cpp. src/text/unicode_tables.h describes each table.

pip install tokenizers==0.23.3 regex==2025.11.3 fonttools && python scripts/unicode_tables.py

That `regex` has Unicode 17, the version by which that `tokenizers` finds graphemes.
"""

import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import regex
from fontTools.unicodedata import Scripts
from tokenizers import Regex, normalizers, pre_tokenizers

TARGET = Path(__file__).parent.parent / "src/text/unicode_tables.cpp"
EVERYTHING = "".join(map(chr, range(sys.maxunicode + 1)))
ASSIGNED = regex.findall(r"[^\p{Cn}\p{Cs}]", EVERYTHING)
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)

CATEGORIES = {
    "Cn": "Unassigned",
    "Cc": "Control",
    "Cf": "Format",
    "Co": "Private_Use",
    "Cs": "Surrogate",
    "Ll": "Lowercase_Letter",
    "Lm": "Modifier_Letter",
    "Lo": "Other_Letter",
    "Lt": "Titlecase_Letter",
    "Lu": "Uppercase_Letter",
    "Mc": "Spacing_Mark",
    "Me": "Enclosing_Mark",
    "Mn": "Nonspacing_Mark",
    "Nd": "Decimal_Number",
    "Nl": "Letter_Number",
    "No": "Other_Number",
    "Pc": "Connector_Punctuation",
    "Pd": "Dash_Punctuation",
    "Pe": "Close_Punctuation",
    "Pf": "Final_Punctuation",
    "Pi": "Initial_Punctuation",
    "Po": "Other_Punctuation",
    "Ps": "Open_Punctuation",
    "Sc": "Currency_Symbol",
    "Sk": "Modifier_Symbol",
    "Sm": "Math_Symbol",
    "So": "Other_Symbol",
    "Zl": "Line_Separator",
    "Zp": "Paragraph_Separator",
    "Zs": "Space_Separator",
}

# In the order of GraphemeClass. Where two match, the later one holds.
GRAPHEME_CLASSES = [
    r"\p{GCB=Other}",
    r"[\p{GCB=Control}\r\n]",
    r"\p{GCB=Extend}",
    r"\p{GCB=Prepend}",
    r"\p{GCB=SpacingMark}",
    r"\p{GCB=Regional_Indicator}",
    r"\p{GCB=L}",
    r"\p{GCB=V}",
    r"\p{GCB=T}",
    r"\p{GCB=LV}",
    r"\p{GCB=LVT}",
    r"\p{Extended_Pictographic}",
    r"\p{InCB=Consonant}",
    r"\p{InCB=Extend}",
    r"\p{InCB=Linker}",
    r"\p{GCB=ZWJ}",
]

nfd = normalizers.NFD().normalize_str
nfc = normalizers.NFC().normalize_str


def runs(values: Iterable[int]) -> list[str]:
    entries, previous = [], -1
    for code, value in enumerate(values):
        if value != previous:
            entries.append(hex(code << 8 | value))
            previous = value
    return entries


def classify(patterns: Iterable[str]) -> list[int]:
    values = [0] * len(EVERYTHING)
    for index, pattern in enumerate(patterns):
        for match in regex.finditer(pattern + "+", EVERYTHING):
            values[match.start() : match.end()] = [index] * len(match[0])
    return values


def probe(value_of: Callable[[str], int]) -> list[int]:
    values = [0] * len(EVERYTHING)
    for char in ASSIGNED:
        values[ord(char)] = value_of(char)
    return values


def scripts() -> list[str]:
    indices = {code: index for index, code in enumerate(Scripts.NAMES)}
    starts = zip(Scripts.RANGES, Scripts.VALUES, strict=True)
    return [hex(first << 8 | indices[code]) for first, code in starts]


def traits() -> list[int]:
    letters = pre_tokenizers.Split(Regex(r"\p{L}"), "removed").pre_tokenize_str
    numbers = pre_tokenizers.Split(Regex(r"\p{N}"), "removed").pre_tokenize_str
    marks = pre_tokenizers.Split(Regex(r"\p{M}"), "removed").pre_tokenize_str
    digits = pre_tokenizers.Digits(individual_digits=True).pre_tokenize_str
    clean = normalizers.BertNormalizer(True, False, False, False).normalize_str
    strip_accents = normalizers.BertNormalizer(False, False, True, False).normalize_str
    bert_words = pre_tokenizers.BertPreTokenizer().pre_tokenize_str

    def traits_of(char: str) -> int:
        bits = [
            not letters(char),
            not numbers(char),
            len(digits(f"a{char}")) == 2,
            not clean(char),
            not strip_accents(char),
            len(bert_words(f"a{char}a")) == 3,
            not marks(char),
        ]
        return sum(bit << index for index, bit in enumerate(bits))

    return probe(traits_of)


def combining_class(char: str) -> int:
    """The library knows a mark if it sorts it against the highest or the lowest class."""
    if not unicodedata.combining(char) or nfd(char) != char:
        return 0
    known = any(nfd(pair) != pair for pair in ("\u0345" + char, char + "\u0334"))
    return unicodedata.combining(char) if known else 0


def lowercase() -> list[str]:
    lower = normalizers.Lowercase().normalize_str
    found: list[list[int]] = []
    for char in ASSIGNED:
        code = ord(char)
        shift = ord(lower(char)[0]) - code  # Only U+0130 gives two, and the C++ adds its dot.
        if shift == 0:
            continue
        if found:
            first, last, step, last_shift = found[-1]
            if shift == last_shift and (code - last == step or first == last == code - 2):
                found[-1] = [first, code, code - last, shift]
                continue
        found.append([code, code, 1, shift])
    return [f"{{{first:#x},{last:#x},{step},{shift}}}" for first, last, step, shift in found]


def decompositions() -> list[tuple[int, int, int]]:
    found = []
    for char in ASSIGNED:
        if ord(char) not in HANGUL_SYLLABLES and nfd(char) != char:
            parts = [int(part, 16) for part in unicodedata.decomposition(char).split()] + [0]
            found.append((ord(char), parts[0], parts[1]))
    return found


def table(name: str, element: str, entries: Iterable[str]) -> str:
    lines = textwrap.wrap(", ".join(entries), 100, initial_indent="  ", subsequent_indent="  ")
    body = "\n".join(lines)
    data = f"constexpr {element} {name}Data[] = {{\n{body}\n}};\n"
    kind = "Runs" if element == "std::uint32_t" else f"std::span<const {element}>"
    span = f"const {kind} {name}"
    # The long tables are packed, which takes the count and the width of their entries' fields.
    fields = {"std::uint32_t": "2, 8", "std::uint64_t": "3, 21"}.get(element)
    if fields is None:
        return f"{data}constinit {span} = {name}Data;\n"
    return f"{data}{span} =\n  unpacked<{element}, {name}Data, {fields}>();\n"


def names(long_names: dict[str, str]) -> list[str]:
    return [f'{{"{short}","{long}"}}' for short, long in long_names.items()]


def main() -> None:
    steps = decompositions()
    packed = [hex(code << 42 | first << 21 | second) for code, first, second in steps]
    composed = [
        (first, second, index)
        for index, (code, first, second) in enumerate(steps)
        if second and nfc(chr(first) + chr(second)) == chr(code)
    ]
    tables = [
        table("kCategories", "std::uint32_t", runs(classify(rf"\p{{{c}}}" for c in CATEGORIES))),
        table("kCategoryNames", "Names", names(CATEGORIES)),
        table("kScripts", "std::uint32_t", scripts()),
        table("kScriptNames", "Names", names(Scripts.NAMES)),
        table("kGraphemeClasses", "std::uint32_t", runs(classify(GRAPHEME_CLASSES))),
        table("kTraits", "std::uint32_t", runs(traits())),
        table("kLowercase", "CaseRun", lowercase()),
        table("kCombiningClasses", "std::uint32_t", runs(probe(combining_class))),
        table("kDecompositions", "std::uint64_t", packed),
        table("kCompositions", "std::uint16_t", (str(entry[2]) for entry in sorted(composed))),
    ]
    sources = ", ".join(f"{name} {version(name)}" for name in ("tokenizers", "regex", "fonttools"))
    TARGET.write_text(
        "// Generated by scripts/unicode_tables.py. Do not edit.\n"
        f"// From {sources}.\n"
        '// clang-format off\n#include "text/unicode_tables.h"\n\n'
        '#include "text/packed_table.h"\n\n'
        "namespace offhand::text::tables {\n\n"
        + "\n".join(tables)
        + "\n}  // namespace offhand::text::tables\n"
    )


if __name__ == "__main__":
    main()
