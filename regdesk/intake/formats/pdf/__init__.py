"""Reads a PDF as a person sees it.

reader       opens the file, and puts each page together
words        the words of a page, with their places
annotations  form fields, text boxes, notes and strike-outs
drawings     tick boxes and strike-outs that are drawn, and pictures that may hold text
layout       puts words in reading order
"""
