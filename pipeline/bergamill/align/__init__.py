"""Word alignment with eflomal, and lexical tables."""
