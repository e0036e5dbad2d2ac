"""Evaluates models on labelled files, or on a workspace's decisions. The metrics are in regdesk.evaluation."""
