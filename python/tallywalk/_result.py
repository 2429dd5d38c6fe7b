"""A result, and its forms for other libraries."""

import html
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

if TYPE_CHECKING:
    import pandas

# What `to_pandas` gives by default is the first of these that the result has.
_MAIN_TABLES = ("summary", "moments", "states")


class Result(dict[str, Any]):
    """The fields of the JSON result, with NumPy arrays for lists of numbers.

    An undefined number is NaN in an array, and None elsewhere. A copy or a pickle is a plain dict.
    """

    def __init__(self, report: _core.Report) -> None:
        super().__init__(report.values())
        self._report = report

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        """The summary that the command line prints."""
        return self._report.summary()

    def _repr_html_(self) -> str:
        # A frame keeps the styles of the report and of the notebook apart.
        return (
            f'<iframe sandbox="allow-downloads" srcdoc="{html.escape(self.to_html())}" '
            'title="tallywalk report" style="width: 100%; height: 48em; border: 0"></iframe>'
        )

    def to_html(self) -> str:
        """The page that `write` saves as report.html."""
        return self._report.html()

    def to_json(self) -> str:
        """The text that the command line's --json prints."""
        return self._report.json()

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the files of the command line's --out."""
        self._report.write(folder, overwrite)

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        """One of the tidy tables that `write` saves, by the name of its file without ".csv"."""
        import pandas

        names, columns = self._report.table(_MAIN_TABLES if table is None else [table])
        if table is None and not columns:
            names, columns = self._report.table(sorted(names)[:1])
        if not columns:
            known = ", ".join(sorted(names))
            raise InputError(f"the result has no table {table!r}, only: {known}")
        return pandas.DataFrame(columns)

    def draws(self) -> dict[str, NDArray[np.float64]]:
        """The kept draws of each variable, by chain and then draw."""
        draws = self._report.draws()
        if not draws:
            raise InputError(
                "the result has no draws; a single run of a metropolis, gibbs or fit study keeps "
                "those of its first `keep` chains"
            )
        return draws

    def to_arviz(self) -> Any:
        """The kept draws, as the posterior group of ArviZ's container.

        An indexed variable is one array, with a dimension that is named after its column.
        """
        import arviz

        draws = self.draws()
        indexed = self.get("indexed", {})
        taken = {"chain", "draw", *draws, *indexed}
        coords, dims = {}, {}
        for name, variable in indexed.items():
            dimension = variable["column"]
            while dimension in taken:
                dimension += "_"
            labels = list(variable["labels"])
            elements = [draws.pop(f"{name}[{label}]") for label in labels]
            draws[name] = np.stack(elements, axis=-1)
            coords[dimension], dims[name] = labels, [dimension]
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(posterior=draws, coords=coords, dims=dims)
        return arviz.from_dict({"posterior": draws}, coords=coords, dims=dims)
