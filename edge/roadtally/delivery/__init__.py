"""From records to the journal, and from there to the broker."""
