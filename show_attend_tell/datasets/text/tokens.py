"""The ids that every vocabulary reserves. The first three are the original code's."""

NULL = 0  # padding
START = 1
END = 2
UNKNOWN = 3  # read, never emitted; a vocabulary imported from TF1 has a real word here
