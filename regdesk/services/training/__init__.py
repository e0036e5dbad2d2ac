"""Prepares a training run and keeps its outcome. The run itself, which needs torch, is in regdesk.training."""
