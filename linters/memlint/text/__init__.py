"""Words, sentences, dates and stamps, and the language files that they are read by."""
