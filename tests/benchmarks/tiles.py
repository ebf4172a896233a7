"""Measurements of the back end for tiles. Each job prints one table of docs/tile-performance.md."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

MATILE = os.environ.get("MATILE", str(Path(__file__).resolve().parents[2] / "target/release/matile"))
PROGRAMS = Path(__file__).resolve().parent / "programs/parallel"
# Cycles are counted on the 32-bit chip, as the published ones are.
CHIP = ["--precision", "single"]
TILE_COUNTS = [1, 2, 4, 8, 16, 32, 64]
# What the genetic search gained over even homes in Lee's chapter 3, by tile count.
LEE = {
    "convolution": {2: "35-41%", 4: "35-41%", 8: "35-41%", 16: "41%"},
    "dotproduct": {2: "19%", 4: "13%", 8: "worse", 16: "worse"},
    "haar": {2: "15%", 4: "16%", 8: "better", 16: "worse"},
}
SIMULATED = {
    "a stencil, with halos": """U = reshape(mod(1:16384, 31), 128, 128) / 4;
for sweep = 1:1500
    U(2:end-1, 2:end-1) = (U(1:end-2, 2:end-1) + U(3:end, 2:end-1) + U(2:end-1, 1:end-2) + U(2:end-1, 3:end)) / 4;
end
disp(sum(U(:)));""",
    "transposes, mostly messages": """A = reshape(mod(1:4096, 31), 64, 64) / 4;
for turn = 1:4000
    A = A' + 1;
end
disp(sum(A(:)));""",
    "an elimination, mostly broadcasts": """n = 64;
total = 0;
for shift = 1:40
    A = reshape(mod(1:n*n, 17), n, n) / 4 + (80 + shift) * eye(n);
    for k = 1:n-1
        for j = k+1:n
            for i = k+1:n
                A(i, j) = A(i, j) - A(i, k) * A(k, j) / A(k, k);
            end
        end
    end
    total = total + A(n, n);
end
disp(total);""",
}
# Each gives the source for one number, and is repeated for as many as a size asks.
GROWN: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda k: f"s{k % 40} = s{(k + 7) % 40} * x({k + 1}) + s{(3 * k + 1) % 40};\n",
    "branches": lambda k: f"if s{(k + 7) % 40} < x({k + 1})\n    s{k % 40} = s{(3 * k + 1) % 40} + {k};\nend\n",
    "parallel loops": lambda k: f"for i = 1:2000\n    x(i) = sqrt(x(i) + {k});\nend\ns{k % 40} = s0 + x({k + 1});\n",
}


def matile(*arguments: object) -> str:
    return subprocess.run([MATILE, *map(str, arguments), *CHIP], capture_output=True, check=True, text=True).stdout


def measured(program: Path, *flags: object) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        matile("run", program, "--no-verify", "--report", report, *flags)
        return json.loads(report.read_text())


def seconds_so_far() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def processor_seconds(*arguments: object) -> float:
    """The least of three runs."""

    def once() -> float:
        before = seconds_so_far()
        matile(*arguments)
        return seconds_so_far() - before

    return min(once() for _ in range(3))


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells), "|", flush=True)


def heading(*names: object) -> None:
    row(*names)
    row("---", *["---:"] * (len(names) - 1))


def speedups(folder: Path, plot: Path | None) -> None:
    heading("program", "cycles on 1", *TILE_COUNTS[1:])
    gains = {}
    for program in sorted(folder.glob("*.m")):
        cycles = [measured(program, "--tiles", tiles)["cycles"] for tiles in TILE_COUNTS]
        gains[program.stem] = [cycles[0] / each for each in cycles]
        row(program.stem, cycles[0], *(f"{gain:.1f}" for gain in gains[program.stem][1:]))
    means = [statistics.geometric_mean(column) for column in zip(*gains.values())]
    row("geometric mean", "", *(f"{mean:.1f}" for mean in means[1:]))
    if plot:
        draw(gains, means, plot)


def unseen(scratch: Path) -> None:
    hardware = scratch / "large_cache.xml"
    hardware.write_text(f"<root><WordBits>32</WordBits><Cache><Bytes>{16 * 32768}</Bytes></Cache></root>")
    heading("program", "cycles on 1", "on 16", "speed-up", "over 16 times the cache")
    gains = []
    for program in sorted(PROGRAMS.with_name("unseen").glob("*.m")):
        one, many = (measured(program, "--tiles", tiles)["cycles"] for tiles in [1, 16])
        large = measured(program, "--tiles", 1, "--hardware", hardware)["cycles"]
        gains.append((one / many, large / many))
        row(program.stem, one, many, *(f"{gain:.1f}" for gain in gains[-1]))
    row("geometric mean", "", "", *(f"{statistics.geometric_mean(column):.1f}" for column in zip(*gains)))


def draw(gains: dict[str, list[float]], means: list[float], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(7.5, 4.5), layout="constrained")
    for name, own in gains.items():
        axes.loglog(TILE_COUNTS, own, marker=".", linewidth=1, label=name)
    axes.loglog(TILE_COUNTS, means, color="black", linewidth=2.5, label="geometric mean")
    axes.loglog(TILE_COUNTS, TILE_COUNTS, color="grey", linestyle=":", label="linear")
    axes.minorticks_off()
    for axis, ticks in [(axes.xaxis, TILE_COUNTS), (axes.yaxis, [*TILE_COUNTS, 128, 256])]:
        axis.set_ticks(ticks, [str(tick) for tick in ticks])
    axes.set(xlabel="tiles", ylabel="speed-up over one tile")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None})


def migration(folder: Path) -> None:
    ways = ["whole", "written", "network"]
    heading("program", *ways, "chosen by cost")
    for program in sorted(folder.glob("*.m")):
        row(
            program.stem,
            *(measured(program, "--migration", way)["cycles"] for way in ways),
            measured(program)["cycles"],
        )


def placements(folder: Path) -> None:
    heading(
        "program", "tiles", "even", "heuristic", "genetic", "over even", "over heuristic", "Lee, over even", "CPU s"
    )
    for name, published in LEE.items():
        for tiles, theirs in published.items():
            start = seconds_so_far()
            even, heuristic, genetic = (
                measured(folder / f"{name}.m", "--tiles", tiles, "--placement", policy)["cycles"]
                for policy in ["even", "heuristic", "genetic"]
            )
            savings = (f"{1 - genetic / other:.1%}" for other in [even, heuristic])
            row(name, tiles, even, heuristic, genetic, *savings, theirs, round(seconds_so_far() - start))


def simulator(scratch: Path) -> None:
    heading("program", "tiles", "cycles", "million tile-cycles a second", "of them busy")
    program, built = scratch / "simulated.m", scratch / "built"
    for name, text in SIMULATED.items():
        program.write_text(text)
        for tiles in [1, 16]:
            matile("compile", program, "--tiles", tiles, "-o", built)
            report, seconds = measured(built), processor_seconds("run", built, "--no-verify")
            # A tile that has halted costs nothing, so it is not counted.
            running = sum(report["cycles"] - tile["idle"] for tile in report["perTile"])
            busy = sum(tile["busy"] for tile in report["perTile"])
            row(name, tiles, report["cycles"], round(running / seconds / 1e6), round(busy / seconds / 1e6))


def scaling(scratch: Path) -> None:
    heading("statements", "tiles", "count", "seconds", "ten times the count", "ratio")
    program, scalars = scratch / "grown.m", [f"s{k}" for k in range(40)]
    start = "function grown(x)\n%#matile args rand(1, 5000)\n" + "".join(f"s{k} = x({k + 1});\n" for k in range(40))
    for (name, statement), count in zip(GROWN.items(), [500, 500, 50]):
        for tiles in [1, 16]:
            seconds = []
            for size in [count, 10 * count]:
                program.write_text(
                    start + "".join(map(statement, range(size))) + f"disp({' + '.join(scalars)});\nend\n"
                )
                seconds.append(processor_seconds("estimate", program, "--tiles", tiles))
            row(name, tiles, count, *(f"{each:.3f}" for each in seconds), f"{seconds[1] / seconds[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(dest="job", required=True)
    for name in ["speedups", "migration", "placements"]:
        jobs.add_parser(name).add_argument("folder", type=Path, nargs="?", default=PROGRAMS)
    jobs.choices["speedups"].add_argument("--plot", type=Path, metavar="FILE.svg")
    for name in ["unseen", "simulator", "scaling"]:
        jobs.add_parser(name)
    options = parser.parse_args()
    if options.job == "speedups":
        speedups(options.folder, options.plot)
    elif "folder" in options:
        {"migration": migration, "placements": placements}[options.job](options.folder)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            {"unseen": unseen, "simulator": simulator, "scaling": scaling}[options.job](Path(scratch))


if __name__ == "__main__":
    main()
