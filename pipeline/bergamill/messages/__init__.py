"""PO, XLIFF, JSON and SRT, plurals and ICU messages: one model of each, for import and for `translate`."""
