"""Decides how much the starter's second stage counts beside a first stage that a registry has trained.

That second stage has not learned the registry's own wording, so at its full weight it could outvote what was taught.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regdesk.inference.batch import ReportBatch
from regdesk.inference.cascade import Routing, blended_logits, is_unsure
from regdesk.inference.manifest import Cascade, Route
from regdesk.inference.model import starter_model
from regdesk.inference.runtime import Flags, Floats
from regdesk.training.networks.calibration import negative_log_likelihood

_SHARES = (1.0, 0.5, 0.25, 0.1)  # Of the second stage's weight in the starter.
# A lower share must gain this much log-likelihood, which takes more than one odd report.
_COST_OF_LOWERING = 6.0
_MAX_REPORTS = 1000


def fit_routes(
    starter: Cascade, scale: float, texts: Sequence[str], first_logits: Floats, targets: Flags
) -> Sequence[Route]:
    """The routes of the `starter`'s cascade, reweighted for a new first stage that `scale` calibrates.

    `texts` are the registry's held-out reports. `first_logits` and `targets` have shape (reports, classes).
    """
    assert starter.second and starter.router
    router = starter.router

    def with_share(share: float) -> Cascade:
        routes = [_reweighted(route, starter.scale, scale, share) for route in router.routes]
        return replace(starter, scale=scale, router=replace(router, routes=routes))

    rows = np.flatnonzero(targets.any(axis=1))[:_MAX_REPORTS]
    if not len(rows):
        return with_share(1).routes
    batch, first = ReportBatch(starter_model().networks, [texts[row] for row in rows]), first_logits[rows]
    router_logits, _ = batch.apply_head(router.head)
    unsure = is_unsure(with_share(1), Routing.of(starter, router_logits), first)
    second = batch.second_logits(starter, unsure, first.shape[1])

    def cost(share: float) -> float:
        cascade = with_share(share)
        logits = blended_logits(cascade, Routing.of(cascade, router_logits), first, second, unsure)
        return negative_log_likelihood(logits, targets[rows]) + _COST_OF_LOWERING * (1 - share)

    return with_share(min(_SHARES, key=cost)).routes


def _reweighted(route: Route, old_scale: float, new_scale: float, share: float) -> Route:
    """At a `share` of 1 the stages are blended as in the starter, and at 0 the first would answer alone."""
    first = new_scale * (share * route.blend[0] / old_scale + 1 - share)
    return replace(route, blend=[round(first, 4), round(share * route.blend[1], 4)])
