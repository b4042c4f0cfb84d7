"""Judges a contest against its workload's targets, as one row of a Markdown table."""

import numpy as np

from tests.benchmarks.contest import Timing

COLUMNS = ["Workload", "Size", "rlike, ms", "Peers, ms", "Ratio", "Target", "Memory, MB (vectors)", "Verdict"]


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _milliseconds(outcome):
    return _figure(1000 * outcome.seconds) if isinstance(outcome, Timing) else outcome


def _difference(ours, theirs):
    if ours.shape != theirs.shape or not ours.size or (np.isnan(ours) != np.isnan(theirs)).any():
        return np.inf
    return np.nanmax(np.abs(ours - theirs)) / (np.nanmax(np.abs(theirs)) or 1)


def _faults(workload, outcomes):
    ours = outcomes["rlike"]
    for name, outcome in outcomes.items():
        if outcome == "failed":
            yield f"{name} failed"
        elif name != "rlike" and isinstance(outcome, Timing) and isinstance(ours, Timing):
            difference = _difference(ours.answer, outcome.answer)
            if not difference <= (workload.peers[name].tolerance or workload.tolerance):
                yield f"{name} differs by {difference:.1g}"


def _targets(workload, seconds, fastest, vectors):
    """Whether each target is met, by its wording. Without a peer, `fastest` is NaN and meets none."""
    if workload.ratio:
        yield f"{workload.ratio:,g}×", fastest / seconds >= workload.ratio
    if workload.seconds:
        yield f"under {workload.seconds:g} s", seconds <= workload.seconds
    if workload.margin:
        yield f"within {workload.margin:g} s", seconds <= fastest + workload.margin
    if workload.vectors:
        yield f"{workload.vectors:g} vectors", vectors <= workload.vectors


def judge(workload, size, outcomes, quick):
    """The cells after the first, and whether all is well. A quick run is not held to the targets."""
    ours, peers = outcomes["rlike"], {name: outcomes[name] for name in workload.peers}
    faults, measures = list(_faults(workload, outcomes)), ["", "", ""]
    if isinstance(ours, Timing):
        fastest = min((peer.seconds for peer in peers.values() if isinstance(peer, Timing)), default=np.nan)
        vectors = ours.peak_bytes / (8 * size[0]) if size else 0
        targets = dict(_targets(workload, ours.seconds, fastest, vectors))
        faults += [f"misses {target}" for target, is_met in targets.items() if not (is_met or quick)]
        measures = [
            "" if np.isnan(fastest) else f"{_figure(fastest / ours.seconds)}×",
            ", ".join(targets),
            f"{_figure(ours.peak_bytes / 1e6)} ({_figure(vectors)})" if size else "",
        ]
    cells = [
        " × ".join(f"{length:,}" for length in size),
        _milliseconds(ours),
        ", ".join(f"{name} {_milliseconds(peer)}" for name, peer in peers.items()),
        *measures,
        "; ".join(faults) or ("runs" if quick else "met"),
    ]
    return cells, not faults
