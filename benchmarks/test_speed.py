"""Each case on each table. A missed target is reported and fails nothing: machines are noisy."""

from functools import partial

import learners
import pytest
from measure import best_time, make, measure, measure_peer, settings_of
from memory import peak_of_fit
from results import Row
from shapes import SHAPES, load_shape
from tables import load


def test_case(name, case, threads, benchmark, pytestconfig, results):
    option, is_shape = pytestconfig.getoption, name in SHAPES
    data = load_shape(name) if is_shape else load(name, option("data"), option("rows"), case.cells)
    rivals = [peer for peer in case.peers if peer.can_learn(data)]
    if not case.suits(data) or not rivals:
        pytest.skip("the work does not apply to this table, or its peer is not installed")

    ours = measure(case, case.ours, data, threads, partial(best_time, benchmark=benchmark))
    peers = {
        peer: measure_peer(case, peer, data, threads if peer.threaded else 1) for peer in rivals
    }
    fastest = min(peers, key=lambda peer: peers[peer].seconds)

    settings = settings_of(case, data)
    peaks = [None, None]
    is_fit = case.step.startswith("fit") and fastest != learners.J48
    if option("memory") and is_fit and case.reach and not is_shape:
        models = [make(learner, data, threads, settings) for learner in (case.ours, fastest)]
        peaks = [peak_of_fit(model, data.X[case.form], data.y, threads) for model in models]

    row = Row(
        work=case.work,
        data=name,
        threads=threads,
        rows=len(data.y),
        trees=dict(settings).get("n_estimators"),
        reach=case.reach,
        seconds=ours.seconds,
        peer=fastest.library,
        peers={peer.library: result.seconds for peer, result in peers.items()},
        measure=ours.measure,
        quality=float(ours.quality),
        peer_quality=float(peers[fastest].quality),
        is_shape=is_shape,
        megabytes=peaks[0],
        peer_megabytes=peaks[1],
    )
    results.append(row)
