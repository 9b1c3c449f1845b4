"""For each kernel of kernels/rules.cl: a job on random data, and its answer worked out in Python.

A case writes its files into a folder, and returns the arguments of `run` and the rows that must
come out below the header."""

from itertools import accumulate

from harness import KERNELS, csv_text, write

SOURCE = KERNELS / "rules.cl"


def draw(rng, rows, columns):
    return [[rng.randint(-99, 99) for _ in range(columns)] for _ in range(rows)]


def table(folder, headers, rows, name="data.csv"):
    return write(folder / name, csv_text([headers, *rows]))


def column_x(folder, rng, rows):
    cells = draw(rng, rows, 1)
    table(folder, ["x"], cells)
    return [x for (x,) in cells]


def matrix_m(folder, rng, rows, columns):
    cells = draw(rng, rows, columns)
    table(folder, [f"m{j + 1}" for j in range(columns)], cells)
    return cells


def flags(entry, *more):
    return [SOURCE, "data.csv", "--entry", entry, *more]


def xml(folder, entry, rules):
    start = f'<kernel src="{SOURCE}" entry="{entry}"/><table name="t" src="data.csv"/>'
    return [write(folder / "job.xml", f'<job version="1">{start}{rules}</job>')]


def ids(folder, rng, n):
    x = column_x(folder, rng, n)
    return flags("ids"), [[x[i] * (n - i)] for i in range(n)]


def grid_stride(folder, rng, n):
    x = column_x(folder, rng, n)
    return flags("grid_stride"), [[x[i] + i] for i in range(n)]


def halo(folder, rng, n):
    x = column_x(folder, rng, n)
    answer = [[x[max(i - 3, 0)] - 2 * x[i] + 5 * x[min(i + 3, n - 1)]] for i in range(n)]
    return flags("halo", "--halo", 3), answer


def groups(folder, rng, n):
    n -= n % 8
    x = column_x(folder, rng, n)
    answer = [[x[i ^ 7] + 1000 * (i // 8) + 100000 * (n // 8)] for i in range(n)]
    return xml(folder, "groups", '<range local="8"/>'), answer


def scratch(folder, rng, n):
    n -= n % 4
    x = column_x(folder, rng, n)
    rules = '<range local="4"/><scratch arg="tile" count="4"/>'
    return xml(folder, "scratch", rules), [[sum(x[i - i % 4 : i + 1])] for i in range(n)]


def reduce(folder, rng, n):
    bins = [x & 7 for x in column_x(folder, rng, n)]
    return flags("reduce", "--reduce", "bins=sum:8"), [[bins.count(b)] for b in range(8)]


def extremes(folder, rng, n):
    # The second reduction has a file of its own, which the test appends to the main output.
    x = column_x(folder, rng, n)
    rules = """<out arg="least" size="1" reduce="min"/>
               <out arg="most" size="1" reduce="max" src="second.csv"/>"""
    return xml(folder, "extremes", rules), [[min(x) + 1000], ["most"], [max(x) - 1000]]


def together(folder, rng, n):
    sizes = [rng.randint(1, 9) for _ in range(n // 5)]
    runs = zip(accumulate([0, *sizes]), sizes, strict=False)
    places = [(start, size) for start, size in runs for _ in range(size)]
    x = [rng.randint(-99, 99) for _ in places]
    rows = [[f"run {start}", x[i], start, size] for i, (start, size) in enumerate(places)]
    table(folder, ["label", "x", "start", "size"], rows)
    answer = [[sum(x[start : start + size])] for start, size in places]
    return xml(folder, "together", '<split together="label"/>'), answer


def matrix_rules(range_attributes):
    return f"""<range columns="t.columns" {range_attributes}/>
               <in arg="m" table="t"/><out arg="c" columns="t.columns"/>"""


def mirrored_rows(folder, rng, n):
    return [[m + i * n for m in row[::-1]] for i, row in enumerate(matrix_m(folder, rng, n, 3))]


def rows_first(folder, rng, n):
    return xml(folder, "rows_first", matrix_rules("")), mirrored_rows(folder, rng, n)


def rows_second(folder, rng, n):
    return xml(folder, "rows_second", matrix_rules('dimension="1"')), mirrored_rows(folder, rng, n)


def tiles(folder, rng, n):
    n -= n % 2
    m = matrix_m(folder, rng, n, 4)
    answer = [
        [m[i - i % 2 + j % 2][j - j % 2 + i % 2] + 1000 * (i // 2) for j in range(4)]
        for i in range(n)
    ]
    return xml(folder, "tiles", matrix_rules('dimension="1" local="2,2"')), answer


def shared_inputs(folder, rng, n):
    x, pairs, key = column_x(folder, rng, n), draw(rng, 8, 2), b"\x00\n\xff,\r"
    table(folder, ["p", "q"], pairs, "lookup.csv")
    (folder / "key.bin").write_bytes(key)
    answer = [[pairs[(x[i] & 15) // 2][x[i] & 1] + 1000 * key[i % 5]] for i in range(n)]
    return flags("shared_inputs", "--whole", "lookup=lookup.csv", "--bytes", "key=key.bin"), answer


def kept_text(folder, rng, n):
    words = ["plain", "a, b", 'say "so"', "two\nlines", "größe", "", "007"]
    rows = [[rng.choice(words), rng.randint(-99, 99), rng.choice(words)] for _ in range(n)]
    table(folder, ["first", "Value (cm)", "last"], rows)
    answer = [[last, first, f"{x / 4 + i:g}"] for i, (first, x, last) in enumerate(rows)]
    return flags("in_place", "--column", "x=#2", "--keep", "last,first"), answer


def vectors(folder, rng, n):
    m = matrix_m(folder, rng, n, 6)
    answer = [[f"{float(x) * w:g}", f"{float(y) * z:g}"] for _, x, y, z, w, _ in m]
    return xml(folder, "vectors", '<in arg="v" table="t" columns="m2..m5"/>'), answer


CASES = [
    ids,
    grid_stride,
    halo,
    groups,
    scratch,
    reduce,
    extremes,
    together,
    rows_first,
    rows_second,
    tiles,
    shared_inputs,
    kept_text,
    vectors,
]
