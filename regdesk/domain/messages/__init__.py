"""Every reason for review, note and error, as codes with parameters. Each module is the catalog of one subject."""

from regdesk.domain.messages.exports import ExportProblem
from regdesk.domain.messages.files import FileProblem
from regdesk.domain.messages.message import Advice, Message, MessageCode, code_of, joined_text, text_of
from regdesk.domain.messages.models import ModelProblem
from regdesk.domain.messages.reasons import Note, Reason
from regdesk.domain.messages.system import SystemProblem
from regdesk.domain.messages.training import EvaluationProblem, ProvenanceNote, TrainingProblem
from regdesk.domain.messages.workspace import DecisionProblem, ImportProblem, PatientProblem, WorkspaceProblem

__all__ = [
    "Advice", "DecisionProblem", "EvaluationProblem", "ExportProblem", "FileProblem", "ImportProblem", "Message",
    "MessageCode", "ModelProblem", "Note", "PatientProblem", "ProvenanceNote", "Reason", "SystemProblem",
    "TrainingProblem", "WorkspaceProblem", "code_of", "joined_text", "text_of",
]  # fmt: skip
