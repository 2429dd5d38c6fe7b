from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str

class Report:
    def values(self) -> dict[str, Any]: ...
    def draws(self) -> dict[str, NDArray[np.float64]]: ...
    def table(self, wanted: Sequence[str], /) -> tuple[list[str], dict[str, Any]]: ...
    def json(self) -> str: ...
    def summary(self) -> str: ...
    def html(self) -> str: ...
    def write(self, folder: str | PathLike[str], overwrite: bool, /) -> None: ...

class Study:
    @staticmethod
    def load(path: str | PathLike[str], overrides: Sequence[str], /) -> Study: ...
    @staticmethod
    def from_values(values: dict[str, Any], overrides: Sequence[str], /) -> Study: ...
    def compute(
        self,
        sampled: bool,
        backend: int,
        threads: int,
        progress: Callable[[int, int], object] | None,
        folder: str | PathLike[str] | None,
        overwrite: bool,
        /,
    ) -> Report: ...

class CellModel:
    def __init__(
        self,
        name: str | None,
        birth: str | Sequence[float] | None,
        death: str | Sequence[float] | None,
        fixed: Mapping[str, float],
        varying: Sequence[str],
        seed: int,
        max_events: int,
        /,
    ) -> None: ...
    def advance(
        self,
        populations: NDArray[np.int64],
        parameters: Sequence[NDArray[np.float64] | float],
        first_cell: int,
        step: int,
        t0: float,
        t1: float,
        threads: int,
        /,
    ) -> int: ...

class GpuCells:
    def __init__(self, model: CellModel, stream: int, /) -> None: ...
    def advance(
        self,
        populations: object,
        parameters: Sequence[object],
        first_cell: int,
        step: int,
        t0: float,
        t1: float,
        /,
    ) -> int: ...

def diagnose(
    variables: Sequence[str], draws: NDArray[np.float64], superchains: int, /
) -> dict[str, Any]: ...
def diagnose_files(paths: list[str], superchains: int, /) -> dict[str, Any]: ...
def diagnose_table(
    names: list[str], columns: list[NDArray[np.float64] | list[str]], superchains: int, /
) -> dict[str, Any]: ...
def release_threads() -> None: ...
def models() -> str: ...
def devices() -> str: ...
