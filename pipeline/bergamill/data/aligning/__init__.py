"""Link the sentences of translated documents, and find where a line-aligned corpus has slipped."""
