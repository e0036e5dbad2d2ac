"""Problems with the files that a user brings.

Workspaces store these codes with each rejected row, so neither a code nor its parameters' names may change.
"""

from regdesk.domain.messages.message import MessageCode


class FileProblem(MessageCode):
    """Why a file, row or message was refused, or what the user must say about its layout."""

    HL7_HEADER_DAMAGED = "The message's MSH segment is damaged. Ask the lab to send it again."
    HL7_NOT_A_RESULT = "The message is not a result (ORU), so it holds no report."
    HL7_TEST_MESSAGE = "The lab marks the message as a test (MSH-11), so it is no patient's report."
    HL7_NO_ORDER = "The message has no OBR segment, so it holds no report."
    HL7_BATCH_MISCOUNTED = "The batch should hold {declared} messages (BTS) but holds {found}. Ask for it again."
    HL7_NO_HEADER = "A message has no MSH segment. Ask the lab to send it again."
    HL7_BATCH_NOT_CLOSED = (
        "The batch has no closing count (BTS), so the file may be cut short (truncated). Ask for it again."
    )
    FOOTER_ROW = "The row is a total or a footer."
    TEXT_OUTSIDE_TABLE = "A note or a text box that belongs to no row may hold a diagnosis. Look at the original."
    EMPTY_ROW = "The row is empty."
    IN_FILE = "{file}: {problem}"
    IN_FILE_OF_FOLDER = "File {number}, in {folder}: {problem}"
    DAMAGED_FILE = "The file is damaged or cut short (truncated). Copy or export it again."
    PAST_LIMIT = "{limit} That is past regdesk's limit, and may mean damage. Export it again, in parts."
    PASSWORD_PROTECTED = "The file is password-protected. Open it and save a copy without the password."
    FILE_GONE = "There is no such file or folder. Check its name, and choose it again."
    FILE_IN_USE = "The file cannot be opened. Close it in other programs, or ask for access."
    FILE_UNREADABLE = "The file cannot be read ({cause}). Copy it to this PC, and try again."
    RECORD_TOO_LARGE = "One row or patient unpacks to more than {limit:,} bytes."
    XML_BROKEN = "The XML is damaged or cut short (truncated) at line {line:,}. Export it again."
    XML_DOCTYPE = "The XML has a DOCTYPE, which regdesk refuses. Export it without one."
    XML_TOO_DEEP = "The XML is nested deeper than {limit} levels."
    UNPACKS_TOO_LARGE = "The file unpacks to more than {limit:,} bytes."
    EXPANDS_TOO_MUCH = "The file unpacks to more than {limit} times its size."
    LINE_TOO_LONG = "A line is longer than {limit:,} characters."
    UNCLOSED_QUOTE = (
        "A quotation mark opens a cell and never closes. Mend the row or, if the file is cut short, get it again."
    )
    OFFICE_DOCUMENT = "This is a Word or other office document. Save it as PDF or plain text."
    NOT_A_FILE = "This is not a file. Choose a file or a folder."
    PICTURE = "This is a picture, and regdesk reads only text. Ask the lab for the report as text."
    EMPTY_FILE = "The file is empty. Copy or export it again."
    MARKUP = "This is XML. If it shows a table in Excel, save that as .xlsx."
    NOT_TEXT = "This is not text that regdesk can read. Save it as .xlsx or as CSV UTF-8."
    BINARY_WORKBOOK = "This is a binary workbook (.xlsb). Save it as .xlsx."
    REPORT_TOO_LONG = (
        "The report is longer than the limit of {limit:,} characters. If it holds several reports, ask the lab to "
        "send them apart."
    )
    DOCUMENT_TOO_LONG = "The document is longer than the limit of {limit:,} characters. Ask the lab for it in parts."
    TOO_MANY_PAGES = (
        "The PDF has more than the limit of {limit:,} pages. If it holds several reports, ask the lab to send them "
        "apart."
    )
    NO_SUCH_PATH = "There is no file or folder {path}. Check its name."
    NO_PATHS = "No file or folder was given."
    NOT_A_PATH = "Input {number} names no file or folder. It is not quoted, since it may be a report's text."
    EMPTY_FOLDER = "The folder {folder} holds no files. Choose the one with the reports."
    COMPRESSED_FILE = "This is a compressed file. Unpack it, and give the files or their folder."
    UNKNOWN_FORMAT = "This is neither a table nor HL7 messages. If it is one report, save it as .txt."
    FOLDER_UNREADABLE = "The folder {folder}, or one inside it, cannot be opened. Ask for access, or leave it out."
    ROW_ABOVE_HEADER = "The row stands above the column names."
    HEADER_REPEATED = "The row repeats the column names."
    TOO_MANY_COLUMNS = "The table has over {limit:,} columns. Delete those not needed."
    FILE_CHANGED = "The file was saved again after regdesk opened it. Choose it again."
    NOT_A_TABLE = "This is not a table ({format}). Give a workbook or a CSV file."
    NO_SHEETS = "No sheet with cells was found. Save the file again as a plain Excel workbook."
    NO_SUCH_SHEET = "There is no such sheet. Choose one by its name, or by its number, from 1 to {sheets}."
    WRONG_CELL_COUNT = (
        "The row has {cells:counted:cell}, not {columns}. A separator or line break may stand in a cell that has no "
        "quotation marks. Mend the row."
    )
    NO_SUCH_COLUMN = 'There is no column "{header}". {columns}'
    COLUMN_NAMES = "The columns are: {headers}."
    COLUMNS_UNNAMED = (
        "The table has {columns:counted:column}, and no name in its top row is one that regdesk knows. Give a "
        "column by its number, such as 1."
    )
    TUMORS_NOT_REPORTS = "This file holds coded tumors, not report text."
    RESULTS_WITHOUT_TEXT = "These are results that were saved without the report text. Choose the lab's file instead."
    OWN_QUEUE = "This is a review queue that regdesk exported, and no lab's file."
    OWN_EXPORT = "These are results that regdesk exported. Choose the lab's files, or restore a backup."
    OWN_LIST = "This is a list that regdesk exported, and holds no reports. Choose the lab's file instead."
    TOO_MANY_VERSIONS = "Its report has the limit of {limit} versions already. Check the column of accessions."
    ERASED_BEFORE = "This report or its patient was erased, so it was kept out."
    NO_TEXT_COLUMN = "No column holds report text. {columns}"
    WHICH_SHEET = "Several sheets hold reports. Which is to be read?"
    EMPTY_TABLE = "The table is empty. Check the export, or choose another."
    TABLE_WITHOUT_ROWS = "The table has column names but no rows. Check the export, or choose another."
    EMPTY_SHEET = "Sheet {sheet} is empty. Check the export, or choose another."
    SHEET_WITHOUT_ROWS = "Sheet {sheet} has column names but no rows. Check the export, or choose another."
    WHICH_TEXT_COLUMNS = "Which of these columns, one or several, hold the report's text?"
    IS_THERE_A_COLUMN = "Does a column hold {content}?"
    ARE_ROWS_LINES = (
        "Many rows have no accession of their own. Are they lines of the report above, or (none) whole reports?"
    )
    WHICH_COLUMN = "Which column holds {content}?"
    DATE_ORDERS_MIXED = (
        'Some dates have the day first and some the month in the column "{header}". Does the day or the month come '
        "first?"
    )
    DATE_ORDER_UNCLEAR = 'No date shows its order in the column "{header}". Does the day or the month come first?'
    YEAR_ORDER_UNCLEAR = (
        'The dates in the column "{header}" have years of two digits. Does the day, the month or the year come first?'
    )
    OPEN_QUESTION = "{question}"
    OPEN_QUESTIONS = "{questions}"
    LAYOUT_NOT_SAVED = "The columns could not be remembered in {folder} ({cause}). Ask IT for access to it."
    NOT_A_GROUP_TABLE = "A group table needs rows under {headers}."
    BAD_GROUP_ROW = "Row {row}: {problem} Mend that row."
    GROUP_MISSING = "The group is empty."
    BAD_CODE_RANGE = '"{written}" is not a code or a rising range; write {column} like {example}.'
    NO_NAACCR_PATIENTS = "The file holds no NAACCR XML patients. If it holds a table, unpack it first."
    NO_TUMOR_ROWS = "The table has no rows. Check the export, or choose another file."
    NO_CODE_COLUMNS = "No column holds a tumor group, or an ICD-O-3 site and histology. {columns}"
    DELETED_RECORD = "The record is marked as deleted."
    OBSOLETE_RECORD = "The record is marked as obsolete: it is a duplicate of another."
    ICD_O_4 = (
        "Its histology codes have five characters, as in ICD-O-4, and regdesk knows only ICD-O-3. Export the tumors "
        "with ICD-O-3 codes, or with their tumor groups."
    )
    TUMOR_WITHOUT_CODES = "It has no tumor group and no codes."
    WHICH_TUMOR_SHEET = "Several sheets hold tumors (numbers {sheets})."
    WHICH_CODE_COLUMN = "Two columns could hold the {about}."
    TWO_DIGIT_SITES = "Sites of two digits are unclear: 50 may be C50 or C05.0. Write C50.9."
    CODE_MISSING = "The {item} is missing, or is not an ICD-O-3 code."
    BAD_BEHAVIOR = "The behavior is not an ICD-O-3 code."
    NO_GROUP_COVERS_IT = "No row of the group table covers it."
    NO_TUMORS = "{file} holds no tumors to match. {summary} Choose another file or sheet."
    NO_JOIN_ID = "{file} has no patient id or accession that regdesk knows."
    NO_SUCH_JOIN_ID = '{file} has no id "{name}" to join on. Its ids are: {ids}.'
    WHICH_JOIN_ID = "{file} can be joined to the reports in more than one way."
    SHEET_NOT_READ = "It may hold reports, and was not read."
    NO_FILE_READABLE = "{problem} None of the {files:,} files could be read."
