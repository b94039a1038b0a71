"""Weka's J48, run once through its command line. Its time is the build time that it reports."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
INSTALLED = JAR.exists() and shutil.which("java") is not None
RESOLUTION = 0.01
"""Weka prints hundredths of a second."""


def write_arff(path: Path, X: pd.DataFrame, y: Any, n_classes: int) -> None:
    """Columns and levels are written as their numbers, so nothing needs quoting."""
    frame = X.assign(target=pd.Categorical(y, range(n_classes)))
    lines = ["@relation table"]
    for place, name in enumerate(list(frame)):
        kind = "numeric"
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            kind = "{" + ",".join(map(str, range(len(frame[name].cat.categories)))) + "}"
            frame[name] = frame[name].cat.codes.astype("Int64").mask(frame[name].isna())
        lines.append(f"@attribute x{place} {kind}")
    rows = frame.to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*lines, "@data", rows]))


class WekaJ48:
    def build_and_test(self, X: Any, y: Any, X_held: Any, y_held: Any) -> tuple[float, float]:
        """The seconds that building took, and the accuracy on the held-out rows."""
        with TemporaryDirectory() as folder:
            seen, held = Path(folder, "seen.arff"), Path(folder, "held.arff")
            write_arff(seen, X, y, y.max() + 1)
            write_arff(held, X_held, y_held, y.max() + 1)
            java = ["java", "-Xss64m", "-cp", str(JAR), "weka.classifiers.trees.J48"]
            command = [*java, "-t", str(seen), "-T", str(held), "-o"]
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        seconds = re.findall(r"Time taken to build model: ([\d.]+)", output)[0]
        right = re.findall(r"Correctly Classified Instances +(\d+)", output)[-1]
        return max(float(seconds), RESOLUTION), int(right) / len(y_held)
