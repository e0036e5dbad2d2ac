"""One repository for each subject that a workspace stores. They take and return domain objects, and never SQL.

They use standard SQL, and ask a `Dialect` for the rest. They assume of keys only that later ones are larger.
"""

from sqlalchemy import Connection

from regdesk.storage.dialect import Dialect
from regdesk.storage.repositories.answers.bulk import BulkAnswerRepository
from regdesk.storage.repositories.answers.current import AnswerRepository
from regdesk.storage.repositories.answers.staged import StagedAnswerRepository
from regdesk.storage.repositories.audits import AuditRepository
from regdesk.storage.repositories.backups import BackupRepository
from regdesk.storage.repositories.decisions import DecisionRepository
from regdesk.storage.repositories.embeddings import EmbeddingRepository
from regdesk.storage.repositories.erasures import ErasureRepository
from regdesk.storage.repositories.event_log import EventLog
from regdesk.storage.repositories.imports import ImportRepository
from regdesk.storage.repositories.models import ModelRepository
from regdesk.storage.repositories.patients.changes import PatientChanges
from regdesk.storage.repositories.patients.links import PatientLinks
from regdesk.storage.repositories.patients.lists import PatientLists
from regdesk.storage.repositories.patients.records import PatientRecords
from regdesk.storage.repositories.provenance import ProvenanceRepository
from regdesk.storage.repositories.reports.current import ReportRepository
from regdesk.storage.repositories.reports.earlier_readings import EarlierReadingRepository
from regdesk.storage.repositories.reports.lists import ReportLists
from regdesk.storage.repositories.reports.versions import VersionRepository
from regdesk.storage.repositories.reports.withdrawals import WithdrawalRepository
from regdesk.storage.repositories.settings import SettingsRepository


class Repositories:
    """All the repositories, on one transaction. `Workspace.reading` and `Workspace.writing` give one.

    with workspace.writing() as store:
        (result,) = store.reports.load([key])
        store.log.record("noted", report=result.key)
    """

    def __init__(self, db: Connection, dialect: Dialect) -> None:
        self.answers = AnswerRepository(db, dialect)
        self.audits = AuditRepository(db, dialect)
        self.backups = BackupRepository(db, dialect)
        self.bulk_answers = BulkAnswerRepository(db, dialect)
        self.decisions = DecisionRepository(db, dialect)
        self.earlier_readings = EarlierReadingRepository(db, dialect)
        self.embeddings = EmbeddingRepository(db, dialect)
        self.erasures = ErasureRepository(db, dialect)
        self.imports = ImportRepository(db, dialect)
        self.log = EventLog(db, dialect)
        self.models = ModelRepository(db, dialect)
        self.patient_changes = PatientChanges(db, dialect)
        self.patient_links = PatientLinks(db, dialect)
        self.patient_lists = PatientLists(db, dialect)
        self.patients = PatientRecords(db, dialect)
        self.provenance = ProvenanceRepository(db, dialect)
        self.report_lists = ReportLists(db, dialect)
        self.reports = ReportRepository(db, dialect)
        self.settings = SettingsRepository(db, dialect)
        self.staged_answers = StagedAnswerRepository(db, dialect)
        self.versions = VersionRepository(db, dialect)
        self.withdrawals = WithdrawalRepository(db, dialect)
