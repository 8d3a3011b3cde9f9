"""The receiving end: it stores what nodes count, asks for what is missing, and reports."""
