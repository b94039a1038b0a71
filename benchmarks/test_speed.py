"""Each case on each table. A missed target is reported and fails nothing: machines are noisy."""

from dataclasses import asdict
from functools import partial

import j48
import learners
import pytest
from measure import best_time, make, measure, measure_peer, settings_of
from memory import peak_of_fit
from summary import Row
from tables import load


def test_case(name, case, threads, benchmark, pytestconfig, rows):
    option = pytestconfig.getoption
    data = load(name, option("data"), option("rows"), case.cells)
    if not case.suits(data):
        pytest.skip("the work does not apply to this table")
    if learners.J48 in case.peers and not j48.INSTALLED:
        pytest.skip("needs Java and Weka")
    if threads > 1 and case.step == "predict one row":
        pytest.skip("one row needs one thread")
    if threads == 1 and case.reach is None:
        pytest.skip("only quality is judged, and threads do not change it")

    ours = measure(case, case.ours, data, threads, partial(best_time, benchmark=benchmark))
    peers = {
        peer: measure_peer(case, peer, data, threads if peer.threaded else 1) for peer in case.peers
    }
    fastest = min(peers, key=lambda peer: peers[peer].seconds)

    settings = settings_of(case, data)
    peaks = [None, None]
    if option("memory") and case.step.startswith("fit") and fastest != learners.J48:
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
        quality=ours.quality,
        peer_quality=peers[fastest].quality,
        megabytes=peaks[0],
        peer_megabytes=peaks[1],
    )
    rows.append(row)
    benchmark.extra_info.update(asdict(row))
