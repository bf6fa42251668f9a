"""Stated limits. Input past one is refused, except that events past theirs stay unassigned."""

MAX_STEP_CHARACTERS = 5_000
MAX_NAME_CHARACTERS = 1_000
MAX_STEPS_IN_SEQUENCE = 1_000
MAX_FILE_BYTES = 1 << 30
MAX_EVENTS = 500
