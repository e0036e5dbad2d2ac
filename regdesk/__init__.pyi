from regdesk.api import MergedRowsWarning as MergedRowsWarning
from regdesk.api import RejectedRowsWarning as RejectedRowsWarning
from regdesk.api import classify as classify
from regdesk.domain.errors import ModelError as ModelError
from regdesk.domain.errors import UserError as UserError
from regdesk.intake.failures import LayoutError as LayoutError
from regdesk.intake.failures import UnreadableFileError as UnreadableFileError

__version__: str
