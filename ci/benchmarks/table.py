"""The rows of a benchmark's table, and the targets that they miss."""

from statistics import quantiles

HEADER = "| what | measured | target |\n|---|---|---|"
missed: list[str] = []


def row(what: str, measured: str, target: str = "", met: bool = True) -> None:
    print(f"| {what} | {measured} | {target}{'' if met else ': missed'} |", flush=True)
    if not met:
        missed.append(what)


def ratio_row(what: str, ratios: list[float], target: float | None = None) -> None:
    low, ratio, high = quantiles(ratios, method="inclusive")
    measured = f"{ratio:.2f}× in {len(ratios)} pairs; quartiles {low:.2f} and {high:.2f}"
    if target is None:
        row(what, measured)
    else:
        row(what, measured, f"at most {target:.2f}×", ratio <= target)
