"""The Patients page, which shows each patient's reports together."""
