"""For each kernel of the library, a job of an awkward shape and its answer, computed here."""

import bisect
import math
import random
import re
import statistics
import struct
from dataclasses import dataclass

import pytest

from harness import ROOT, csv_text, matrix_product, numbers, write

LIBRARY = ROOT / "kernels"
OPTION = ("spot", "strike", "years", "rate", "volatility")


@dataclass
class Case:
    tables: list
    settings: dict
    expected: list  # rows of numbers
    header: list | None = None
    tolerance: float = 0  # relative, and also of the largest number
    flags: tuple = ()

    def job(self, name, folder):
        files = [write(folder / f"{i}.csv", csv_text(rows)) for i, rows in enumerate(self.tables)]
        settings = (f"--set={arg}={value}" for arg, value in self.settings.items())
        return (name, *files, *settings, *self.flags)

    def check(self, result):
        rows = result.rows
        assert not self.header or rows.pop(0) == self.header
        assert [len(row) for row in rows] == [len(row) for row in self.expected]
        expected = numbers(self.expected)
        margin = self.tolerance * max(abs(x) for x in expected if math.isfinite(x)) / 10
        assert numbers(rows) == pytest.approx(expected, self.tolerance, margin, nan_ok=True)


def single(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def matrix(rows, columns, low=-9, high=9):
    """Of small integers, whose sums are exact in floats."""
    draw = random.Random(rows * columns)
    return [[draw.randint(low, high) for _ in range(columns)] for _ in range(rows)]


def matmul(rows=133, inner=261, columns=21):
    a, b = matrix(rows, inner), matrix(inner, columns)
    return Case([a, b], {}, matrix_product(a, b), flags=("--task-rows", 1))


def n_body():
    bodies = [[x / 8, y / 8, z / 8, abs(m) + 1] for x, y, z, m in matrix(300, 4, -40, 40)]
    bodies[7] = bodies[299]

    def force(own):
        others = [(other, math.dist(own[:3], other[:3])) for other in bodies]
        pulls = [(other, other[3] / apart**3) for other, apart in others if apart]
        return [2 * own[3] * sum(w * (other[i] - own[i]) for other, w in pulls) for i in range(3)]

    table = [["x", "y", "z", "mass"], *bodies]
    return Case([table], {"gravity": 2}, list(map(force, bodies)), ["fx", "fy", "fz"], 1e-5)


def nearest(rows=270, count=43, dimensions=67, k=3):
    """Coordinates of 0 and 1 make many ties."""
    queries, points = matrix(rows, dimensions, 0, 1), matrix(count, dimensions, 0, 1)

    def neighbours(query):
        squares = (sum((a - b) ** 2 for a, b in zip(query, p, strict=True)) for p in points)
        best = [*sorted(zip(squares, range(count), strict=True)), *[(math.inf, -1)] * k][:k]
        return [index for _, index in best] + [math.sqrt(square) for square, _ in best]

    header = [f"{name}_{i + 1}" for name in ("index", "distance") for i in range(k)]
    return Case([queries, points], {"k": k}, list(map(neighbours, queries)), header, 1e-6)


def european_prices(spot, strike, years, rate, volatility):
    owed, spread = strike * math.exp(-rate * years), volatility * math.sqrt(years)
    if spread == 0:
        return [max(spot - owed, 0), max(owed - spot, 0)]
    d1, cdf = math.log(spot / owed) / spread + spread / 2, statistics.NormalDist().cdf
    return [spot * cdf(d1) - owed * cdf(d1 - spread), owed * cdf(spread - d1) - spot * cdf(-d1)]


def black_scholes():
    options = [[100 + 9 * a, 100, b / 4, c / 100, d / 10] for a, b, c, d in matrix(300, 4, 0, 9)]
    options += [[50, 100, 1, -0.01, 0.3], [100, 100, 0, 0.05, 0.2]]
    expected = [european_prices(*option) for option in options]
    options.append([100, 100, 1, 0.05, "NA"])
    return Case([[OPTION, *options]], {}, [*expected, [math.nan] * 2], ["call", "put"], 1e-5)


def stencil(rows=19, columns=53):
    grid, weights = matrix(rows, columns), matrix(4, 5)

    def cell(row, column):
        return grid[min(max(row, 0), rows - 1)][min(max(column, 0), columns - 1)]

    def weighted(row, column):
        near = (
            w * cell(row + r - 2, column + c - 2)
            for r in range(4)
            for c, w in enumerate(weights[r])
        )
        return sum(near)

    expected = [[weighted(row, column) for column in range(columns)] for row in range(rows)]
    return Case([grid, weights], {}, expected, flags=("--task-rows", 1))


def histogram(bins=21):
    """Many values lie on an edge."""
    values, counts = matrix(9001, 1, -40, 40), [0] * bins
    edges = [-30 * bins + 63 * i for i in range(bins)]
    for (value,) in values:
        if -30 <= value <= 33:
            counts[bisect.bisect_right(edges, value * bins) - 1] += 1
    table, settings = [["age"], *values, ["NA"]], {"bins": bins, "low": -30, "high": 33}
    return Case([table], settings, [[count] for count in counts], ["count"])


def philox(counter, key):
    (a, b, c, d), (low, high) = counter, key
    for _ in range(10):
        first, second = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = second[0] ^ b ^ low, second[1], first[0] ^ d ^ high, first[1]
        low, high = (low + 0x9E3779B9) % 2**32, (high + 0xBB67AE85) % 2**32
    return a, b, c, d


def normals(row, path, key):
    for draw in range(2**32):
        u = [((word >> 9) + 0.5) / 2**23 for word in philox((path, draw, row, 0), key)]
        for size, turn in (u[:2], u[2:]):
            for side in (math.cos, math.sin):
                yield math.sqrt(-2 * math.log(size)) * side(math.tau * (turn - 0.5))


def monte_carlo():
    """Path by path, so one wrong bit of the generator gives other prices."""
    paths, steps, key = 300, 6, (0xA4093822, 0x299F31D0)
    options = [[100, 95, 1, 0.05, 0.2], [40, 45, 2, 0.01, 0.5], [60, 50, 1, 0.03, 0]]

    def payoff(row, path):
        (price, strike, years, rate, volatility), prices = options[row], []
        interval, shocks = years / steps, normals(row, path, key)
        for _ in range(steps):
            shock = volatility * math.sqrt(interval) * next(shocks)
            price *= math.exp((rate - volatility**2 / 2) * interval + shock)
            prices.append(price)
        return math.exp(-rate * years) * max(statistics.fmean(prices) - strike, 0)

    drawn = [[payoff(row, path) for path in range(paths)] for row in range(len(options))]
    expected = [[statistics.fmean(row), statistics.stdev(row) / math.sqrt(paths)] for row in drawn]
    settings = {"paths": paths, "steps": steps, "seed": key[1] << 32 | key[0]}
    return Case([[OPTION, *options]], settings, expected, ["call", "error"], 2e-5)


def mandelbrot():
    """Each step is rounded to a float, so every count must be equal."""
    width, height, limit = 70, 19, 101
    pixel = single(2.5 * single(1 / width))

    def escape_time(row, column):
        cx = single(-0.75 + single((column - (width - 1) / 2) * pixel))
        cy = single(0.25 - single((row - (height - 1) / 2) * pixel))
        x = y = 0
        for steps in range(limit):
            xx, yy = single(x * x), single(y * y)
            if single(xx + yy) > 4:
                return steps
            x, y = single(single(xx - yy) + cx), single(single(2 * x * y) + cy)
        return limit

    settings = {"width": width, "height": height, "limit": limit, "x": -0.75, "y": 0.25}
    expected = [[escape_time(row, column) for column in range(width)] for row in range(height)]
    return Case([], {**settings, "span": 2.5}, expected, flags=("--task-rows", 1))


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (
        black_scholes,
        histogram,
        mandelbrot,
        matmul,
        monte_carlo,
        n_body,
        nearest,
        stencil,
    )
}


def count_variants(name, kind):
    """`kind` is cpu or gpu, for OpenCL, or cuda."""
    files = (LIBRARY / name).glob("*.cu" if kind == "cuda" else "*.[ch]*")
    pragma = "#pragma peergrid tune " + ("" if kind == "cuda" else kind)
    return sum(len(re.findall(pragma, path.read_text())) for path in files)


def remember(home, variant):
    """As if each program that the home has compiled had been tuned."""
    for program in home.path.glob("cache/*/*.program"):
        write(program.with_suffix(".tuned"), f"version=1 variant={variant}\n")


def check_kernel(home, name, kind, folder, variants=None):
    """The first variant under the split check, then each of the others or of `variants`."""
    case = CASES[name]()
    job = case.job(name, folder)
    remember(home, 0)
    case.check(home.run(*job, "--split-check", "yes"))
    for variant in range(1, count_variants(name, kind)) if variants is None else variants:
        remember(home, variant)
        case.check(home.run(*job, "--split-check", "no"))
