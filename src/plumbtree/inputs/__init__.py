"""From what users hold (frames, arrays, lists, text, gaps) to the numbers that engines take."""
