import copy
import json
import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import pytest
import scipy.sparse

import tallywalk

EXAMPLE = Path(__file__).parents[2] / "examples" / "logistic.toml"
YULE: dict[str, Any] = {
    "kind": "birth-death",
    "model": "yule",
    "parameters": {"lambda": 0.5},
    "times": [1, 2],
    "trajectories": 10_000,
}
# Left alone, this would run for days.
ENDLESS = {
    "kind": "birth-death",
    "birth": "1e6*exp(-n/1e9)",
    "death": "n",
    "times": [10],
    "trajectories": 1e9,
}
NORMAL = {
    "kind": "gibbs",
    "variables": ["x", "y"],
    "mean": np.array([1, -1]),
    "covariance": np.array([[1, 0.5], [0.5, 2]]),
    "initial": "stationary",
    "chains": 64,
    "steps": 200,
    "keep": 8,
}


def command_line(*arguments: object) -> subprocess.CompletedProcess[str]:
    program = os.environ.get("TALLYWALK_PROGRAM", "tallywalk")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)


def test_a_file_gives_the_numbers_of_the_command_line() -> None:
    result = tallywalk.run(EXAMPLE, overrides=["trajectories=2000"])
    printed = json.loads(command_line("run", EXAMPLE, "--json", "--set=trajectories=2000").stdout)
    assert result["empirical"]["mean"].tolist() == printed["empirical"]["mean"]
    assert json.loads(result.to_json())["exact"] == printed["exact"]
    counts = result["empirical"]["distribution"][-1]["counts"]
    assert counts.dtype == np.int64
    assert counts.sum() == 2000


def test_a_dict_takes_numpy_values_and_gives_the_known_mean() -> None:
    study = YULE | {"times": np.linspace(1, 2, 2), "seed": np.uint64(2**63 - 1), "stop_at": None}
    result = tallywalk.run(study)
    assert result["verdict"]["status"] == "agrees"
    assert result["study"]["seed"] == 2**63 - 1
    np.testing.assert_allclose(result["exact"]["mean"], np.exp([0.5, 1]), rtol=1e-12)
    again = tallywalk.run(result["study"])
    np.testing.assert_array_equal(again["empirical"]["mean"], result["empirical"]["mean"])


def test_sparse_and_dense_matrices_give_the_same_chain() -> None:
    matrix = np.array([[0.5, 0.5, 0], [0.25, 0.5, 0.25], [0, 0.5, 0.5]])
    study = {"kind": "markov-chain", "chains": 100, "steps": 50}
    dense = tallywalk.run(study | {"matrix": matrix})
    sparse = tallywalk.run(study | {"matrix": scipy.sparse.csr_array(matrix)})
    np.testing.assert_allclose(sparse["exact"]["limit"], [0.25, 0.5, 0.25])
    np.testing.assert_array_equal(sparse["empirical"]["counts"], dense["empirical"]["counts"])
    with pytest.raises(tallywalk.InputError, match="square"):
        tallywalk.exact(study | {"matrix": scipy.sparse.csr_array(matrix[:2])})


def test_data_may_be_a_data_frame() -> None:
    study = {
        "kind": "discrete-metropolis",
        "states": [1, 2],
        "log_likelihood": "sum(count*log(theta) - theta)",
        "data": pandas.DataFrame({"site": ["a", "b"], "count": [1, 3]}),
    }
    odds = 2**4 * math.exp(-2)
    assert tallywalk.exact(study)["exact"]["target"][1] == pytest.approx(odds / (1 + odds))


def test_a_sweep_has_a_result_and_a_row_for_each_point() -> None:
    rates = np.array([0.25, 0.5, 1])
    result = tallywalk.run(YULE | {"sweep": {"lambda": rates}})
    assert [point["parameters"]["lambda"] for point in result["points"]] == rates.tolist()
    means = [point["exact"]["mean"][0] for point in result["points"]]
    np.testing.assert_allclose(means, np.exp(rates))
    assert sorted(set(result.to_pandas()["lambda"])) == rates.tolist()


def test_errors_have_the_messages_of_the_command_line(tmp_path: Path) -> None:
    study = tmp_path / "study.toml"
    study.write_text('kind = "birth-death"\nbirth = "2*m"\ntimes = [1]\ntrajectories = 9\n')
    with pytest.raises(ValueError, match="study.toml:2") as raised:  # noqa: RUF043
        tallywalk.run(study)
    assert str(raised.value) in command_line("run", study).stderr
    with pytest.raises(tallywalk.InputError, match="trajectories") as misspelt:
        tallywalk.run(YULE | {"trajectorys": 1})
    assert misspelt.value.key == "trajectorys"
    with pytest.raises(tallywalk.RunError, match="max_events"):
        tallywalk.run(ENDLESS | {"max_events": 100})
    with pytest.raises(tallywalk.InputError, match="birth holds a function"):
        tallywalk.run(ENDLESS | {"birth": lambda n: n})


def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_run() -> None:
    def interrupt() -> None:
        running.wait()
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    # A background job inherits a SIGINT that is ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    running = threading.Event()
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        tallywalk.run(ENDLESS, progress=lambda done, total: running.set())


def test_progress_cancels_by_returning_false_or_by_raising() -> None:
    with pytest.raises(tallywalk.Cancelled):
        tallywalk.run(ENDLESS, progress=lambda done, total: False)
    with pytest.raises(ZeroDivisionError):
        tallywalk.run(ENDLESS, progress=lambda done, total: total / 0)


def test_a_forked_worker_runs_on_threads_of_its_own() -> None:
    expected = tallywalk.run(YULE, backend="cpu", threads=2)["empirical"]["mean"]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pending = pool.apply_async(tallywalk.run, [YULE], {"backend": "cpu", "threads": 2})
        np.testing.assert_array_equal(pending.get(timeout=60)["empirical"]["mean"], expected)


def test_a_result_is_shown_written_and_copied(tmp_path: Path) -> None:
    result = tallywalk.run(YULE, out=tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["study"]["model"] == "yule"
    assert "agree" in repr(result)
    assert "<svg" in result.to_html()
    assert "&lt;svg" in result._repr_html_()
    assert result.to_pandas("distribution")["count"].sum() == 2 * 10_000
    assert set(result["exact"]["mean"]) < set(result.to_pandas()["mean"])
    for copied in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        np.testing.assert_array_equal(copied["times"], [1, 2])
    with pytest.raises(tallywalk.InputError, match="no draws"):
        result.draws()
    with pytest.raises(tallywalk.InputError):
        tallywalk.run(YULE | {"seed": 1}, out=tmp_path)


def test_arviz_finds_the_diagnostics_that_we_do(tmp_path: Path) -> None:
    import arviz

    result = tallywalk.run(NORMAL, out=tmp_path)
    assert result["exact"]["covariance"].shape == (2, 2)
    assert result.draws()["x"].shape == (8, 200)
    ess = arviz.ess(result.to_arviz())
    stacked = np.stack(list(result.draws().values()), axis=-1)
    for draws in (result.draws(), stacked, tmp_path / "draws.csv"):
        found = tallywalk.diagnose(draws)["diagnostics"]["ess_bulk"]
        np.testing.assert_allclose(found, [float(ess["x"]), float(ess["y"])], rtol=1e-6)


def test_arviz_gives_an_indexed_variable_its_dimension() -> None:
    result = tallywalk.run(
        {
            "kind": "metropolis",
            "data": {"site": ["b", "a", "b"], "y": [10, -10, 10]},
            "priors": ["m[site] ~ flat()"],
            "define": ["gap = m[b] - m[a]"],
            "likelihood": ["y ~ normal(m[site], 1)"],
        }
    )
    posterior = result.to_arviz().posterior
    assert posterior["m"].dims == ("chain", "draw", "site")
    assert list(posterior["site"].values) == ["b", "a"]
    assert float(posterior["m"].sel(site="a").mean()) == pytest.approx(-10, abs=0.2)
    assert float(posterior["gap"].mean()) == pytest.approx(20, abs=0.2)


def test_models_and_devices_are_listed() -> None:
    assert tallywalk.models() == json.loads(command_line("models", "--json").stdout)
    assert "cpu" in json.dumps(tallywalk.devices())


def test_a_frames_labels_name_the_states_and_order_its_rows() -> None:
    frame = pandas.DataFrame([[0.9, 0.1], [0.3, 0.7]], index=["dry", "wet"], columns=["dry", "wet"])
    for given in (
        frame,
        frame.iloc[::-1],
        frame.iloc[::-1].rename(index=str.upper),
        frame.reset_index(drop=True),
        pandas.DataFrame(frame.to_numpy(), index=frame.index),
    ):
        result = tallywalk.exact({"kind": "markov-chain", "matrix": given})
        assert result["states"] == ["dry", "wet"]
        np.testing.assert_allclose(result["exact"]["limit"], [0.75, 0.25])
    bare = pandas.DataFrame(frame.to_numpy())
    assert tallywalk.exact({"kind": "markov-chain", "matrix": bare})["states"].tolist() == [1, 2]
    shuffled = tallywalk.exact({"kind": "markov-chain", "matrix": bare.iloc[::-1]})
    np.testing.assert_allclose(shuffled["exact"]["limit"], [0.75, 0.25])
    with pytest.raises(tallywalk.InputError, match="damp"):
        tallywalk.exact({"kind": "markov-chain", "matrix": frame.rename(index={"wet": "damp"})})


@pytest.mark.parametrize("sweep", [None, {"a": [0.1, 0.2]}])
@pytest.mark.parametrize(
    "labels",
    [["-", "'-", "=1"], ["010", "10", "1e1"], ["True", "False", "NA"], [" a", 'b,"', "c\n"]],
)
def test_to_pandas_keeps_labels_as_they_are(labels: list[str], sweep: Any) -> None:
    result = tallywalk.exact(
        {
            "kind": "markov-chain",
            "matrix": [["a", "1 - a", 0], [0.5, 0, 0.5], [1, 0, 0]],
            "current_state": "rows",
            "states": labels,
            "parameters": {"a": 0.1},
            "sweep": sweep,
        }
    )
    assert result.to_pandas("states")["state"].tolist() == labels * (2 if sweep else 1)


@pytest.mark.parametrize("sweep", [None, {"lambda": [0.25, 0.5]}])
def test_to_pandas_gives_the_tables_that_write_saves(tmp_path: Path, sweep: Any) -> None:
    result = tallywalk.run(YULE | {"sweep": sweep, "paths": 2}, out=tmp_path)
    files = sorted(tmp_path.glob("*.csv"))
    assert len(files) >= 3
    for file in files:
        pandas.testing.assert_frame_equal(result.to_pandas(file.stem), pandas.read_csv(file))
    with pytest.raises(tallywalk.InputError, match="only: distribution, moments"):
        result.to_pandas("moment")
