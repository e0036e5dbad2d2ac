"""The names that labs and registries give their columns, and what the values in some of them look like."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

ACCESSION_VALUE = re.compile(r"[A-Za-z]{1,4}[-_ ]?\d{2,4}[-_:/ ][A-Za-z]{0,2}\d{2,}[-\w]*")  # S25-0142
SOCIAL_SECURITY_VALUE = re.compile(r"\b\d{3}-\d\d-\d{4}\b")
LINE_NUMBER_VALUE = re.compile(r"\d{1,9}(\.\d*)?([eE]\+?0?\d)?")
PART_VALUE = re.compile(r"(?:part |specimen )?([a-z]\d?|\d\d?)[.):]?", re.I | re.A)  # A, Part B, 2.

_ID = "(id|no|nr|num|number|identifier)"
_DATE = "(date|dt|datetime|dttm|datetimeof)"
_OF = "(path|pathology|surgical|surgpath|histology|histopathology|cytology|lab)"
_OF_REPORT = "report|rpt|result|case|order|signout|sign|verification|authori[sz]ation|document|accession|final|obr"
_CHANGED = "(corrected|amended|revised|updated|addended)"
_WORDING = "(final|path|pathology|pathologic)?(diagnosis|diagnoses|dx|report|result|conclusion|interpretation|text)"
_TAIL = r"(text|description|descr?|findings?|exam|examination|section|details?|information|info)?s?\d*"


class ColumnKind(Enum):
    """What a header says that its column holds. Each value is a pattern over the header as `squeeze` gives it."""

    ACCESSION = (
        f"{_OF}?(report|specimen|case|sample|acc){_ID}|{_OF}?(accession|accn){_ID}?|{_OF}{_ID}"
        f"|{_OF}report{_ID}[1-5]|specimenaccession{_ID}?"
    )
    MAYBE_ACCESSION = f"id|case|(document|doc|note|order|record|request|requisition|result){_ID}|file(name)?"
    PATIENT = (
        f"(patient|pat|pt|person|subject){_ID}(number)?|(patient|pat|pt)?(mrn|phn|urn|nhi|chi|hcn|ulin?){_ID}?|pid"
        f"|(medicalrecord|medrec|mr|chart|hospital|hosp|nhs|health|healthcard|personalhealth|ur|unit)(no|num|number)"
        "|medicalrecord"
    )
    MAYBE_PATIENT = f"patient|(reg|registry|registration){_ID}"
    COLLECTED = (
        f"(specimen)?collected({_DATE}|on|at)?|(specimen)?(collection|collect|coll){_DATE}(time)?"
        f"|{_DATE}(of)?(specimen|spec)?(collected|collection|taken|obtained)|(specimen|sample){_DATE}|dateof(specimen|sample)"
    )
    PROCEDURE_DATE = f"(procedure|surgery|biopsy|service){_DATE}|dateof(procedure|surgery|biopsy|service)|{_DATE}"
    LATER_DATE = (
        f"({_OF}?report|reported|received|receipt|result|signed|signout|signedout|accession|accessioned){_DATE}"
        f"|date(of)?(report|reported|received|signed)|received|reported"
    )
    LAB = (
        "(performing|sending|reporting|source|path|pathology)?(lab|laboratory)(name|code)?|(sending|reporting)facility"
    )
    LINE = f"(text|report|note|result)?(line|ln|seq|sequence|lineseq){_ID}?"
    SECTION_NAME = "(report|text)?(section|component|heading)(name|type|title)?"
    TEXT = (
        rf"((full|free|raw|{_OF})?(report|note|result|document)?(text|txt|narrative|body|contents?)"
        rf"|(full|final|{_OF})?report|linetext|textline|textofreport)(part)?\d*"
    )
    DIAGNOSIS = (
        f"(final|path|pathologic|pathological|pathology|histologic|histological|microscopic|cytologic)*"
        f"(diagnosis|diagnoses|dx){_TAIL}|(conclusion|impression|interpretation|finding|result|synoptic(report)?){_TAIL}"
    )
    ADDENDUM = (
        f"((addendum|addenda|amendment|correction|revision|supplementary|supplemental)({_WORDING}|comment)?"
        f"|(final)?{_CHANGED}({_WORDING}|comment|finding)|{_WORDING}{_CHANGED}|finalresult){_TAIL}"
    )
    STATUS = (
        f"{_OF}?(status|({_OF_REPORT})+(status|state|stat|sts))(code|text|name|description|desc|flag)?"
        "|statusof(the)?(report|result|case)"
    )
    WITHDRAWN_FLAG = "(is|report|result)?(deleted|cancell?ed|void|voided|withdrawn|retracted|inerror)(flag|ind|yn)?"
    FINAL_FLAG = "(is|report|result)?(final|finali[sz]ed|verified|authori[sz]ed|signed|signedout)(flag|ind|yn)?"
    SECTION = (
        f"(gross|macro|macroscopic|macroscopy|micro|microscopic|microscopy|(diagnosis|pathologist|path)?comment"
        f"|(clinical|relevant)?(history|hx)|clinical(diagnosis|data|notes)?|(pre|post)op(erative)?diagnosis"
        f"|(natureof)?specimen(type|source|submitted|sreceived|received)?|immunohistochemistry|ihc|frozensection){_TAIL}"
    )
    SOCIAL_SECURITY = f"(patient)?(ssn|ss{_ID}|socialsecurity{_ID}?|socialinsurance{_ID}?)"
    SITE = "(icdo3?)?(primary|tumou?r)?(site|top|topo|topog|topography)(code)?(icdo3?)?"
    HISTOLOGY = "(icdo3?)?(histology|hist|histologictype|mor|morph|morpg|morphology)(code)?(icdo[34]?)?"
    BEHAVIOR = "(icdo3?)?(tumou?r)?(beh|behav|behaviou?r|comportement|comportamiento)(code)?(icdo3?)?"
    GROUP = "(tumou?r|cancer)?group"
    DIAGNOSED = "incid|inciddate|incidencedate|dateofincidence|dateofdiagnosis|diagnosisdate|dxdate|datedx|diagnosed"
    LATERALITY = "lat|laterality"
    PRIMARY_NUMBER = "mpseq|sequencenumbercentral"
    RECORD_STATUS = "recs|recstat|(tumou?r|patient)?recordstatus"
    OBSOLETE_FLAG = "obsolete(flag)?((tumou?r|patient)table)?"
    RULE_CODES = "sites|histologies|behaviou?rs"
    RESULT = ".+(suggested|confidence|reason|evidence)|modelversion|decided(by|at|on)"
    # textDxProcPath and its kin are the registrar's summary, which gives the label away.
    NOT_A_REPORT = (
        "text(dx|histology|primary|remarks|staging).*|.*(name|address|street|physician|doctor|pathologist|surgeon)"
        "|.*(birth|dob|born|death|died|naissance|nacimiento|nascimento|geburt|print|export|extract|update).*"
        "|bday|ddn|fechanac|lmp(date)?|.*(load|delet|creat|modifi|admi|discharg).*date|date(load|delet|creat|modifi).*"
    )


def squeeze(header: str) -> str:
    """Normalizes a header for comparing: no case, accents, spaces or punctuation. "Case #" gives "caseno"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", header.replace("#", "no").replace("°", "o")).casefold())


@lru_cache(maxsize=4096)
def kind_of_header(header: str) -> ColumnKind | None:
    """Gives the first kind that a header fits, or None.

    A remark in brackets counts where it means something, as in "Date (birth)" but not "Date (dd/mm/yyyy)".
    """
    spellings = (squeeze(header), squeeze(re.sub(r"(?<=.)\(.*\)", "", header)))
    return next((kind for spelling in spellings for kind in ColumnKind if re.fullmatch(kind.value, spelling)), None)


def count_known(kinds: Iterable[ColumnKind | None]) -> int:
    """Counts the kinds that show a row to be a header. Those for results and personal details fit too much to count."""
    return sum(kind not in (None, ColumnKind.NOT_A_REPORT, ColumnKind.RESULT) for kind in kinds)
