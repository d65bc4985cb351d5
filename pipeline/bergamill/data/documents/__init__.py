"""Documents: the paragraphs of books and web pages, and the verses of scripture."""
