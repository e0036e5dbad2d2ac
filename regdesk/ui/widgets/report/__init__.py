"""The widgets that show a report and its answers, on several pages."""
