"""The most that one file may hold. docs/reference/files.md lists the same figures."""

MAX_BYTES = 4 * 2**30  # of the file, and of a Parquet file's values once expanded
MAX_FILES = 1_000  # in one upload, which the other limits bound as a whole
MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000  # rows × columns
MAX_HYPOTHESES = 10_000
MAX_CLASSES = 2_000
MAX_FEATURE_CELLS = 100_000_000  # rows × features
MAX_NESTING = 32
MAX_LINES = 50_000_000  # of a CSV file, empty ones included
MAX_NOTE_VECTOR = 4_096  # numbers
MAX_GLOBS = 200  # in `columns`

# In characters.
MAX_NAME_LENGTH = 200  # a class, an annotator, a hypothesis or a feature
MAX_ID_LENGTH = 500
MAX_PATTERN_LENGTH = 1_000  # `extract`, or a name in `columns`
MAX_NOTE_LENGTH = 20_000
MAX_TEXT_LENGTH = 1_000_000  # a text, or one item's metadata
MAX_IMAGE_LENGTH = 8_000_000
MAX_ROW_LENGTH = 16_000_000
MAX_TOTAL_TEXT = 1_000_000_000  # everything that is kept as text

# JSON that is not one object a line is parsed whole.
MAX_DOCUMENT_BYTES = 250_000_000
MAX_DOCUMENT_BRACKETS = 20_000_000

# A sheet is loaded whole, so workbooks have lower limits of their own.
MAX_WORKBOOK_BYTES = 2**30  # once unpacked
MAX_WORKBOOK_CELLS = 12_000_000
MAX_WORKBOOK_EXPANSION = 100  # unpacked size over packed size; real workbooks stay near 10
