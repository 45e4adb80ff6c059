"""The library as a file.

bytes -> reading -> Source -> difference -> Difference -> applying -> records -> exporting -> bytes
"""
