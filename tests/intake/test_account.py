from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.domain.report import Report
from regdesk.intake.account import ReadAccount, ReadOutcome

few = st.sampled_from(["", "1", "2"])


def test_identity_is_lab_accession_and_patient():
    account = ReadAccount()
    reports = [("a", "7", "Bay"), ("a", "7", "Bay"), ("b", "7", "Bay"), ("a", "7", "Bay"), ("a", "8", "Hill")]
    outcomes = [account.count(Report(text, "B1", patient, lab=lab)) for text, patient, lab in reports]
    assert outcomes == ["new", "duplicate", "amended", "duplicate", "new"]
    assert not account.shared_accessions
    assert account.count(Report("a", "B1", "8", lab="Bay")) is ReadOutcome.NEW
    assert account.shared_accessions == {("Bay", "B1")}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.builds(Report, few, few, few, few, few, place=few), max_size=12))
def test_the_counts_add_up_and_a_second_import_changes_nothing(reports):
    first = ReadAccount()
    for report in reports:
        first.count(report)
    assert (first.read, first.new) == (len(reports), len({report.identity for report in reports}))
    second = ReadAccount(first.seen)
    assert all(second.count(report) is ReadOutcome.DUPLICATE for report in reports)
