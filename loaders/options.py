"""What a user can say about a file that the file doesn't say itself."""

from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    format: str | None  # a name in `formats.FORMATS`; default: by the file's ending
    encoding: str | None  # of text with no byte-order mark; default: UTF-8
    case_column: str | None
    step_column: str | None  # or what numbered step columns start with
    order_column: str | None  # step numbers or times
    scenario_column: str | None
    date_format: str | None  # as for `datetime.strptime`
    file_order: bool  # keep events as they stand, whatever their times
