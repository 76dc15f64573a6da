"""Made-up names, addresses, dates and sums, written in the many ways that documents have."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from faker import Faker

from .kinds import entries

# A value in pieces, each with the name of its part, or with none if it only joins others.
Parts = list[tuple[str, str]]

LOCALES = {"en_US": 12, "en_GB": 4, "en_IN": 2, "en_NG": 1} | dict.fromkeys(
    ("de_DE", "es_MX", "fr_FR", "it_IT", "pl_PL", "nl_NL", "sv_SE", "pt_BR", "tr_TR"), 0.5
)
DATES = (
    *("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%-m/%-d/%y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d"),
    *("%B %-d, %Y", "%b %-d, %Y", "%-d %B %Y", "%-d %b %Y", "%d-%b-%Y", "%d %b %y", "%B @, %Y"),
    *("%A, %B %-d, %Y", "%a %-d %b %Y", "%A @ %B", "%B %-d", "%-d %B", "%b @", "%Y-%m-%d"),
)
TIMES = ("%H:%M", "%-I:%M %p", "%-I:%M%P", "%-I%P", "%-I %P", "%H:%M:%S", "%-I.%M%P", "%H:%M")
ZONES = ("UTC", "GMT", "EST", "PDT", "CET", "AEST", "ET", "Pacific Time", "(EDT)", "-0700", "IST")
SIGNS = ("$", "$", "$", "£", "€", "€", "₹", "USD ", "EUR ", "CHF ", "A$", "Rs. ")
PERSONS = {
    **{"first last": 30, "first initial. last": 3, "last, first": 2, "initial. last": 1.5},
    **{"first other last": 1.5, "first last-another": 1},
}
FIRM_WORDS = "Studio Supplies Labs Trading Partners Services Works Foods Logistics Media Clinic"
FIRM_ENDS = ("", "", "", " Ltd", " Inc.", ", Inc.", " LLC", " GmbH", " & Co.", " Pty Ltd", " plc")


def read_places(path: Path) -> list[dict[str, list[str]]]:
    countries: list[dict[str, list[str]]] = []
    for line in filter(str.strip, path.read_text("utf-8").splitlines()):
        keyword, _, rest = line.strip().partition(" ")
        if keyword == "country":
            countries.append(defaultdict(list))
        countries[-1][keyword] += entries(rest)
    return countries


class Values:
    def __init__(self, places: Path, sentences: list[str], rng: random.Random) -> None:
        self.sentences, self.rng = sentences, rng
        self.countries = read_places(places)
        self.fakers = [Faker(locale, use_weighting=False) for locale in LOCALES]
        for faker in self.fakers:
            faker.seed_instance(rng.random())
        self.restyle()

    def restyle(self) -> None:
        """One document writes its dates and sums in one way."""
        self.date_layout, self.time_layout = self.rng.choice(DATES), self.rng.choice(TIMES)
        self.sign = self.rng.choice(SIGNS)
        self.groups_digits = self.rng.random() < 0.7
        self.day = datetime(2012, 1, 1) + timedelta(days=self.rng.randrange(6000))

    def faker(self) -> Faker:
        return self.rng.choices(self.fakers, list(LOCALES.values()))[0]

    def person(self) -> Parts:
        faker = self.faker()
        [layout] = self.rng.choices(list(PERSONS), list(PERSONS.values()))
        words = {
            **{"first": faker.first_name(), "other": faker.first_name()},
            **{"last": faker.last_name(), "another": faker.last_name()},
            "initial": self.rng.choice(string.ascii_uppercase),
        }
        parts = {"first": "first", "last": "last", "another": "last"}
        if "first" not in layout:
            parts["initial"] = "first"
        return [(parts.get(key, ""), words.get(key, key)) for key in re.findall(r"\w+|\W+", layout)]

    def firm(self) -> str:
        rng, faker = self.rng, self.fakers[0]
        if rng.random() < 0.25:
            return str(self.faker().company())
        first = rng.choice([faker.last_name(), self.fill("<city>"), faker.word().title()])
        second = rng.choice(["", "", faker.word().title() + " "])
        return f"{first} {second}{rng.choice(FIRM_WORDS.split())}{rng.choice(FIRM_ENDS)}"

    def country(self) -> dict[str, list[str]]:
        weights = [float(country["weight"][0]) for country in self.countries]
        return self.rng.choices(self.countries, weights)[0]

    def address(self, on_lines: bool) -> Parts:
        rng, country = self.rng, self.country()
        regions, _, towns = rng.choice(country["towns"]).partition(":")
        known = {
            "region": rng.choice([regions.split("/")[0], *regions.split("/")]).strip(),
            "city": rng.choice(towns.split(",")).strip(),
        }
        layout = self.choose(rng.choice(country["layout"]))
        layout += "\n{country}" * (rng.random() < 0.25)
        if rng.random() < 0.2:
            lost = rng.choice(["number", "region", "postcode", "number|street|unit|box"])
            layout = re.sub(rf"[, ]*\{{(?:{lost})\}}", "", layout)
        lines = [line.strip(", ") for line in layout.split("\n") if "{" in line]
        layout = ("\n" if on_lines else rng.choice((", ", ", ", ", ", " "))).join(lines)
        if rng.random() < 0.15:
            layout = layout.replace(",", "")
        elif rng.random() < 0.1:
            layout = layout.replace("} {postcode", "}, {postcode")
        return [
            (each, known.get(each) or self.fill(rng.choice(country[each] or [""])))
            if index % 2
            else ("", each)
            for index, each in enumerate(re.split(r"\{(\w+)\}", layout))
        ]

    def moment(self, layout: str) -> str:
        rng = self.rng
        minutes = rng.randrange(6, 23) * 60 + rng.choice((0, 0, 15, 30, 45, rng.randrange(60)))
        when = self.day + timedelta(days=rng.randrange(-40, 60), minutes=minutes)
        ending = "th" if 3 < when.day < 21 else {1: "st", 2: "nd", 3: "rd"}.get(when.day % 10, "th")
        zone = (
            f" {rng.choice(ZONES)}" if re.search("%-?[HI]", layout) and rng.random() < 0.15 else ""
        )
        return when.strftime(layout.replace("@", f"%-d{ending}")) + zone

    def number(self, least: str, most: str) -> str:
        """Small ones are likelier, unless all have as many digits, as codes and years do."""
        decimals = max(len(each.partition(".")[2]) for each in (least, most))
        skew = 1 if len(least) == len(most) else 2
        value = float(least) + (float(most) - float(least)) * self.rng.random() ** skew
        if decimals == 2 and self.rng.random() < 0.3:
            value = max(round(value), float(least))
        if decimals:
            return f"{value:{',' * (self.groups_digits and decimals == 2)}.{decimals}f}"
        return str(round(value)).zfill(len(least) if least.startswith("0") else 0)

    def named(self, name: str) -> str:
        rng = self.rng
        if bounds := re.fullmatch(r"(-?[\d.]+)-(-?[\d.]+)", name):
            return self.number(*bounds.groups())
        joint = rng.choice((" ", " ", " at ", ", "))
        makers: dict[str, Callable[[], object]] = {
            "A": lambda: rng.choice(string.ascii_uppercase),
            "person": lambda: "".join(words for _, words in self.person()),
            "first": lambda: self.faker().first_name(),
            "last": lambda: self.faker().last_name(),
            "firm": self.firm,
            "city": lambda: rng.choice(
                rng.choice(self.country()["towns"]).partition(":")[2].split(",")
            ).strip(),
            "country": lambda: self.fakers[0].country(),
            "address": lambda: "".join(words for _, words in self.address(False)),
            "email": lambda: self.fakers[0].email(safe=rng.random() < 0.3),
            "phone": lambda: rng.choice(self.fakers[:3]).phone_number().partition("x")[0],
            "url": lambda: rng.choice((self.fakers[0].url, self.fakers[0].uri))(),
            "date": lambda: self.moment(self.date_layout),
            "time": lambda: self.moment(self.time_layout),
            "datetime": lambda: self.moment(self.date_layout + joint + self.time_layout),
            "sign": lambda: self.sign,
            "passage": lambda: " ".join(rng.sample(self.sentences, rng.choice((1, 2, 4, 6, 8)))),
        }
        return str(makers[name]()) if name in makers else f"<{name}>"

    def choose(self, template: str) -> str:
        """Settles its alternatives and its optional parts."""
        rng = self.rng
        template = rng.choice(template.split(" ;; "))
        choice = re.compile(r"\(\((?!\()(.*?)\)\)(?!\)[^)]|\)$)", re.DOTALL)
        template = choice.sub(lambda found: rng.choice(found[1].split(" ; ")), template)
        optional = re.compile(r"\[\[(?!\[)((?:\[\]|.)*?)\]\](?!\])", re.DOTALL)
        return optional.sub(lambda found: found[1] * (rng.random() < 0.55), template)

    def fill(self, template: str) -> str:
        return re.sub(r"<([\w.-]+)>", lambda found: self.named(found[1]), self.choose(template))
