"""What every feature needs: errors, limits, text, dates, ids, globs and terminal lines.

Records are named tuples, since importing `dataclasses` costs a hook half an interpreter start.
"""
