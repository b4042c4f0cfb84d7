"""Random data frames and formulas, as statements in the language of tests/parity."""

import math
import random
import string
from dataclasses import dataclass, field

ROW_COUNTS = {(3, 8): 8, (9, 30): 35, (31, 300): 54, (8_190, 8_200): 1, (8_201, 20_000): 2}
CURVES = (
    *("log(abs({x}))", "I({x}^2)", "sqrt(abs({x}))", "scale({x})", "poly({x}, 2)", "ns({x}, df = 3)"),
    *("bs({x}, df = 4)", "I({x} > {centre})", "pmax({x}, {centre})", "poly({x}, 2, raw = TRUE)"),
)


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def pick(self, *choices):
        return self.choice(choices)

    def some(self, items, least=1, most=None):
        return self.sample(items, self.randint(min(least, len(items)), min(most or len(items), len(items))))

    def options(self, probability=0.25, **choices):
        """Some of these arguments, each with one of its values. An underscore is R's dot."""
        chosen = [name for name in choices if self.chance(probability)]
        return "".join(f", {name.replace('_', '.')} = {self.choice(choices[name])}" for name in chosen)


def quoted(*words):
    return [f'"{word}"' for word in words]


def vector(items):
    return f"c({', '.join(map(str, items))})"


@dataclass
class Frame:
    """`setup` builds the data frame `d`. `numbers` maps each numeric column to its centre and spread."""

    dice: Dice
    n: int
    setup: list = field(default_factory=list)
    numbers: dict = field(default_factory=dict)
    factors: list = field(default_factory=list)
    y: str = "y"

    @property
    def predictors(self):
        return [*self.numbers, *self.factors]

    def assign(self, name, expression):
        self.setup.append(f"d${name} <- {expression}")

    def name(self, stem):
        dice = self.dice
        if dice.chance(0.03):
            return f"`{stem} {dice.pick('(kg)', 'per cent', 'größe')}`"
        length = dice.pick(0, 0, 0, 0, 2, 5, 9, 18, 35)
        return stem + "".join(dice.choices(string.ascii_letters + "._", k=length))

    def add_number(self, magnitude):
        dice, name = self.dice, self.name(f"x{len(self.numbers) + 1}")
        centre, spread = dice.pick(0, 0, 0, 2, 5, 50, 2000) * magnitude, magnitude
        draws = f"rnorm({self.n})"
        draws = dice.pick(*[draws] * 5, f"exp({draws})", f"(round({draws} * 2) + 0.5)")
        self.assign(name, f"{centre:g} + {spread:g} * {draws}")
        self.numbers[name] = (centre, spread)

    def add_alias(self, may_round):
        dice, name = self.dice, self.name("twin")
        first, second = dice.choices(list(self.numbers), k=2)
        centre, spread = self.numbers[first]
        ratio = spread / self.numbers[second][1]
        combination = f"d${first} + {ratio:g} * d${second}"
        twin = dice.pick(f"d${first}", f"-3 * d${first}", combination, f"rep({spread:g}, {self.n})")
        if may_round and twin == combination and dice.chance(0.5):
            # A total that was stored to eight digits.
            unit = 1e-7 * 10 ** math.floor(math.log10(max(centre, spread)))
            twin = f"{unit:g} * round(({twin}) / {unit:g})"
        self.assign(name, twin)
        self.numbers[name] = (centre, spread)

    def add_factor(self, gaps):
        dice, name = self.dice, self.name(f"f{len(self.factors) + 1}")
        pool = dice.pick(
            "a B c D e", "low mid high top none", "1 2 10 20 3", "Zürich bern Évian New_York x.y"
        )
        levels = quoted(*dice.some(pool.split(), 2))
        draws = f"sample({vector(levels)}, {self.n}, replace = TRUE)"
        # A value that is not among the levels is missing.
        known = vector([*levels[gaps and len(levels) > 2 :], *quoted("unused") * dice.chance(0.1)])
        kinds = [
            f"factor({draws})",
            f"factor({draws}, levels = {known})",
            f"ordered({draws}, levels = {known})",
        ]
        self.assign(name, dice.pick(*kinds, draws, f"runif({self.n}) < 0.4"))
        self.factors.append(name)

    def add_response(self, kind, magnitude):
        dice, n = self.dice, self.n
        effects = [
            f"{dice.uniform(-1, 1):.2f} * (d${name} - {centre:g}) / {spread:g}"
            for name, (centre, spread) in dice.some(list(self.numbers.items()), 1, 3)
            if not name.strip("`").startswith("twin")
        ]
        self.setup.append(f"signal <- {' + '.join([*effects, f'0.1 * rnorm({n})'])}")
        noise = dice.pick(1e-4, 0.1, 1, 1, 1, 5)
        chance = "1 / (1 + exp(-signal))"
        responses = {
            "real": f"{magnitude:g} * ({dice.pick(0, 3, 1000)} + signal + {noise} * rnorm({n}))",
            "positive": f"{magnitude:g} * exp(1 + 0.2 * signal + 0.3 * rnorm({n}))",
            "binary": f"ifelse(runif({n}) < {chance}, 1, 0)",
            "classes": f'ifelse(runif({n}) < {chance}, "low", ifelse(runif({n}) < 0.5, "mid", "top"))',
            "count": f"rbinom({n}, 12, 0.5 / (1 + exp(-signal)))",
        }
        self.y = self.name("y")
        self.assign(self.y, responses[kind])
        self.magnitude = magnitude if kind == "real" else 0.1

    def row_arguments(self, *allowed):
        """Some of weights, subset and offset, with the columns that they need."""
        dice, n, arguments = self.dice, self.n, ""
        if "weights" in allowed and dice.chance(0.3):
            whole, scale = f"sample(4, {n}, replace = TRUE)", dice.pick(1, 1, 1e-6, 1e6)
            self.assign("w", dice.pick(whole, whole, f"{whole} - 1", *[f"{scale:g} * runif({n})"] * 2))
            arguments += ", weights = w"
        if "subset" in allowed and dice.chance(0.2):
            name, (centre, spread) = dice.choice(list(self.numbers.items()))
            rows = dice.pick(f"{name} > {centre - 0.9 * spread:g}", "-(1:2)", f"2:{n}", f"c(1:{n}, 1, 2)")
            arguments += f", subset = {rows}"
        if "offset" in allowed and dice.chance(0.15):
            self.assign("o", f"{self.magnitude:g} * rnorm({n})")
            arguments += ", offset = o"
        return arguments

    def term(self, name):
        if name in self.numbers and self.dice.chance(0.2):
            return self.dice.choice(CURVES).format(x=name, centre=f"{self.numbers[name][0]:g}")
        return name

    def right_side(self):
        dice = self.dice
        terms = [self.term(name) for name in dice.some(self.predictors, 1, 5)]
        if len(terms) > 2 and dice.chance(0.1):
            terms[:3] = [dice.pick("({} + {} + {})^2", "({} + {}) * {}", "{} + {}:{}").format(*terms[:3])]
        elif len(terms) > 1 and dice.chance(0.35):
            terms[:2] = [dice.pick(" * ", " * ", ":", "/").join(terms[:2])]
        if dice.chance(0.06):
            self.assign("shift", f"{self.magnitude:g} * runif({self.n})")
            terms.append("offset(shift)")
        return " + ".join(terms) + dice.pick(*[""] * 12, " - 1", " + 0")

    def matrix(self):
        """Sets `x` and `y`, and gives the number of columns."""
        names = quoted(*(name.strip("`") for name in self.numbers))
        self.setup += [f"x <- as.matrix(d[, {vector(names)}])", f"y <- d${self.y}"]
        return len(names)


def draw_frame(
    dice, response="real", numbers=(1, 4), factors=(0, 2), gaps=True, least_rows=3, may_round=False
):
    (counts,) = dice.choices(list(ROW_COUNTS), ROW_COUNTS.values())
    frame = Frame(dice, max(dice.randint(*counts), least_rows))
    frame.setup += [f"set.seed({dice.randrange(10**6)})", f"d <- data.frame(row = 1:{frame.n})"]
    reach, gaps = dice.pick(0, 1, 3, 12), gaps and dice.chance(0.3)
    for _ in range(dice.randint(*numbers)):
        frame.add_number(10.0 ** dice.randint(-reach, reach))
    if dice.chance(0.15):
        frame.add_alias(may_round)
    for _ in range(dice.randint(*factors)):
        frame.add_factor(gaps)
    frame.add_response(response, 10.0 ** dice.randint(-reach, reach))
    for name in dice.some([frame.y, *frame.numbers], 1, 2) if gaps else ():
        frame.assign(name, f"ifelse(runif({frame.n}) < 0.1, NA, d${name})")
    return frame
