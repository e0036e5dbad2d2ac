"""The desktop window, with a folder for each page and shared widgets in `widgets`. Only this package imports Qt."""
