"""What the new model starts from."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QFormLayout, QRadioButton

from regdesk.services.training.config import HISAN, RECOMMENDED, SCRATCH, STARTER
from regdesk.ui.teaching.step import Advanced, WizardStep, explained
from regdesk.ui.widgets.controls import button, characters_width, label
from regdesk.ui.widgets.hub_model_field import HubModelField
from regdesk.ui.widgets.layouts import frame, vbox

_HUB = ""
TITLES = {STARTER: "The starter", SCRATCH: "Scratch", HISAN: "HiSAN"}
_ABOUT = {
    STARTER: "It already reads pathology, and learns your labs' words on top of that. It takes minutes on any PC.",
    SCRATCH: "The compact encoder, with random weights. It needs more patients, and takes longer.",
    HISAN: "A hierarchical self-attention network. Its vocabulary is taken from your reports, and may hold names.",
    _HUB: "Fine-tunes a pretrained transformer. A large one needs a graphics card. No code that comes with it is run.",
}


class EncoderStep(WizardStep):
    def __init__(self) -> None:
        super().__init__("Starting point")
        titles = {**TITLES, STARTER: f"{TITLES[STARTER]} (recommended)", _HUB: "A Hugging Face encoder"}
        self._choices = {name: QRadioButton(title) for name, title in titles.items()}
        group = QButtonGroup(self)
        for choice in self._choices.values():
            group.addButton(choice)
        self.hub = HubModelField("Encoder")
        suggestions = QFormLayout(horizontalSpacing=12)
        for each in RECOMMENDED:
            suggestion = button(each.title, partial(self.choose, each.name))
            suggestion.setMinimumWidth(characters_width(self, 14))
            suggestion.setAccessibleDescription(each.why)
            suggestions.addRow(suggestion, label(each.why, "quiet", wrap=True))
        self._hub_parts = frame(vbox(self.hub, suggestions))
        self._hub_parts.setContentsMargins(0, 6, 0, 0)
        self.initial_focus = self._choices[STARTER]
        self.set_content(
            label("What should the new model start from?", "heading"),
            explained(self._choices[STARTER], _ABOUT[STARTER]),
            Advanced(
                *(explained(self._choices[name], _ABOUT[name]) for name in (SCRATCH, HISAN)),
                explained(self._choices[_HUB], _ABOUT[_HUB], self._hub_parts),
            ),
        )
        self._choices[_HUB].toggled.connect(self._hub_parts.setVisible)
        self._hub_parts.hide()
        self.choose(STARTER)
        group.buttonToggled.connect(self.changed)
        self.hub.changed.connect(self.changed)

    @property
    def encoder(self) -> str:
        """Empty while a Hugging Face encoder has no name."""
        return next((name for name, choice in self._choices.items() if choice.isChecked()), _HUB) or self.hub.model_name

    def choose(self, encoder: str) -> None:
        if encoder not in TITLES:
            self.hub.edit.setText(encoder)
        self._choices[encoder if encoder in TITLES else _HUB].setChecked(True)
