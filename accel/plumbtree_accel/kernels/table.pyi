from ..columns import CodedColumn

class CodedTable:
    coded: list[CodedColumn]
    def __init__(self, coded: list[CodedColumn], n_rows: int) -> None: ...
