"""Limits, a full memory and Ctrl-C. What could end a process runs in a process of its own."""

import subprocess
import sys

import pytest

import plumbtree as pt

CAPPED = """
import resource
import numpy as np
from scipy import sparse
import plumbtree as pt

def fit(X, y):
    try:
        model.fit(X, y)
    except (ValueError, MemoryError) as error:
        print("MemoryError" if isinstance(error, MemoryError) else error)

rows = np.random.default_rng(0).random((200_000, 1))
model = pt.DecisionTreeClassifier(n_jobs=1).fit([[0], [1]], ["a", "b"])
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 2**27
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

fit(np.broadcast_to(0.0, (2**31, 1)), [0])
fit(sparse.coo_array((2, 2**40)), [0, 1])
fit(rows, np.arange(200_000))
fit(rows, np.arange(200_000) % 5000)
print(model.predict([[0], [1]]))
"""

INTERRUPTED = """
import os, signal, sys, threading
import numpy as np
import plumbtree as pt

signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).random((20_000, 4))
for engine in "accel", "reference":
    for kind in pt.RandomForestRegressor, pt.GradientBoostingRegressor:
        model = kind(n_estimators=1, n_jobs=2, engine=engine).fit(X[:9], X[:9, 0])
        before = model.predict(X[:9])
        timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
        try:
            timer.start()
            model.set_params(n_estimators=100_000).fit(X, X[:, 1])
        except KeyboardInterrupt:
            timer.join()
            print((model.predict(X[:9]) == before).all() and threading.active_count() == 1)
"""


def printed(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_limits_are_refused_and_a_full_memory_is_an_error():
    rows, columns, classes, full, after = printed(CAPPED)
    assert "rows; the limit is 2,147,483,647" in rows
    assert "columns; the limit is 16,777,216" in columns
    assert "classes; the limit is 10,000" in classes
    assert (full, after) == ("MemoryError", "['a' 'b']")


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr("plumbtree.inputs.encoding.MAX_LEVELS", 2)
    with pytest.raises(ValueError, match="Column 0 has 3 levels; the limit is 2"):
        pt.DecisionTreeClassifier().fit([["a"], ["b"], ["c"]], [0, 1, 0])


def test_ctrl_c_stops_every_thread_and_keeps_the_old_model():
    assert printed(INTERRUPTED) == ["True"] * 4
