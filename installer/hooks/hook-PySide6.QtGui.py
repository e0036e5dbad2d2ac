"""Takes only the Qt plugins that the window uses. The rest would bring in GTK, Qt Quick and a GPL virtual keyboard."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_PLUGINS = (
    "qwindows",
    "qxcb",
    "qoffscreen",
    "qsvg",
    "qsvgicon",
    "qxdgdesktopportal",
    "composeplatforminputcontextplugin",
    "ibusplatforminputcontextplugin",
)

hiddenimports, _offered, _translations = add_qt6_dependencies(__file__)
binaries = [(source, folder) for source, folder in _offered if Path(source).stem.removeprefix("lib") in _PLUGINS]
