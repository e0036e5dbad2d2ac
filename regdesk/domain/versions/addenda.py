"""Tells an addendum, which adds to a report, from a correction, which replaces it."""

import re

from regdesk.domain.report import Report

_ADDENDUM = (
    r"(?:(?:first|second|third|\d\w\w|further|final) )?(?:addend(?:um|a)|supplement(?:ary|al))"
    r"|(?:additional|further) (?:report|findings|results?)"
)
_SECTION = r"(?:final |path\w* |micro\w* )?diagnos[ie]s|gross|macro\w*|micro\w*|clinical \w+|comments?"
_FIRST_SECTION = re.compile(
    rf"(?im)^[^\w\n]*(?:(?:(?:final |path\w* )?diagnosis:\s*|(?:surgical )?(?:pathology |report ))?({_ADDENDUM})\b"
    rf"|(?:{_SECTION})(?: description| examination)? *(?::|$))"
)
_CORRECTED = re.compile(r"(?im)^[^\w\n]*(?:(?:corrected|amended|revised)(?: \w+){0,2} report|correction|amendment)\b")
_REVISING = re.compile(
    r"(?i)\b(amend|correct|revis|retract|withdr[ae]w|supersed|reclassif|reinterpret|downgrad|in error|erroneous"
    r"|mislabel|mix-?up|contamina|instead|rather than|should (read|be|have)|(?<!un)chang|not confirm|disagree|disregard"
    r"|wrong|incorrect|ignore|floater|(another|different) (patient|case|person)|benign|reactive"
    r"|art[ei]fact|(no|negative for|not) (\w+ ){0,3}(malignan|carcinoma|cancer|tumou?r|neopla))"
)
_REPEATED_SHARE = 0.9


def is_addendum(report: Report) -> bool:
    """Whether its status says so, or the first section of its text is one."""
    first = _FIRST_SECTION.search(report.text)
    return report.is_addendum or bool(first and first[1] and not _has_sentences(report.text[: first.start()]))


def is_correction(report: Report) -> bool:
    """Whether its status or its title says so."""
    return report.is_correction or bool(_CORRECTED.search(report.text))


def may_revise(later: Report, earlier_text: str) -> bool:
    """Whether an addendum, alone or within a whole report, may take back something that the earlier text says."""
    heading = re.search(rf"(?i)\b(?:{_ADDENDUM})\b", later.text)
    added = later.text if later.is_addendum else later.text[heading.start() :] if heading else ""
    return any(_REVISING.search(line) for line in added.splitlines() if line not in earlier_text)


def repeats(later: str, earlier: str) -> bool:
    """Whether `later` has nearly every word of `earlier`, leaving aside a letterhead."""
    section = _FIRST_SECTION.search(earlier)
    start = section.end() if section and not _has_sentences(earlier[: section.start()]) else 0
    words, later_words = (set(re.findall(r"\w+", each.lower())) for each in (earlier[start:], later))
    return len(words & later_words) >= _REPEATED_SHARE * len(words)


def _has_sentences(opening: str) -> bool:
    """Whether a diagnosis may stand there under no heading, and not only a letterhead."""
    return bool(re.search(r"(?i)[a-z]{4}\.\s*$|oma\b|itis\b|benign|malignan", opening, re.M))
