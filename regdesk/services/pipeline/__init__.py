"""The one path from files to results.

`reading` gives the new and amended reports, `predicting` runs the model on them, and `result_for_version` in the domain
makes each one a result. `classify` then keeps the results in a buffer, and `importing` stores them in a workspace.
"""
