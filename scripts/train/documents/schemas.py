"""One of the many schemas that developers might write for a kind of document."""

import random
import re

from pointing.examples import BOOLEAN, Form, Slot

from .kinds import SLOT_KINDS, Field, Kind

WHOLE = "*"
# For each slot that a value is split over: the parts that it takes, its names and descriptions.
Part = tuple[tuple[str, ...], str, tuple[str, ...]]
LINE: Part = (
    ("number", "street", "unit", "box"),
    "street street_address line1 address_line_1 address",
    ("Street and number", "First line of the address", "Street address"),
)
NUMBER: Part = (
    ("number",),
    "number street_number building_no house",
    ("House number", "The number on the street", "Building number"),
)
STREET: Part = (
    ("street", "box"),
    "street street_name road thoroughfare",
    ("Street name", "The road alone", "Name of the street"),
)
UNIT: Part = (
    ("unit",),
    "unit line2 apartment suite",
    ("Flat, suite or floor", "Apartment or unit"),
)
TOWN: list[Part] = [
    (("city",), "city city town locality", ("City", "Town or city", "The municipality")),
    (("region",), "state state region province", ("State or province", "County or state")),
    (("postcode",), "postal_code postcode zip zip_code", ("Postal code", "ZIP or postcode")),
    (("country",), "country country country_name", ("Country",)),
]
NAMES: list[Part] = [
    (("first",), "first_name given_name forename", ("First name", "Given name")),
    (("last",), "last_name surname family_name", ("Last name", "Family name")),
]


class Schema:
    """Some of a kind's fields, renamed. The others' values are look-alikes for them."""

    def __init__(self, kind: Kind, rng: random.Random) -> None:
        self.rng = rng
        self.is_bare = rng.random() < 0.25
        self.slots: dict[tuple[str, str], Slot] = {}  # By field and part.
        fields = list(kind.fields.values())
        kept = rng.sample(fields, min(len(fields), rng.choice((1, 3, 4, 5, 6, 7, 8, 8, 10, 12))))
        if any(each.array for each in kept):
            kept += [each for each in fields if each.array and rng.random() < 0.7]
        fields = [each for each in fields if each in kept]
        if rng.random() < 0.3:
            rng.shuffle(fields)
        self.array_name = rng.choice(["", "", "items", "rows", "entries"])
        for each in sorted(fields, key=lambda each: bool(each.array)):
            is_alone = [other.type for other in kind.fields.values()].count(each.type) == 1
            self.add(each, is_alone)
        name = kind.name if rng.random() < 0.2 else ""
        self.form = Form(name, "", tuple(dict.fromkeys(self.slots.values())), is_record=True)

    def slot(self, field: Field, part: str) -> Slot | None:
        return self.slots.get((field.name, WHOLE)) or self.slots.get((field.name, part))

    def unused(self, names: list[str]) -> str:
        taken = {slot.name for slot in self.slots.values()}
        free = [name for name in names if name not in taken]
        return self.rng.choice(free) if free else f"other_{names[0]}"

    def add(self, field: Field, is_alone: bool) -> None:
        rng = self.rng
        names = [re.split(r"\[\]\.", each)[-1] for each in (field.name, field.name, *field.names)]
        prefix = f"{self.array_name or field.array}[]." if field.array else ""
        name = self.unused([prefix + each for each in names])
        is_described = not self.is_bare and rng.random() < 0.92
        description = rng.choice(field.descriptions or [""]) if is_described else ""
        is_required = rng.random() < 0.2
        can_split = not field.is_list and not field.array
        parts: list[Part] = []
        if field.type == "person" and can_split and rng.random() < 0.15:
            parts = NAMES
        elif field.type == "address" and can_split and rng.random() < 0.6:
            parts = [LINE] if rng.random() < 0.6 else [NUMBER, STREET]
            parts += [each for each in TOWN if rng.random() < 0.85] + [UNIT] * (rng.random() < 0.3)
        prefix = "" if is_alone and rng.random() < 0.5 else name + rng.choice("._.")
        for taken, choices, descriptions in parts:
            own = rng.choice(descriptions) if is_described else ""
            slot = Slot(self.unused([prefix + each for each in choices.split()]), own, "text")
            self.slots |= {(field.name, part): slot for part in taken}
        if not parts:
            options = field.options
            options = options if options == BOOLEAN else tuple(rng.sample(options, len(options)))
            kind = SLOT_KINDS.get(field.type, "options")
            if kind in ("date", "time") and rng.random() < 0.15:
                kind = "text"
            slot = Slot(name, description, kind, options, field.is_list, is_required)
            self.slots[field.name, WHOLE] = slot
