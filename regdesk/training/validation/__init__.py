"""Runs a trained model on held-out reports, to set its thresholds and to tell the registrar how good it is.

It runs the ONNX files, and not the torch modules, since those files are what will code reports.
"""
