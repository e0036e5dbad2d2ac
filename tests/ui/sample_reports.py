"""Made-up reports for the window's tests. A row holds the values of `HEADERS`."""

HEADERS = ("Accession", "Patient ID", "Collected", "Report text")
BREAST = "FINAL DIAGNOSIS: Left breast, core biopsy: Invasive ductal carcinoma, Nottingham grade 2."
COLON = (
    "FINAL DIAGNOSIS: Sigmoid colon, resection: Invasive adenocarcinoma, moderately differentiated. "
    "Metastatic adenocarcinoma in 4 of 15 lymph nodes (4/15)."
)
BENIGN = "FINAL DIAGNOSIS: Gallbladder, cholecystectomy: Chronic cholecystitis and cholelithiasis."
DOUBTFUL = "DIAGNOSIS: Thyroid, right lobe, fine needle aspiration: Suspicious for papillary thyroid carcinoma."
CLEAR_REPORTS = [
    ("S-1", "P1", "2025-01-10", BREAST),
    ("S-2", "P2", "2025-02-11", COLON),
    ("S-3", "P3", "2025-03-12", BENIGN),
]
METASTATIC_REPORTS = [
    ("S-1", "P1", "2024-01-10", COLON),
    ("S-2", "P1", "2025-02-11", COLON),
    ("S-3", "P2", "2025-03-12", COLON),
]


def blank_reports(count):
    """Rows with no text. Both of their answers wait for review under any model, and they queue in this order."""
    return [(f"B-{number}", f"Q{number}", "2025-04-13", "") for number in range(1, count + 1)]


PEOPLE_HEADERS = (*HEADERS, "Lab", "Patient name", "DOB", "Sex")
# One person under two ids, and a second person under one of those.
PEOPLE = [
    ("N-1", "0417", "2025-01-10", BREAST, "North", "Ashdown, Ida", "1957-07-06", "F"),
    ("N-2", "417", "2025-02-03", BENIGN, "North", "ASHDOWN, IDA", "1957-07-06", "F"),
    ("S-1", "9002", "2025-03-14", BREAST, "South", "Ashdwon, Ida M", "1957-07-06", "F"),
    ("S-2", "417", "2025-03-20", COLON, "North", "Birchall, Udo", "1940-01-13", "M"),
]
