"""How many threads `n_jobs` stands for."""

from functools import cache

from joblib import cpu_count
from joblib.parallel import get_active_backend


@cache
def cores() -> int:
    """The cores that the process may use. Reading a container's quota is slow, so it is kept."""
    return int(cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """None is every core, or one inside a joblib worker; −1 is every core, −2 all but one."""
    if n_jobs is None:
        return 1 if get_active_backend()[0].nesting_level else cores()
    return int(n_jobs) if n_jobs > 0 else max(cores() + 1 + int(n_jobs), 1)
