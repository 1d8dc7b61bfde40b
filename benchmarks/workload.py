"""Seeded, simulated projects for the benchmarks, written in parts so that any size fits in memory."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import special

DATA = Path(__file__).parent / "data"
PART = 2_500_000
TAG_WEIGHT = 10
DEV_EXAMPLES = 100_000


@dataclass(frozen=True)
class Workload:
    """By default: two binary models in long form, a weight-10 tag on 5%, country, device and their crossing."""

    examples: int = 10_000_000
    models: int = 2
    classes: int = 2
    segments: tuple[int, ...] = (20, 5)
    """The number of values of each."""
    files: int = 0
    """Of predictions; by default, one for each part."""
    format: str = "parquet"
    rare: bool = False
    """One example in a thousand is positive, and scores crowd near zero."""
    role: str = "production"
    """As production, the examples are also compared with a dev set; as dev, they are searched and weighed."""
    features: int = 0
    """Beside the segments. One in five is a category, and the rest are numbers."""
    tags: int = 1
    """Each is on 5% of the examples, and has a weight."""
    sliced: bool = True
    """Whether the config names the segments. If not, they are only features."""
    equal_sides: bool = False
    """The dev set is as large as production. Otherwise it is a tenth of it, up to 100,000 examples."""

    @property
    def folder(self) -> Path:
        sizes = (self.examples, self.models, self.classes, *self.segments, self.files)
        extras = {
            "rare": self.rare,
            f"{self.features}features": self.features > 0,
            f"{self.tags}tags": self.tags > 1,
            "equal": self.equal_sides,
        }
        return DATA / "-".join([*map(str, sizes), self.format, *(name for name in extras if extras[name])])

    @property
    def tag_names(self) -> list[str]:
        return ["explicit", *(f"tag_{n}" for n in range(1, self.tags))]

    @property
    def segment_names(self) -> list[str]:
        return ["country", "device", *(f"segment_{n}" for n in range(2, len(self.segments)))][
            : len(self.segments)
        ]

    @property
    def slicings(self) -> list[list[str]]:
        return [*([name] for name in self.segment_names), self.segment_names[:2]]

    def write(self) -> Path:
        """The path of its config. The files are written once, and kept."""
        if not (self.folder / "done").exists():
            self._dataset("large", self.examples, self.files or -(-self.examples // PART), seed=0)
            dev = self.examples if self.equal_sides else min(DEV_EXAMPLES, self.examples // 10)
            self._dataset("small", dev, 1, seed=1)
            (self.folder / "done").touch()
        config = self.folder / f"{self.role}{'' if self.sliced else '-unsliced'}.toml"
        config.write_text(self._config())
        return config

    def _dataset(self, name: str, examples: int, files: int, seed: int) -> None:
        random, parts = np.random.default_rng(seed), -(-examples // PART)
        numbers = random.permutation(examples)
        # Every input deals the examples into its files in an order of its own.
        for input in ("predictions", "labels", "tags", "features"):
            (self.folder / name / input).mkdir(parents=True, exist_ok=True)
            for part, chosen in enumerate(
                np.array_split(numbers, files if input == "predictions" else parts)
            ):
                frame = self._input(input, pl.Series(chosen) + seed * 10**12, random)
                path = self.folder / name / input / f"{part}.{self.format}"
                frame.write_csv(path) if self.format == "csv" else frame.write_parquet(path)
            random.shuffle(numbers)

    def _input(self, input: str, numbers: pl.Series, random: np.random.Generator) -> pl.DataFrame:
        def uniform(seed: int) -> np.ndarray:
            return numbers.hash(seed).to_numpy() / 2**64

        ids = (numbers.hash(0) % 10**3).cast(pl.String).str.zfill(3) + numbers.cast(pl.String).str.zfill(13)
        frame = pl.DataFrame({"id": ids})
        label = (
            (uniform(1) * self.classes).astype(int)
            if self.classes > 2
            else 1 * (uniform(1) < (0.001 if self.rare else 0.3))
        )
        if input == "labels":
            return frame.with_columns(label=label)
        if input == "tags":
            return pl.concat(
                frame.filter(uniform(2 + 10_000 * n) < 0.05).with_columns(tag=pl.lit(name))
                for n, name in enumerate(self.tag_names)
            )
        if input == "features":
            sizes = enumerate(zip(self.segment_names, self.segments, strict=True))
            codes = {name: pl.Series(uniform(3 + n) * size).cast(int) for n, (name, size) in sizes}
            return frame.with_columns(
                **{name: name[0] + code.cast(pl.String) for name, code in codes.items()},
                **{
                    f"x{n}": random.choice(list("abcdef"), len(frame))
                    if n % 5 == 4
                    else random.normal(size=len(frame))
                    for n in range(self.features)
                },
            )
        difficulty = special.ndtri(uniform(99))
        outputs = (
            self._outputs(label, difficulty, 2.2 - 0.3 * model / self.models, random)
            for model in range(self.models)
        )
        return pl.concat(
            frame.with_columns(model=pl.lit(f"m{n}"), **columns) for n, columns in enumerate(outputs)
        )

    def _outputs(
        self, label: np.ndarray, difficulty: np.ndarray, skill: float, random: np.random.Generator
    ) -> dict[str, np.ndarray]:
        signal = (difficulty + random.normal(size=len(label))) / np.sqrt(2)
        if self.classes == 2:
            return {
                "score": special.expit(skill * (signal + skill * (label - 0.5)) - (9 if self.rare else 0.85))
            }
        logits = random.normal(size=(len(label), self.classes))
        logits[np.arange(len(label)), label] = signal + 2 * skill
        return {f"p_{n}": p for n, p in enumerate(special.softmax(2 * logits, axis=1).astype(np.float32).T)}

    def _config(self) -> str:
        datasets = {self.role: "large"} | ({"dev": "small"} if self.role == "production" else {})
        slicing = [
            f"segments = {json.dumps(self.slicings)}",
            'gates = [{ metric = "error", max = 0.9, segment = "device" }]',
        ]
        lines = [
            f'task = "{"binary" if self.classes == 2 else "multiclass"}"',
            'champion = "m0"',
            *(slicing if self.sliced else []),
            *(['columns = { probability = "p_{class}" }'] if self.classes > 2 else []),
            *(
                f"metric.weights.{name} = {TAG_WEIGHT if name == 'explicit' else 1.5}"
                for name in self.tag_names
            ),
            'preferences = [{ better = "m0", worse = "m1" }]',
        ]
        for name, folder in datasets.items():
            lines += [
                f"[datasets.{name}]",
                *(f'{one} = "{folder}/{one}"' for one in ("predictions", "labels", "tags", "features")),
            ]
        return "\n".join(lines) + "\n"
