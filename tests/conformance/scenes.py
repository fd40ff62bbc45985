"""scenes.py COTENANT SCENE DATA FIRST_SEED SEEDS [GROUP]...: scores degradation and its culprits.

Each group stages hosts with the program SCENE (scene.c), and judges only what `blame` and `top`
print. It prints a line for each figure, and exits with 1 if one misses its target.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

Verdict = dict[str, Any]

SENSITIVE = ("canneal", "fluidanimate")
INSENSITIVE = ("raytrace", "kmeans")
PHASED = ("canneal", "blackscholes", "raytrace", "kmeans", "UA", "facesim")
PROGRAMS = PHASED + ("BT", "CG", "EP", "LU", "bfs", "fluidanimate", "particlefilter", "swaptions")
SUBJECT, AGGRESSOR, SECOND_AGGRESSOR = "/subject", "/SP-1", "/SP-2"


@dataclass(frozen=True)
class Scene:
    """The arguments of scene.c."""

    kind: str
    program: str = ""
    bystanders: int = 3
    intervals: int = 500
    interval_ms: int = 200
    spell: int = 15
    seed: int = 0


class Staged(NamedTuple):
    trace: Path
    truth: float


class Figure(NamedTuple):
    label: str
    outcomes: list[bool]
    least: float = 0
    most: float = 1


@dataclass
class Stage:
    cotenant: str
    generator: str
    data: str
    seeds: range
    folder: Path

    def run(self, *arguments: object, text: str | None = None) -> str:
        return subprocess.run(
            [self.cotenant, *map(str, arguments)],
            input=text, stdout=subprocess.PIPE, text=True, check=True,
        ).stdout

    def stage(self, scene: Scene) -> Staged:
        """The trace lasts until the next scene of its kind."""
        arguments = map(str, vars(scene).values())
        text = subprocess.check_output([self.generator, self.data, *arguments], text=True)
        trace = self.folder / scene.kind
        self.run("import", "-", "--force", "-o", trace, text=text)
        return Staged(trace, float(text.rpartition("#")[2]))

    def scenes(self, like: Scene, programs: tuple[str, ...]) -> Iterator[Scene]:
        """One for each seed. A program gets two seeds in a row: an odd and an even one."""
        for seed in self.seeds:
            yield replace(like, program=programs[seed // 2 % len(programs)], seed=seed)

    def at_both_intervals(self, like: Scene, programs: tuple[str, ...]) -> Iterator[Scene]:
        for scene in self.scenes(like, programs):
            yield scene
            yield replace(scene, interval_ms=1000, seed=scene.seed + 1_000_000)

    def blame(self, trace: Path, *options: object) -> dict[str, Verdict]:
        tenants = json.loads(self.run("blame", trace, "--json", *options))["tenants"]
        return {tenant["name"]: tenant for tenant in tenants}


def culprits(verdict: Verdict) -> set[str]:
    if verdict["verdict"] != "neighbour":
        return set()
    return {verdict["culprit"]} | {one["name"] for one in verdict["suspects"] if one.get("share")}


def is_right_size(verdict: Verdict, truth: float) -> bool:
    return abs((verdict["degradation"] or 0) - truth) <= max(0.06, 0.3 * truth)


def holds_truth(verdict: Verdict, truth: float) -> bool:
    return verdict["low"] <= truth <= verdict["high"]


def judge_unharmed(stage: Stage, label: str, like: Scene, one_in: int = 1) -> Iterable[Figure]:
    """Costly scenes are staged for only one seed in so many."""
    verdicts: list[Verdict] = []
    rows: list[bool] = []
    for scene in list(stage.scenes(like, PROGRAMS))[: len(stage.seeds) // one_in]:
        trace = stage.stage(scene).trace
        verdicts += stage.blame(trace).values()
        top = csv.DictReader(stage.run("top", trace, "--format", "csv").splitlines())
        rows += (float(row["degradation"] or 0) > 0.1 for row in top)
    yield Figure(f"{label}: harmed", [v["verdict"] != "unharmed" for v in verdicts], most=0.02)
    yield Figure(f"{label}: with a culprit", [bool(culprits(v)) for v in verdicts], most=0.01)
    yield Figure(f"{label}: rows over 10%", rows, most=0.01)


def nobody_harmed(stage: Stage) -> Iterable[Figure]:
    yield from judge_unharmed(stage, "200 ms", Scene("alone"))
    yield from judge_unharmed(stage, "1 s", Scene("alone", interval_ms=1000))
    yield from judge_unharmed(stage, "short spells", Scene("alone", intervals=120, spell=2))
    yield from judge_unharmed(stage, "31 tenants", Scene("alone", bystanders=30), 4)


def nobody_harmed_for_long(stage: Stage) -> Iterable[Figure]:
    return judge_unharmed(stage, "long spells", Scene("alone", intervals=2000, spell=100), 2)


def judge_victims(
    stage: Stage, label: str, scenes: Iterable[Scene], named: float = 0, sized: float = 0
) -> Iterable[Figure]:
    """Of the scenes with a harm of 20% or more."""
    cases = []
    for scene in scenes:
        trace, truth = stage.stage(scene)
        if truth >= 0.2:
            cases.append((stage.blame(trace)[SUBJECT], truth))
    yield Figure(f"{label}: SP alone named", [culprits(v) == {AGGRESSOR} for v, _ in cases], named)
    yield Figure(f"{label}: size right", [is_right_size(*case) for case in cases], sized)
    yield Figure(
        f"{label}: interval holds the truth",
        [holds_truth(v, truth) for v, truth in cases if v.get("low") is not None],
    )


def victims(stage: Stage) -> Iterable[Figure]:
    for bystanders in 3, 30:
        scenes = stage.at_both_intervals(Scene("spells", bystanders=bystanders), SENSITIVE)
        yield from judge_victims(stage, f"{bystanders} bystanders", scenes, 0.95, 0.9)


def other_spells(stage: Stage) -> Iterable[Figure]:
    for label, like in (
        ("spells of 2 to 8", Scene("spells", intervals=200, spell=2)),
        ("60 intervals", Scene("spells", intervals=60, spell=4)),
        ("150 intervals", Scene("spells", intervals=150)),
        ("spells of 100 to 400", Scene("spells", intervals=2000, spell=100)),
    ):
        yield from judge_victims(stage, label, stage.scenes(like, SENSITIVE))


def small_harm(stage: Stage) -> Iterable[Figure]:
    cases = []
    for scene in stage.at_both_intervals(Scene("spells"), INSENSITIVE):
        trace, truth = stage.stage(scene)
        cases.append((stage.blame(trace)[SUBJECT], truth))
    yield Figure("size right", [is_right_size(*case) for case in cases])
    yield Figure("a bystander named", [bool(culprits(v) - {AGGRESSOR}) for v, _ in cases])


def one_start(stage: Stage) -> Iterable[Figure]:
    """SP starts in the 101st interval, and the verdict is that of the 115th."""

    def named(kind: str, programs: tuple[str, ...], least_harm: float) -> Iterator[bool]:
        for scene in stage.at_both_intervals(Scene(kind, intervals=115), programs):
            trace, truth = stage.stage(scene)
            if truth >= least_harm:
                yield AGGRESSOR in culprits(stage.blame(trace)[SUBJECT])

    yield Figure("a steady victim names SP", list(named("start", ("fluidanimate",), 0.2)), 0.9)
    yield Figure("a victim with phases names SP", list(named("start", ("canneal",), 0.2)))
    yield Figure("an unharmed one names SP", list(named("harmless-start", PROGRAMS, 0)), most=0.04)


def two_aggressors(stage: Stage) -> Iterable[Figure]:
    both = {AGGRESSOR, SECOND_AGGRESSOR}
    cases = []
    for scene in stage.at_both_intervals(Scene("two"), SENSITIVE):
        trace, truth = stage.stage(scene)
        cases.append((stage.blame(trace)[SUBJECT], truth))
    yield Figure("both named", [culprits(v) >= both for v, _ in cases])
    yield Figure("one or both named", [bool(culprits(v) & both) for v, _ in cases])
    yield Figure("a bystander named", [bool(culprits(v) - both) for v, _ in cases])
    yield Figure("size right", [is_right_size(*case) for case in cases])


def follower(stage: Stage) -> Iterable[Figure]:
    scenes = stage.at_both_intervals(Scene("follower"), PHASED)
    verdicts = (stage.blame(stage.stage(scene).trace)[SUBJECT] for scene in scenes)
    yield Figure("named", [AGGRESSOR in culprits(v) for v in verdicts])


def given_baseline(stage: Stage) -> Iterable[Figure]:
    """SP never rests. The baseline is a long run of the subject by itself."""

    def judge(like: Scene, programs: tuple[str, ...]) -> Iterator[tuple[Verdict, float]]:
        for scene in stage.scenes(like, programs):
            alone = stage.stage(Scene("alone", scene.program, 0, 1500, seed=scene.seed + 1)).trace
            trace, truth = stage.stage(scene)
            yield stage.blame(trace, "--baseline", alone)[SUBJECT], truth

    cases = [case for case in judge(Scene("steady"), SENSITIVE) if case[1] >= 0.2]
    yield Figure("a victim names SP alone", [culprits(v) == {AGGRESSOR} for v, _ in cases])
    yield Figure("size right", [is_right_size(*case) for case in cases])
    for intervals in 100, 500:
        cases = list(judge(Scene("harmless-steady", intervals=intervals), PHASED))
        yield Figure(
            f"phases alone, {intervals} intervals: harmed",
            [v["verdict"] != "unharmed" for v, _ in cases],
        )


GROUPS: dict[str, Callable[[Stage], Iterable[Figure]]] = {
    group.__name__.replace("_", "-"): group
    for group in (
        nobody_harmed, nobody_harmed_for_long, victims, other_spells, small_harm, one_start,
        two_aggressors, follower, given_baseline,
    )
}


def show(figure: Figure) -> bool:
    """Gives whether it meets its target. Without a case, it meets none."""
    count, total = sum(figure.outcomes), len(figure.outcomes)
    line = f"  {figure.label:<50}{count:>6} of {total:<7}{count / max(total, 1):>7.1%}"
    met = True
    if figure.least or figure.most < 1:
        met = total > 0 and figure.least <= count / total <= figure.most
        target = f"at least {figure.least:.0%}" if figure.least else f"at most {figure.most:.0%}"
        line += f"  {'met' if met else 'MISSED'}: {target}"
    print(line, flush=True)
    return met


def main(cotenant: str, generator: str, data: str, first: str, count: str, *groups: str) -> int:
    met = True
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(int(first), int(first) + int(count))
        stage = Stage(cotenant, generator, data, seeds, Path(folder))
        for name in groups or GROUPS:
            print(name)
            for figure in GROUPS[name](stage):
                met &= show(figure)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
