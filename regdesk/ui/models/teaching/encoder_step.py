"""The wizard's step "Starting point"."""

from functools import partial

from PySide6.QtWidgets import QButtonGroup, QFormLayout, QRadioButton

from regdesk.services.training.config import HISAN, RECOMMENDED, SCRATCH, STARTER
from regdesk.ui.models.teaching.step import AdvancedSection, WizardStep, with_explanation
from regdesk.ui.widgets.controls import button, characters_width, label
from regdesk.ui.widgets.hub_model_field import HubModelField
from regdesk.ui.widgets.layouts import frame, vbox

_HUB = ""  # The key of the choice "A Hugging Face encoder", whose name is typed.
ENCODER_TITLES = {STARTER: "The starter", SCRATCH: "Scratch", HISAN: "HiSAN"}
_EXPLANATIONS = {
    STARTER: "It already reads pathology, and learns your labs' words on top of that. It takes minutes on any PC.",
    SCRATCH: "The compact encoder, with random weights. It needs more patients, and takes longer.",
    HISAN: "A hierarchical self-attention network. Its vocabulary is taken from your reports, and may hold names.",
    _HUB: "Fine-tunes a pretrained transformer. A large one needs a graphics card. No code that comes with it is run.",
}


class EncoderStep(WizardStep):
    """Asks which encoder the new model starts from: a built-in one, or one from Hugging Face."""

    def __init__(self) -> None:
        super().__init__("Starting point")
        titles = {**ENCODER_TITLES, STARTER: f"{ENCODER_TITLES[STARTER]} (recommended)", _HUB: "A Hugging Face encoder"}
        self._radio_buttons = {name: QRadioButton(title) for name, title in titles.items()}
        group = QButtonGroup(self)
        for radio_button in self._radio_buttons.values():
            group.addButton(radio_button)
        self.hub = HubModelField("Encoder")
        suggestions = QFormLayout(horizontalSpacing=12)
        for each in RECOMMENDED:
            suggestion = button(each.title, partial(self.select_encoder, each.name))
            suggestion.setMinimumWidth(characters_width(self, 14))
            suggestion.setAccessibleDescription(each.why)
            suggestions.addRow(suggestion, label(each.why, "quiet", wrap=True))
        self._hub_controls = frame(vbox(self.hub, suggestions))
        self._hub_controls.setContentsMargins(0, 6, 0, 0)
        self.initial_focus = self._radio_buttons[STARTER]
        self.set_content(
            label("What should the new model start from?", "heading"),
            with_explanation(self._radio_buttons[STARTER], _EXPLANATIONS[STARTER]),
            AdvancedSection(
                *(with_explanation(self._radio_buttons[name], _EXPLANATIONS[name]) for name in (SCRATCH, HISAN)),
                with_explanation(self._radio_buttons[_HUB], _EXPLANATIONS[_HUB], self._hub_controls),
            ),
        )
        self._radio_buttons[_HUB].toggled.connect(self._hub_controls.setVisible)
        self._hub_controls.hide()
        self.select_encoder(STARTER)
        group.buttonToggled.connect(self.changed)
        self.hub.changed.connect(self.changed)

    @property
    def encoder(self) -> str:
        """The chosen encoder's name or folder. It is "" while a Hugging Face encoder has yet to be named."""
        return (
            next((name for name, radio_button in self._radio_buttons.items() if radio_button.isChecked()), _HUB)
            or self.hub.model_name
        )

    def select_encoder(self, encoder: str) -> None:
        if encoder not in ENCODER_TITLES:
            self.hub.edit.setText(encoder)
        self._radio_buttons[encoder if encoder in ENCODER_TITLES else _HUB].setChecked(True)
