"""Finite chains from observed states, and the draws of other samplers."""

from pathlib import Path

import numpy as np
import pandas
import pytest

import tallywalk


def test_a_frame_of_sequences_gives_a_chain() -> None:
    frame = pandas.DataFrame(
        {
            "time": pandas.date_range("2026-01-01", periods=7, freq="MS"),
            "state": ["s", "s", "r", None, "r", "s", "r"],
        }
    )
    study = {"kind": "markov-chain", "sequences": frame, "times": np.arange(3), "stop_at": "r"}
    result = tallywalk.exact(study)
    np.testing.assert_array_equal(result["estimate"]["counts"], [[1, 2], [1, 0]])
    np.testing.assert_allclose(result["exact"]["at_times"][2], [1 / 9, 8 / 9])
    assert result["exact"]["first_passage"]["mean"] == pytest.approx(1.5)
    assert list(result.to_pandas("first_passage")["start"]) == ["s", "r"]


def test_the_labels_of_a_series_are_never_ignored() -> None:
    study = {"kind": "discrete-metropolis", "states": ["a", "b"]}
    with pytest.raises(tallywalk.InputError, match="target has labels"):
        tallywalk.exact(study | {"target": pandas.Series({"b": 1, "a": 3})})
    result = tallywalk.exact(study | {"target": pandas.Series([3, 1])})
    np.testing.assert_allclose(result["exact"]["target"], [0.75, 0.25])


def test_frames_and_files_of_draws_give_the_diagnostics_of_arrays(tmp_path: Path) -> None:
    draws = np.random.default_rng(1).normal(size=(2, 50))
    expected = tallywalk.diagnose({"mu": draws})["diagnostics"]["rhat"]
    index = pandas.MultiIndex.from_product([range(2), range(50)], names=["chain", "draw"])
    wide = pandas.DataFrame({"mu": draws.ravel()}, index=index)
    paths = [tmp_path / f"{chain}.csv" for chain in range(2)]
    for chain, path in enumerate(paths):
        wide.loc[chain].to_csv(path)
    for form in (wide, wide.melt(ignore_index=False), paths):
        np.testing.assert_allclose(tallywalk.diagnose(form)["diagnostics"]["rhat"], expected)
