"""A damaged file or pickle is an error, never a crash or a hang."""

import faulthandler
import json
import os
import pickle
import tracemalloc
import zipfile
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pytest

import plumbtree as pt
from plumbtree.storage import files

ODD_NUMBERS = [0, 1, 2, 3, -1, -2, 255, 2**20, 2**31 - 1, -(2**31)]
ODD_VALUES = [*ODD_NUMBERS, 2**64, 10**400, 0.5, 1e308, None, True, "", "x", [], [[]], {}]


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in parts.items():
            archive.writestr(name, contents)


def places(document):
    """Every container in a JSON document, with each of its keys."""
    found, stack = [], [document]
    while stack:
        part = stack.pop()
        for key in part if isinstance(part, dict) else range(len(part)):
            found.append((part, key))
            if isinstance(part[key], dict | list):
                stack.append(part[key])
    return found


def damage_bytes(path, random):
    """As a disk or a download would: the checksums no longer hold."""
    data = bytearray(path.read_bytes())
    at = random.randrange(len(data))
    match random.randrange(4):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + random.randint(1, 50)]
        case 2:
            data[at] ^= 1 << random.randrange(8)
        case 3:  # The directory is at the end.
            data[-random.randint(1, 220)] = random.randrange(256)
    path.write_bytes(data)


def damage_arrays(path, random):
    parts = members(path)
    data = bytearray(parts["arrays.bin"])
    values = (part[key] for part, key in places(json.loads(parts["model.json"])))
    arrays = [v for v in values if isinstance(v, dict) and "offset" in v and all(v["shape"])]
    for entry in random.sample(arrays, random.randint(1, 2)):
        array = np.frombuffer(data, entry["type"], int(np.prod(entry["shape"])), entry["offset"])
        at = random.randrange(len(array))
        if array.dtype.kind == "f":
            array[at] = random.choice([np.nan, np.inf, -np.inf, 0, -1, 1e308, 5e-324])
        elif array.dtype.kind == "i":
            array[at] = random.choice([*ODD_NUMBERS, array[at] + 1, array[at] - 1, array[at - 1]])
        else:
            array.view(np.uint8)[at] = random.randrange(256)
    repack(path, parts | {"arrays.bin": data})


def damage_description(path, random):
    parts = members(path)
    document = json.loads(parts["model.json"])
    everywhere = places(document)
    (part, key), (other, other_key) = random.sample(everywhere, 2)
    match random.randrange(5):
        case 0:
            del part[key]
        case 1:
            part[key] = json.loads(json.dumps(other[other_key]))
        case 2:
            document["value"]["estimator"] = random.choice(pt.__all__)
        case _:
            part[key] = random.choice(ODD_VALUES)
    repack(path, parts | {"model.json": json.dumps(document)})


def use(model, X, answers):
    """Reach each kernel that reads a fitted model."""
    answers(model, X)
    model.predict(X[:3])
    getattr(model, "feature_importances_", None)
    if hasattr(model, "decision_path"):
        model.decision_path(X), model.apply(X)
    if hasattr(model, "expected_value_"):
        model.shap_values(X[:5])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Leaves of 1e308 overflow.
def test_random_damage(kept, fit, X, answers, path):
    originals = [file.read_bytes() for file in sorted(kept.glob("*.plumb"))]
    for model in (
        fit("NewtonBoostingClassifier", random_state=np.random.RandomState(0)),
        fit("RandomForestRegressor", sample_weight=np.arange(len(X)) % 3, n_estimators=8),
        fit("BaggingClassifier", estimator=pt.C45Classifier(pruning="post"), max_features=3),
        fit("GradientBoostingRegressor", init=pt.DecisionTreeRegressor(max_depth=1)),
    ):
        model.save(path)
        originals.append(path.read_bytes())
    rows, outcomes = pd.concat([X] * 7), Counter()
    for seed in range(int(os.environ.get("DAMAGED_FILES", 500))):
        random = Random(seed)
        path.write_bytes(random.choice(originals))
        damage = random.choice([damage_bytes, *[damage_arrays, damage_description] * 2])
        whole = pt.load(path) if damage is damage_bytes else None
        damage(path, random)
        faulthandler.dump_traceback_later(60, exit=True, file=2)
        try:
            model = pt.load(path)
            if whole is not None:
                np.testing.assert_array_equal(answers(model, X), answers(whole, X))
            use(model, rows, answers)
            outcome = "worked"
        except pt.ModelFileError:
            outcome = "refused"
        except ValueError as error:
            # A column's name or kind may have changed, so that the table no longer suits.
            if "olumn" not in str(error):
                raise
            outcome = "wanted other columns"
        finally:
            faulthandler.cancel_dump_traceback_later()
        outcomes[damage.__name__, outcome] += 1
    print(*sorted(outcomes.items()), sep="\n")
    assert outcomes["damage_arrays", "worked"]
    assert outcomes["damage_arrays", "refused"]


def with_tree(model, **arrays):
    first, *rest = model.record_.trees
    model.record_ = replace(model.record_, trees=(replace(first, **arrays), *rest))
    return model


@pytest.fixture
def assert_refused(reloaded):
    def check(model, fault):
        with pytest.raises(ValueError, match=fault):
            pickle.loads(pickle.dumps(model))
        with pytest.raises(pt.ModelFileError, match=fault):
            reloaded(model)

    return check


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ("first_child", 10**6, "child index"),
        ("first_child", 0, "child index"),
        ("n_children", 3, "number of children"),
        ("n_children", 0, "leaf"),
        ("feature", 4, "feature is out of range"),
        ("feature", -5, "feature"),
        ("feature", 0, "column's kind"),
        ("missing", 2, "route"),
        ("missing", -1, "route"),
        ("first_level", 10**6, "first level"),
        ("n_levels", 10**6, "number of levels"),
        ("threshold", 0.5, "threshold"),
    ],
)
def test_each_field_of_a_node_is_checked(field, value, fault, fit, assert_refused):
    model = fit("DecisionTreeRegressor")
    nodes = model.tree_.nodes.copy()
    nodes[field][np.flatnonzero(nodes["n_levels"])[-1]] = value
    assert_refused(with_tree(model, nodes=nodes), fault)


@pytest.mark.parametrize(
    ("array", "change", "fault"),
    [
        ("levels", lambda a: a + 100, "level is out of range"),
        ("levels", lambda a: -a, "run of levels"),
        ("levels", lambda a: np.append(a, a), "hang from its root"),
        ("values", lambda a: a[:, :2], "match the classes"),
        ("values", lambda a: a.astype(np.float32), "wrong type"),
        ("values", lambda a: a * np.nan, "not finite"),
        ("impurity", lambda a: a[1:], "each node|sizes"),
        ("weighted_n_node_samples", lambda a: -a, "weight"),
    ],
)
def test_each_array_of_a_tree_is_checked(array, change, fault, fit, assert_refused):
    model = fit("ID3Classifier")
    assert_refused(with_tree(model, **{array: change(getattr(model.tree_, array))}), fault)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"n_groups": 9}, "rounds"),
        ({"scales": (0.1,)}, "scales"),
        ({"start": np.zeros(1)}, "starting scores"),
        ({"plans": ()}, "plans"),
    ],
)
def test_the_members_must_fit_together(change, fault, fit, assert_refused):
    model = fit("GradientBoostingClassifier")
    model.record_ = replace(model.record_, **change)
    assert_refused(model, fault)


def test_two_columns_cannot_share_a_name(fit, assert_refused):
    model = fit("DecisionTreeClassifier")
    first, _, *rest = model.schema_.names
    model.schema_ = replace(model.schema_, names=(first, first, *rest))
    assert_refused(model, "same name")


def test_unpickling_mends_byte_order_strides_and_alignment(fit, X):
    model = fit("DecisionTreeClassifier")
    tree, expected = model.tree_, model.predict_proba(X)
    copy = object.__new__(type(tree))
    copy.__setstate__(
        vars(tree)
        | {
            "nodes": np.frombuffer(b"?" + tree.nodes.tobytes(), tree.nodes.dtype, offset=1),
            "levels": tree.levels.astype(">i4"),
            "values": np.asfortranarray(tree.values),
        }
    )
    assert copy.nodes.ctypes.data % 8 == 0
    np.testing.assert_array_equal(with_tree(model, **vars(copy)).predict_proba(X), expected)


def test_files_of_other_kinds_and_later_versions(fit, path):
    fit("ID3Classifier").save(path)
    parts, whole = members(path), path.read_bytes()
    for contents in (b"", whole[:-30], pickle.dumps(print)):
        path.write_bytes(contents)
        with pytest.raises(pt.ModelFileError, match="damaged, or is not a plumbtree model"):
            pt.load(path)
    for change, fault in [
        ({"format.json": '{"format": "plumbtree", "version": 2}'}, "Upgrade"),
        ({"model.json": "[" * 100_000}, "damaged"),
        ({"model.json": parts["model.json"].replace(b"ID3Classifier", b"load")}, "no estimator"),
    ]:
        repack(path, parts | change)
        with pytest.raises(pt.ModelFileError, match=fault):
            pt.load(path)
    with pytest.raises(FileNotFoundError):
        pt.load(path.with_name("absent"))


def test_a_generator_cannot_point_outside_its_state(fit, path):
    fit("ID3Classifier").set_params(random_state=np.random.RandomState(0)).save(path)
    parts = members(path)
    repack(path, parts | {"model.json": parts["model.json"].replace(b'"pos":624', b'"pos":-9')})
    with pytest.raises(pt.ModelFileError, match="generator"):
        pt.load(path)


@pytest.mark.parametrize("member", ["format.json", "model.json", "arrays.bin"])
@pytest.mark.parametrize("is_honest", [True, False])
def test_a_file_that_unpacks_too_far_is_refused_unread(member, is_honest, fit, path, monkeypatch):
    fit("ID3Classifier").save(path)
    parts = members(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in parts.items():
            archive.writestr(name, contents + b" " * 2**23 * (name == member))
        if not is_honest:
            archive.getinfo(member).file_size = len(parts[member])
    monkeypatch.setattr(files, "MAX_DESCRIPTION", 2**20)
    tracemalloc.start()
    with pytest.raises(pt.ModelFileError, match="limit" if is_honest else "damaged"):
        pt.load(path, max_bytes=2**22 if member == "arrays.bin" else 2**30)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**20
