"""Reads HL7 v2 ORU messages, as labs send them under NAACCR Volume V.

source        splits a file into messages, and joins those that were sent in pieces
segment       a segment's fields, as text
message       sorts a message's segments into reports
observations  the text of OBX and NTE segments
other_fields  text that stands anywhere else
"""
