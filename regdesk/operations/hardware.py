"""Finds out what this computer can fine-tune, and how long it would take."""

from regdesk.domain.cohort import Cohort
from regdesk.domain.recipe import Recipe
from regdesk.domain.study import Monitor
from regdesk.domain.tuning import Hardware
from regdesk.operations.teaching import in_child


def survey(recipe: Recipe, cohort: Cohort, monitor: Monitor) -> Hardware:
    """Loads the recipe's encoder, which it downloads if the user agreed, and times a few steps."""
    hardware: Hardware = in_child("regdesk.training.pretrained.survey:survey", (recipe, cohort), monitor)
    return hardware
